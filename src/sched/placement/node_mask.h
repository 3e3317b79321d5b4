// A set of nodes, one bit for each.
#pragma once

#include <cstdint>
#include <vector>

#include "model/cluster.h"

namespace weft {

class NodeMask {
 public:
  static constexpr uint32_t kBits = 64;

  NodeMask() = default;
  explicit NodeMask(size_t nodes) : words_((nodes + kBits - 1) / kBits) {}

  bool Has(NodeIndex node) const { return (words_[node / kBits] & Bit(node)) != 0; }
  void Set(NodeIndex node, bool member = true) {
    uint64_t& word = words_[node / kBits];
    word = member ? word | Bit(node) : word & ~Bit(node);
  }
  const std::vector<uint64_t>& words() const { return words_; }
  std::vector<uint64_t>& words() { return words_; }

 private:
  static uint64_t Bit(NodeIndex node) { return uint64_t{1} << (node % kBits); }

  std::vector<uint64_t> words_;
};

}  // namespace weft
