#include "cli/options/distribution.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/text.h"
#include "os/process.h"

namespace weft {
namespace {

absl::Status ReadOrder(Text word, std::optional<CpuOrder>& order) {
  if (word == "block") order = CpuOrder::kBlock;
  if (word == "cyclic") order = CpuOrder::kCyclic;
  if (word == "fcyclic") order = CpuOrder::kFullCyclic;
  if (order || word.empty() || word == "*") return absl::OkStatus();
  return Invalid(Quoted(word), " is not block, cyclic or fcyclic");
}

absl::Status ReadMethod(Text word, TaskDistribution& distribution) {
  if (word == "plane") {
    const std::optional<std::string> size = GetVariable("SLURM_DIST_PLANESIZE");
    if (!size) return Invalid("plane needs a size, as in plane=4, or SLURM_DIST_PLANESIZE");
    distribution.over_nodes = Distribution::kPlane;
    return WithContext("SLURM_DIST_PLANESIZE",
                       Assign(ParseCount(*size, 1), distribution.plane_size));
  }
  if (absl::ConsumePrefix(&word, "plane=")) {
    distribution.over_nodes = Distribution::kPlane;
    return Assign(ParseCount(word, 1), distribution.plane_size);
  }
  if (word == "cyclic") {
    distribution.over_nodes = Distribution::kCyclic;
  } else if (word == "arbitrary") {
    distribution.over_nodes = Distribution::kArbitrary;
  } else if (!word.empty() && word != "*" && word != "block") {
    return Invalid(Quoted(word), " is not block, cyclic, arbitrary or plane=SIZE");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<TaskDistribution> ReadDistribution(Text text) {
  const std::string lower = absl::AsciiStrToLower(text);
  Text rest = lower;
  TaskDistribution distribution;
  distribution.pack = !absl::ConsumeSuffix(&rest, "nopack") && absl::ConsumeSuffix(&rest, "pack");
  std::vector<Text> levels = absl::StrSplit(absl::StripSuffix(rest, ","), absl::MaxSplits(':', 2));
  levels.resize(3);
  WEFT_RETURN_IF_ERROR(ReadMethod(levels[0], distribution));
  WEFT_RETURN_IF_ERROR(ReadOrder(levels[1], distribution.over_sockets));
  WEFT_RETURN_IF_ERROR(ReadOrder(levels[2], distribution.over_cores));
  return distribution;
}

}  // namespace weft
