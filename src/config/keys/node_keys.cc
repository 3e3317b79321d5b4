#include "config/keys/node_keys.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "base/text.h"
#include "config/account_keys.h"
#include "model/container.h"

namespace weft {
namespace {

using F = const ConfigField&;
using S = Settings&;

void ReadFolder(F field, std::string& path) {
  Text value = field.value();
  while (absl::ConsumeSuffix(&value, "/")) {
  }
  const std::string parts = absl::StrCat(value, "/");
  if (!absl::StartsWith(value, "/") || absl::StrContains(parts, "/../") ||
      absl::StrContains(parts, "/./") || absl::StrContains(parts, "//"))
    return field.Say(Severity::kError, Quoted(field.value()),
                     " is not a plain, absolute path below /");
  path = std::string(value);
}

// "1:00:00=10,1-00:00:00=19"
void ReadNiceRules(F field, S settings) {
  constexpr uint32_t kNicest = 19;
  std::vector<NiceRule>& rules = settings.node_rules.nice = {};
  for (const std::string& item : SplitList(field.value())) {
    const size_t equals = item.find('=');
    if (equals == std::string::npos)
      return field.Say(Severity::kError, Quoted(item), " is not TIME=NICE");
    NiceRule& rule = rules.emplace_back();
    field.Store(ParseTimeLimit(item.substr(0, equals)), rule.time_limit);
    field.Store(ParseCount(item.substr(equals + 1), 0, kNicest), rule.nice);
  }
  std::ranges::stable_sort(rules, {}, &NiceRule::time_limit);
}

void ReadContainerType(F field, S settings) {
  if (field.value().empty() || field.Is("job_container/none namespace/none none")) return;
  settings.node_rules.private_shm = true;
  field.Say(
      Severity::kWarning,
      "jobs get a /dev/shm of their own, but a /tmp only with ScratchDir and ScratchMount=/tmp");
}

void ReadContainerRuntime(F field, S settings) {
  field.ReadPath(settings.node_rules.container_runtime);
  if (const auto kind = KindOfRuntime(field.value()); !kind.ok() && !field.value().empty())
    field.Say(Severity::kError, kind.status().message());
}

void ReadHardwareWatch(F field, S settings) {
  NodeRules& rules = settings.node_rules;
  rules.watches_gpus = rules.watches_infiniband = false;
  for (const std::string& word : SplitList(field.value())) {
    rules.watches_gpus |= ConfigField::IsOneOf(word, "gpu");
    rules.watches_infiniband |= ConfigField::IsOneOf(word, "infiniband");
    if (!ConfigField::IsOneOf(word, "gpu infiniband none"))
      field.Say(Severity::kError, Quoted(word), " is not gpu, infiniband or none");
  }
}

void ReadResumeLease(F field, S settings) {
  constexpr Duration kShortest(12);  // A dead connection takes up to six seconds to be noticed.
  Duration& lease = settings.resume.lease;
  field.ReadSeconds(lease);
  if (lease > Duration() && lease < kShortest)
    field.Say(Severity::kError, lease.count(), " is neither 0 nor at least ", kShortest.count(),
              " seconds");
}

void ReadMaxProcesses(F field, S settings) {
  uint32_t& limit = settings.node_rules.max_processes;
  field.ReadLimit(limit);
  if (limit == 0) limit = kAnyNumberOfProcesses;
}

constexpr auto kNodeRuleKeys = std::to_array<HonouredKey<Settings>>({
    {"ScratchDir", [](F f, S s) { ReadFolder(f, s.node_rules.scratch.directory); }},
    {"ScratchMount", [](F f, S s) { ReadFolder(f, s.node_rules.scratch.mount); }},
    {"ScratchGres", [](F f, S s) { f.Store(ParseName(f.value()), s.node_rules.scratch.gres); }},
    {"ScratchDefault",
     [](F f, S s) { f.Store(ParseSize(f.value()), s.node_rules.scratch.default_size); }},
    {"PrivateShm", [](F f, S s) { f.ReadFlag(s.node_rules.private_shm); }},
    {"JobContainerType NamespaceType", ReadContainerType},
    {"ContainerRuntime", ReadContainerRuntime},
    {"HardwareWatch", ReadHardwareWatch},
    {"IgnoredXids",
     [](F f, S s) { f.Store(IndexSet::Parse(f.value()), s.node_rules.ignored_xids); }},
    {"AutoResumeMax", [](F f, S s) { f.ReadCount(s.resume.most_resumes); }},
    {"AutoResumeWait", [](F f, S s) { f.ReadSeconds(s.resume.wait, 1); }},
    {"AutoResumeLease", ReadResumeLease},
    {"MaxJobProcesses", ReadMaxProcesses},
    {"NiceByTimeLimit", ReadNiceRules},
    {"UnkillableStepTimeout", [](F f, S s) { f.ReadSeconds(s.node_rules.unkillable_timeout, 1); }},
    {"UnkillableStepProgram", [](F f, S s) { f.ReadPath(s.node_rules.unkillable_program); }},
    {"GpuSampleInterval", [](F f, S s) { f.ReadSeconds(s.node_rules.gpu_sample_interval, 1); }},
    {"IdleGpuPercent", [](F f, S s) { f.ReadCount(s.node_rules.idle_gpu.percent, 1, 100); }},
    {"IdleGpuWarn",
     [](F f, S s) { f.Store(ParseExactTime(f.value()), s.node_rules.idle_gpu.warn_after); }},
    {"IdleGpuCancel",
     [](F f, S s) { f.Store(ParseExactTime(f.value()), s.node_rules.idle_gpu.cancel_after); }},
});

void ReadSwap(F field, NodeRules& rules) {
  constexpr uint32_t kMostPercent = 100'000;
  double percent = 0;
  if (!absl::SimpleAtod(field.value(), &percent) || std::isnan(percent) || percent < 0 ||
      percent > kMostPercent)
    return field.Say(Severity::kError, Quoted(field.value()), " is not a percentage from 0 to ",
                     kMostPercent);
  rules.swap_percent = static_cast<uint32_t>(std::llround(percent));
}

constexpr auto kCgroupKeys =
    std::to_array<HonouredKey<NodeRules>>({{"AllowedSwapSpace", ReadSwap}});

constexpr auto kPassiveCgroupKeys = std::to_array<PassiveKeys>({
    {"ConstrainCores ConstrainDevices ConstrainRAMSpace ConstrainSwapSpace TaskAffinity",
     Severity::kWarning,
     "a job is always confined to its cores, devices, memory and AllowedSwapSpace", "yes true 1"},
    {"AllowedRAMSpace MaxRAMPercent MaxSwapPercent", Severity::kWarning,
     "a job has exactly the memory that it was given", "100"},
    {"MinRAMSpace MemorySwappiness ConstrainKmemSpace AllowedKmemSpace MaxKmemPercent MinKmemSpace "
     "SignalChildrenProcesses AllowedDevicesFile",
     Severity::kWarning, "it is not honoured", "no"},
    {"CgroupAutomount CgroupMountpoint CgroupPlugin CgroupReleaseAgentDir CgroupSlice "
     "CgroupJobIdPaths EnableControllers EnableExtraControllers IgnoreSystemd "
     "IgnoreSystemdOnFailure SystemdTimeout",
     Severity::kNote,
     "not needed; the agent makes its cgroups beneath those that it was started in"},
});

constexpr KeyTable<NodeRules> kCgroupTable{"in cgroup.conf", kCgroupKeys, kPassiveCgroupKeys};

}  // namespace

std::span<const HonouredKey<Settings>> NodeRuleKeys() { return kNodeRuleKeys; }

void FinishNodeRules(NodeRules& rules, const Location& where, Diagnostics& diagnostics) {
  ScratchRules& scratch = rules.scratch;
  if (scratch.directory.empty() && !(scratch.mount + scratch.gres).empty())
    diagnostics.Error(where,
                      "ScratchMount and ScratchGres need ScratchDir, the folder that holds the "
                      "jobs' scratch space");
  if (scratch.gres.empty() && scratch.default_size > Mib())
    diagnostics.Error(
        where, "ScratchDefault needs ScratchGres, the GRES by which jobs ask for scratch space");
  if (!scratch.gres.empty() && scratch.default_size == Mib()) scratch.default_size = Mib(1024);
  const IdleGpuRule& idle = rules.idle_gpu;
  if (idle.cancel_after > Duration() && idle.warn_after >= idle.cancel_after)
    diagnostics.Error(where, "IdleGpuWarn=", FormatClock(idle.warn_after),
                      " must be less than IdleGpuCancel=", FormatClock(idle.cancel_after));
}

void ReadCgroupLines(const std::vector<Statement>& lines, NodeRules& rules,
                     Diagnostics& diagnostics) {
  for (const Statement& line : lines) {
    for (const Setting& setting : line.settings)
      kCgroupTable.Apply(ConfigField(setting, line.where, diagnostics), rules);
  }
}

KeyList CgroupKeyList() { return kCgroupTable.List(); }

}  // namespace weft
