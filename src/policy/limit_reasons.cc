#include "policy/limit_reasons.h"

#include "absl/strings/match.h"

namespace weft {
namespace {

std::string CountReason(const Limit& limit, bool of_qos) {
  const Text owner = of_qos ? "QOS" : "Assoc";
  const bool running = limit.measure == Measure::kJobs;
  if (limit.measure == Measure::kWall)
    return absl::StrCat(owner,
                        limit.scope == Scope::kJob ? "MaxWallDurationPerJobLimit" : "GrpWallLimit");
  if (limit.scope == Scope::kGroup)
    return absl::StrCat(owner, running ? "GrpJobsLimit" : "GrpSubmitJobsLimit");
  if (limit.scope == Scope::kAccount)
    return running ? "MaxJobsPerAccount" : "MaxSubmitJobsPerAccount";
  return absl::StrCat(owner, running ? "MaxJobs" : "MaxSubmitJob", of_qos ? "PerUser" : "",
                      "Limit");
}

Text ResourceWord(const Limit& limit, bool of_qos) {
  const bool group = limit.scope == Scope::kGroup;
  if (limit.tres == kCpuTres) return group && limit.measure != Measure::kTres ? "CPU" : "Cpu";
  if (limit.tres == kMemoryTres)
    return !of_qos || (group && limit.measure == Measure::kTres) ? "Mem" : "Memory";
  if (limit.tres == kNodeTres) return "Node";
  if (limit.tres == kBillingTres) return "Billing";
  return absl::StartsWith(limit.tres, kGresPrefix) ? "GRES" : "License";
}

}  // namespace

std::string LimitReason(const Limit& limit, bool of_qos) {
  if (limit.measure == Measure::kFairShare) return "QOSUsageThreshold";
  if (limit.tres.empty()) return CountReason(limit, of_qos);
  const Text owner = of_qos ? "QOS" : "Assoc";
  const Text word = ResourceWord(limit, of_qos);
  const bool plain = limit.measure == Measure::kTres;
  const Text minutes = plain                                    ? ""
                       : limit.measure == Measure::kTresMinutes ? "Minutes"
                                                                : "RunMinutes";
  const bool cpu = limit.tres == kCpuTres;
  const Text ending = cpu || (plain && limit.tres == kNodeTres) ? "Limit" : "";
  switch (limit.scope) {
    case Scope::kGroup:
      return absl::StrCat(owner, "Grp", word, minutes,
                          plain && limit.tres == kMemoryTres ? "Limit" : ending);
    case Scope::kJob:
      return absl::StrCat(owner, "Max", word, minutes, "PerJob", ending);
    case Scope::kNode:
      return absl::StrCat(owner, "Max", word, "PerNode");
    case Scope::kUser:
      return absl::StrCat(owner, "Max", word, minutes, "PerUser", plain ? ending : "");
    case Scope::kAccount:
      return absl::StrCat("Max", word, minutes, "PerAccount");
    case Scope::kJobFloor:
      return absl::StrCat("QOSMin", word, cpu ? "NotSatisfied" : "");
  }
  return "";
}

}  // namespace weft
