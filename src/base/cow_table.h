// A map from integers to values that can be copied cheaply and read from other threads.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <utility>

#include "absl/container/btree_map.h"

namespace weft {

// A copy-on-write tree of two levels: a shelf holds 64 chunks, and a chunk holds 64 immutable
// values. A snapshot shares all shelves and chunks with its source, which copies a shelf or chunk
// before it first changes it. ForEach visits the values in order of key.
template <typename Value>
class CowTable {
 public:
  using Pointer = std::shared_ptr<const Value>;

  CowTable() = default;
  CowTable(CowTable&&) noexcept = default;
  CowTable& operator=(CowTable&&) noexcept = default;
  CowTable(const CowTable&) = delete;
  CowTable& operator=(const CowTable&) = delete;
  ~CowTable() = default;

  CowTable Snapshot() {
    CowTable copy;
    copy.shelves_ = shelves_;
    copy.age_ = ++age_;
    return copy;
  }

  // Null if the key is absent. The pointer is valid until this key is next set or erased.
  const Value* Find(uint32_t key) const {
    const auto shelf = shelves_.find(key / kWidth / kWidth);
    const Chunk* chunk =
        shelf == shelves_.end() ? nullptr : shelf->second->items[key / kWidth % kWidth].get();
    return chunk == nullptr ? nullptr : chunk->items[key % kWidth].get();
  }

  void Set(uint32_t key, Value value) {
    Replace(key, std::make_shared<const Value>(std::move(value)));
  }
  void Erase(uint32_t key) { Replace(key, nullptr); }

  template <typename Visitor>
  void ForEach(Visitor visit) const {
    for (const auto& [number, shelf] : shelves_) {
      for (const std::shared_ptr<Chunk>& chunk : shelf->items) {
        if (!chunk) continue;
        for (uint32_t i = 0; i < kWidth; ++i) {
          if (chunk->items[i]) visit(*chunk->items[i]);
        }
      }
    }
  }

 private:
  static constexpr uint32_t kWidth = 64;

  template <typename Item>
  struct Level {
    std::array<std::shared_ptr<Item>, kWidth> items;
    int used = 0;
    uint64_t age = 0;  // Equal to the table's age_ only if no snapshot shares this level.
  };
  using Chunk = Level<const Value>;
  using Shelf = Level<Chunk>;

  template <typename Part>
  Part& Own(std::shared_ptr<Part>& part) const {
    if (!part || part->age != age_)
      part = part ? std::make_shared<Part>(*part) : std::make_shared<Part>();
    part->age = age_;
    return *part;
  }

  void Replace(uint32_t key, Pointer value) {
    Shelf& shelf = Own(shelves_[key / kWidth / kWidth]);
    std::shared_ptr<Chunk>& slot = shelf.items[key / kWidth % kWidth];
    shelf.used += slot ? 0 : 1;
    Chunk& chunk = Own(slot);
    Pointer& place = chunk.items[key % kWidth];
    chunk.used += (value ? 1 : 0) - (place ? 1 : 0);
    place = std::move(value);
    if (chunk.used > 0) return;
    slot = nullptr;
    if (--shelf.used == 0) shelves_.erase(key / kWidth / kWidth);
  }

  absl::btree_map<uint32_t, std::shared_ptr<Shelf>> shelves_;
  uint64_t age_ = 0;
};

}  // namespace weft
