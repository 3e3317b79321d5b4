// A map from integers to values that can be copied cheaply and read from other threads.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <utility>

#include "absl/container/btree_map.h"

namespace weft {

// Values are immutable and lie in chunks. A snapshot shares every chunk with its source, which
// copies a chunk the first time that it changes one afterwards. Visits run in order of key.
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
    for (auto& [number, slot] : chunks_) slot.shared = true;
    copy.chunks_ = chunks_;
    return copy;
  }

  // Null if there is none. Valid until this key is next set.
  const Value* Find(uint32_t key) const {
    const auto slot = chunks_.find(key / kChunkSize);
    return slot == chunks_.end() ? nullptr : (*slot->second.chunk)[key % kChunkSize].get();
  }

  void Set(uint32_t key, Value value) {
    Replace(key, std::make_shared<const Value>(std::move(value)));
  }
  void Erase(uint32_t key) { Replace(key, nullptr); }

  template <typename Visitor>
  void ForEach(Visitor visit) const {
    for (const auto& [number, slot] : chunks_) {
      for (const Pointer& value : *slot.chunk) {
        if (value) visit(*value);
      }
    }
  }

 private:
  static constexpr uint32_t kChunkSize = 128;
  using Chunk = std::array<Pointer, kChunkSize>;

  struct Slot {
    std::shared_ptr<Chunk> chunk = std::make_shared<Chunk>();
    int used = 0;
    bool shared = false;
  };

  void Replace(uint32_t key, Pointer value) {
    Slot& slot = chunks_[key / kChunkSize];
    if (std::exchange(slot.shared, false)) slot.chunk = std::make_shared<Chunk>(*slot.chunk);
    Pointer& place = (*slot.chunk)[key % kChunkSize];
    slot.used += (value ? 1 : 0) - (place ? 1 : 0);
    place = std::move(value);
    if (slot.used == 0) chunks_.erase(key / kChunkSize);
  }

  absl::btree_map<uint32_t, Slot> chunks_;
};

}  // namespace weft
