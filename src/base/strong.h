// Integers that cannot be mixed up with each other.
#pragma once

#include <compare>
#include <cstdint>
#include <utility>

namespace weft {

// An identifier that can be compared and hashed, but has no arithmetic. The default is zero.
template <typename Tag, typename Rep>
class StrongId {
 public:
  constexpr StrongId() = default;
  constexpr explicit StrongId(Rep value) : value_(value) {}

  constexpr Rep value() const { return value_; }
  constexpr auto operator<=>(const StrongId&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, StrongId id) {
    return H::combine(std::move(state), id.value_);
  }

 private:
  Rep value_ = 0;
};

using JobId = StrongId<struct JobIdTag, uint32_t>;
using Uid = StrongId<struct UidTag, uint32_t>;
using Gid = StrongId<struct GidTag, uint32_t>;
// One connection of one agent. Zero means none.
using AgentId = StrongId<struct AgentIdTag, uint64_t>;

inline constexpr JobId kNoJob;

}  // namespace weft
