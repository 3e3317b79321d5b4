#include "model/step_id.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"

namespace weft {
namespace {

// The first code of each StepKind, in its order. Released agents have these in their spools.
constexpr auto kFirstCodes = std::to_array<uint32_t>(
    {0, 1, kMaxSrunSteps + 1, 0x80000000, 0xA0000000, 0xC0000000, 0xE0000000});

// What is added to the number. Steps of srun are numbered from 1 already.
uint32_t CodeOffset(StepKind kind) {
  return kind == StepKind::kSrun ? 0 : kFirstCodes.at(static_cast<size_t>(kind));
}

}  // namespace

std::string StepInWords(const StepId& id) {
  constexpr auto kKinds =
      std::to_array<const char*>({"the script", "a step", "the extern step", "the Prolog",
                                  "the Epilog", "the health check", "RebootProgram"});
  const char* kind = kKinds.at(static_cast<size_t>(id.kind));
  return id.job == kNoJob ? kind : absl::StrCat(kind, " of job ", id.job.value());
}

uint32_t StepCode(const StepId& id) { return CodeOffset(id.kind) + id.number; }

StepId StepIdFromCode(JobId job, uint32_t attempt, uint32_t code) {
  const auto kind =
      static_cast<StepKind>(std::ranges::upper_bound(kFirstCodes, code) - kFirstCodes.begin() - 1);
  return {job, attempt, kind, code - CodeOffset(kind)};
}

}  // namespace weft
