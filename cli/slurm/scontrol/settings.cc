#include "cli/slurm/scontrol/settings.h"

#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "base/text.h"
#include "cli/options/options.h"

namespace weft {
namespace {

// Each key with the length of the shortest abbreviation that Slurm accepts.
constexpr auto kJobKeys = std::to_array<std::pair<Text, size_t>>({
    {"Account", 2},
    {"ArrayTaskThrottle", 10},
    {"Comment", 3},
    {"Contiguous", 3},
    {"CPUsPerTask", 9},
    {"Deadline", 3},
    {"Dependency", 3},
    {"EligibleTime", 2},
    {"EndTime", 2},
    {"ExcNodeList", 3},
    {"Extra", 3},
    {"Features", 1},
    {"Gres", 2},
    {"JobName", 4},
    {"Licenses", 1},
    {"MailType", 5},
    {"MailUser", 5},
    {"MinCPUsNode", 4},
    {"MinMemoryCPU", 10},
    {"MinMemoryNode", 10},
    {"MinTmpDiskNode", 5},
    {"Name", 2},
    {"Nice", 2},
    {"NodeList", 8},
    {"NumCPUs", 4},
    {"NumNodes", 4},
    {"NumTasks", 4},
    {"OverSubscribe", 2},
    {"Partition", 2},
    {"Prefer", 3},
    {"Priority", 3},
    {"QOS", 2},
    {"ReqNodeList", 8},
    {"Requeue", 4},
    {"ReservationName", 3},
    {"SiteFactor", 5},
    {"StartTime", 3},
    {"StdErr", 4},
    {"StdIn", 4},
    {"StdOut", 4},
    {"Switches", 5},
    {"TasksPerNode", 2},
    {"TimeLimit", 5},
    {"TimeMin", 5},
    {"Wait-for-switch", 5},
    {"WCKey", 2},
    {"WorkDir", 2},
});

}  // namespace

absl::StatusOr<std::vector<Setting>> ReadSettings(const Words& words) {
  std::vector<Setting> settings;
  for (const std::string& word : words) {
    const size_t equals = word.find('=');
    if (equals == std::string::npos && !absl::EqualsIgnoreCase(word, "Skip") &&
        !absl::EqualsIgnoreCase(word, "ResetAccrueTime"))
      return Invalid("Invalid input: ", Quoted(word), " is not KEY=VALUE");
    settings.push_back({word.substr(0, equals), word.substr(equals + 1)});
  }
  return settings;
}

std::optional<std::string> Take(std::vector<Setting>& settings, Text name, size_t shortest) {
  const auto found = std::ranges::find_if(
      settings, [&](const Setting& setting) { return Abbreviates(setting.key, name, shortest); });
  if (found == settings.end()) return std::nullopt;
  std::string value = found->value;
  settings.erase(found);
  return value;
}

absl::StatusOr<std::vector<Setting>> ReadUpdate(const Words& words) {
  Words joined;
  for (size_t i = 0; i < words.size(); ++i) {
    joined.push_back(words[i]);
    // In "Comment Nice=5" the value is more likely missing than meant to be "Nice=5".
    if (!absl::StrContains(words[i], '=') && i + 1 < words.size() &&
        !absl::StrContains(words[i + 1], '='))
      absl::StrAppend(&joined.back(), "=", words[++i]);
  }
  const auto names_jobs = [](Text word) {
    const Text key = word.substr(0, word.find('='));
    return Abbreviates(key, "JobId", 3) || Abbreviates(key, "JobName", 4);
  };
  return ReadSettings(std::ranges::any_of(joined, names_jobs) ? joined : words);
}

std::string ExpandJobKey(const std::string& key) {
  for (const auto& [other_name, name] : {std::pair("ReqNodes", "NumNodes"),
                                         {"ReqCores", "CoresPerSocket"},
                                         {"ReqProcs", "NumCPUs"},
                                         {"ReqSockets", "SocketsPerNode"},
                                         {"ReqThreads", "ThreadsPerCore"}}) {
    if (absl::EqualsIgnoreCase(key, other_name)) return name;
  }
  if (Abbreviates(key, "Shared", 2)) return "OverSubscribe";
  for (const auto& [name, shortest] : kJobKeys) {
    if (Abbreviates(key, name, shortest)) return std::string(name);
  }
  return key;
}

}  // namespace weft
