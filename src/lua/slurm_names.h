// The constants of the table `slurm`, with the values that Slurm gives them.
#pragma once

#include <cstdint>
#include <string>

#include "base/time.h"
#include "lua/value.h"

namespace weft {

inline constexpr int64_t kSlurmError = -1;
// What a number of 32, 16 or 64 bits reads as when it is not set.
inline constexpr int64_t kNoValue = 0xfffffffe;
inline constexpr int64_t kNoValue16 = 0xfffe;
inline constexpr double kNoValue64 = 0x1p64;
inline constexpr int64_t kInfiniteValue = 0xffffffff;
// Added to a nice value, and to an amount of memory that is for each CPU.
inline constexpr int64_t kNiceOffset = 0x80000000;
inline constexpr double kMemoryPerCpuFlag = 0x1p63;
// In job_desc.bitflags.
inline constexpr int64_t kKillOnInvalidDependencyBit = 1;
inline constexpr int64_t kKeepOnInvalidDependencyBit = 2;
inline constexpr int64_t kEnforceBindingBit = 1 << 4;
inline constexpr int64_t kSpreadBit = 1 << 8;
inline constexpr int64_t kUseMinNodesBit = 1 << 9;
inline constexpr int64_t kDisableBindingBit = 1 << 19;

LuaValue SlurmConstants(const std::string& cluster_name);

// A time limit as scripts see it. Zero is a limit that is not set.
LuaValue LuaMinutes(Duration limit);

// The leading phrase of the error that a script has chosen by its result.
std::string SlurmErrorPhrase(int64_t code);

}  // namespace weft
