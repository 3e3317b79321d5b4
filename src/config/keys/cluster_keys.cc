#include "config/keys/cluster_keys.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "config/keys/host_keys.h"
#include "config/keys/node_keys.h"
#include "config/keys/parameter_lists.h"
#include "config/keys/passive_keys.h"
#include "config/keys/policy_keys.h"
#include "config/keys/power_keys.h"
#include "config/keys/retention_keys.h"
#include "config/script_files.h"

namespace weft {
namespace {

void ReadSelectType(const ConfigField& field, Settings& settings) {
  bool whole_nodes = false;
  field.ReadChoice<bool>({{"select/cons_tres cons_tres select/cons_res cons_res", false},
                          {"select/linear linear", true}},
                         whole_nodes);
  if (whole_nodes) settings.granularity = Granularity::kNode;
}

void ReadSelectParameters(const ConfigField& field, Settings& settings) {
  constexpr auto kUnits =
      std::to_array<std::pair<Text, Granularity>>({{"CR_CPU", Granularity::kThread},
                                                   {"CR_CORE", Granularity::kCore},
                                                   {"CR_SOCKET", Granularity::kSocket},
                                                   {"CR", Granularity::kCore}});
  for (const std::string& item : SplitList(field.value())) {
    const std::string upper = absl::AsciiStrToUpper(item);
    Text unit = upper;
    const bool memory = absl::ConsumeSuffix(&unit, "_MEMORY");
    if (const auto* found = std::ranges::find(kUnits, unit, &std::pair<Text, Granularity>::first);
        found != kUnits.end()) {
      if (settings.granularity != Granularity::kNode) settings.granularity = found->second;
      settings.memory_policy = memory ? MemoryPolicy::kCountAll : MemoryPolicy::kLimitOnly;
    } else if (upper == "CR_ONE_TASK_PER_CORE") {
      settings.one_task_per_core = true;
    } else if (upper == "CR_LLN") {
      settings.least_loaded = true;
    } else if (ConfigField::IsOneOf(
                   item,
                   "CR_CORE_DEFAULT_DIST_BLOCK CR_PACK_NODES LL_SHARED_GRES "
                   "CR_NO_DIST_BLOCK ENFORCE_BINDING_GRES MULTIPLE_SHARING_GRES_PJ "
                   "ONE_TASK_PER_SHARING_GRES OTHER_CONS_RES OTHER_CONS_TRES")) {
      field.Say(Severity::kWarning, item, " is not honoured; Weft fills nodes in order of weight");
    } else {
      field.Say(
          Severity::kError, Quoted(item), " is not a parameter",
          DidYouMean(item, {"CR_CPU", "CR_CPU_Memory", "CR_Core", "CR_Core_Memory", "CR_Socket",
                            "CR_Socket_Memory", "CR_Memory", "CR_ONE_TASK_PER_CORE"}));
    }
  }
}

void ReadSchedulerParameters(const ConfigField& field, Settings& settings) {
  constexpr uint32_t kDeepest = 10'000;
  std::vector<std::string> passive;
  for (const std::string& item : SplitList(field.value())) {
    const auto [name, value] = std::pair<Text, Text>(absl::StrSplit(item, absl::MaxSplits('=', 1)));
    if (absl::EqualsIgnoreCase(name, "bf_reservations")) {
      field.Store(ParseCount(value, 1, kDeepest), settings.reservation_depth);
    } else if (absl::EqualsIgnoreCase(name, "bf_whole_nodes")) {
      settings.reserves_whole_nodes = true;
    } else if (absl::EqualsIgnoreCase(name, "kill_invalid_depend")) {
      settings.kill_invalid_dependents = true;
    } else if (absl::EqualsIgnoreCase(name, "assoc_limit_stop")) {
      settings.limit_patience = {};
    } else if (absl::EqualsIgnoreCase(name, "limit_patience")) {
      field.Store(ParseTimeLimit(value), settings.limit_patience);
    } else if (absl::EqualsIgnoreCase(name, "predictive")) {
      settings.priority.predictive = true;
      if (!value.empty()) field.Store(ParseTimeLimit(value), settings.priority.predictive_patience);
    } else if (absl::EqualsIgnoreCase(name, "pack_gpus")) {
      settings.packs_gpus = true;
    } else if (absl::EqualsIgnoreCase(name, "fault_history")) {
      settings.fault_history = FaultHistory::kAllJobs;
    } else if (absl::EqualsIgnoreCase(name, "no_fault_history")) {
      settings.fault_history = FaultHistory::kNoJobs;
    } else if (absl::EqualsIgnoreCase(name, "max_switch_wait")) {
      uint32_t seconds = 0;
      field.Store(ParseCount(value), seconds);
      settings.max_switch_wait = Duration(seconds);
    } else if (absl::EqualsIgnoreCase(name, "nohold_on_prolog_fail")) {
      settings.hooks.hold_on_prolog_failure = false;
    } else {
      passive.push_back(item);
    }
  }
  ReportParameters(field, passive, "Weft schedules on every event, and has no use for");
}

void ReadCronParameters(const ConfigField& field, Settings& settings) {
  for (const std::string& item : SplitList(field.value())) {
    if (absl::EqualsIgnoreCase(item, "enable")) {
      settings.cron.enabled = true;
    } else if (absl::EqualsIgnoreCase(item, "explicit_scancel")) {
      settings.cron.needs_explicit_cancel = true;
    } else {
      field.Say(Severity::kWarning, Quoted(item),
                " is not enable or explicit_scancel, and has no effect");
    }
  }
}

void ReadTokenParameters(const ConfigField& field, Settings& settings) {
  for (const std::string& item : SplitList(field.value())) {
    const auto [name, value] = std::pair<Text, Text>(absl::StrSplit(item, absl::MaxSplits('=', 1)));
    if (absl::EqualsIgnoreCase(name, "disable_token_creation")) {
      settings.tokens.users_may_ask = false;
    } else if (absl::EqualsIgnoreCase(name, "max_token_lifespan")) {
      uint32_t seconds = 0;
      field.Store(ParseCount(value, 1), seconds);
      settings.tokens.longest_for_users = Duration(seconds);
    } else {
      field.Say(Severity::kWarning, Quoted(name),
                " has no effect; the controller makes its own key, and accepts only the tokens of "
                "`scontrol token`");
    }
  }
}

void ReadDependencyParameters(const ConfigField& field, Settings& settings) {
  for (const std::string& item : SplitList(field.value())) {
    if (absl::EqualsIgnoreCase(item, "kill_invalid_depend")) {
      settings.kill_invalid_dependents = true;
    } else {
      ReportParameters(field, {item}, "Weft has no use for");
    }
  }
}

void ReadLimitNames(const ConfigField& field, std::vector<std::string>& names) {
  field.Store(ParseLimitNames(field.value()), names);
}

void ReadExitCodes(const ConfigField& field, IndexSet& codes) {
  if (field.value().empty()) return;
  field.Store(IndexSet::Parse(field.value()), codes);
  if (!codes.empty() && codes.back() > UINT8_MAX)
    field.Say(Severity::kError, codes.back(), " is above the last exit code, ", UINT8_MAX);
}

void ReadLaunchParameters(const ConfigField& field, Settings& settings) {
  for (const std::string& item : SplitList(field.value())) {
    if (absl::EqualsIgnoreCase(item, "use_interactive_step")) {
      settings.step_defaults.interactive_step = true;
    } else {
      ReportParameters(field, {item}, "Weft has no use for");
    }
  }
}

void ReadMpiParams(const ConfigField& field, Settings& settings) {
  for (const std::string& item : SplitList(absl::AsciiStrToLower(field.value()))) {
    if (!item.starts_with("ports=")) {
      field.Say(Severity::kNote, Quoted(item), " has no meaning in Weft");
      continue;
    }
    IndexSet& ports = settings.step_ports;
    field.Store(IndexSet::Parse(item.substr(item.find('=') + 1)), ports);
    if (!ports.empty() && (ports.front() == 0 || ports.back() > UINT16_MAX))
      field.Say(Severity::kError, "a port is from 1 to ", UINT16_MAX);
  }
}

void ReadMpiDefault(const ConfigField& field, Settings& settings) {
  const std::string type = absl::AsciiStrToLower(field.value());
  if (type == "pmi2" || type.starts_with("pmix")) {
    settings.step_defaults.mpi = type;
  } else {
    field.Say(Severity::kNote,
              "a step is offered both PMI and PMIx, unless srun's --mpi says otherwise");
  }
}

using F = const ConfigField&;
constexpr auto kClusterKeys = std::to_array<HonouredKey<Settings>>({
    {"AccountingStorageTRES", [](F f, Settings& s) { s.tracked_tres = SplitList(f.value()); }},
    {"ClusterName",
     [](F f, Settings& s) { f.Store(ParseName(absl::AsciiStrToLower(f.value())), s.cluster_name); }},
    {kJobDefaultKeys, [](F f, Settings& s) { ReadJobDefault(f, s.defaults); }},
    {"DependencyParameters", ReadDependencyParameters},
    {"DisableRootJobs", [](F f, Settings& s) { f.ReadFlag(s.no_root_jobs); }},
    {"EnforcePartLimits",
     [](F f, Settings& s) {
       f.ReadChoice<Enforcement>({{"NO FALSE 0", Enforcement::kNo},
                                  {"ANY YES TRUE 1", Enforcement::kAny},
                                  {"ALL", Enforcement::kAll}},
                                 s.enforce_limits);
     }},
    {"FirstJobId", [](F f, Settings& s) { f.ReadCount(s.first_job_id, 1); }},
    {"GresTypes", [](F f, Settings& s) { s.gres_types = SplitList(f.value()); }},
    {"InactiveLimit", [](F f, Settings& s) { f.ReadSeconds(s.inactive_limit); }},
    {"InteractiveStepOptions", [](F f, Settings& s) { s.step_defaults.interactive_options = std::string(f.value()); }},
    {"KillOnBadExit", [](F f, Settings& s) { f.ReadFlag(s.step_defaults.kill_on_bad_exit); }},
    {"LaunchParameters", ReadLaunchParameters},
    {"MailDomain", [](F f, Settings& s) { s.mail_domain = std::string(f.value()); }},
    {"MailProg", [](F f, Settings& s) { s.mail_program = std::string(f.value()); }},
    {"MaxStepCount", [](F f, Settings& s) { f.Store(ParseCount(f.value(), 1), s.max_step_count); }},
    {"MpiDefault", ReadMpiDefault},
    {"MpiParams", ReadMpiParams},
    {"SrunProlog", [](F f, Settings& s) { f.ReadPath(s.step_defaults.prolog); }},
    {"SrunEpilog", [](F f, Settings& s) { f.ReadPath(s.step_defaults.epilog); }},
    {"WaitTime", [](F f, Settings& s) { f.ReadSeconds(s.step_defaults.wait); }},
    {"TreeWidth", [](F f, Settings& s) { f.ReadCount(s.step_defaults.tree_width, 1); }},
    {"JobFileAppend", [](F f, Settings& s) { f.ReadFlag(s.append_output); }},
    {"JobRequeue", [](F f, Settings& s) { f.ReadFlag(s.requeue); }},
    {"KillWait", [](F f, Settings& s) { f.ReadSeconds(s.kill_wait); }},
    {"Licenses", [](F f, Settings& s) { f.Store(ParseLicenses(f.value()), s.licenses); }},
    {"MaxArraySize", [](F f, Settings& s) { f.ReadCount(s.max_array_size, 0, IndexSet::kMaxIndex + 1); }},
    {"MaxJobCount", [](F f, Settings& s) { f.ReadCount(s.max_job_count, 1); }},
    {"MinJobAge", [](F f, Settings& s) { f.ReadSeconds(s.min_job_age); }},
    {"OverTimeLimit", [](F f, Settings& s) { f.Store(ParseTimeLimit(f.value()), s.over_time_limit); }},
    {"PropagateResourceLimits", [](F f, Settings& s) { ReadLimitNames(f, s.propagated_limits); }},
    {"PropagateResourceLimitsExcept", [](F f, Settings& s) { ReadLimitNames(f, s.withheld_limits); }},
    {"RequeueExit", [](F f, Settings& s) { ReadExitCodes(f, s.requeue_exit); }},
    {"RequeueExitHold", [](F f, Settings& s) { ReadExitCodes(f, s.requeue_exit_hold); }},
    {"SchedulerParameters", ReadSchedulerParameters},
    {"SchedulerType",
     [](F f, Settings& s) {
       f.ReadChoice<bool>({{"sched/backfill backfill", true}, {"sched/builtin builtin", false}},
                          s.backfill);
     }},
    {"AuthAltTypes", [](F f, Settings& s) {
       s.tokens.enabled = f.Is("auth/jwt jwt");
       if (!s.tokens.enabled && !f.value().empty()) f.Say(Severity::kWarning, "only auth/jwt is honoured");
     }},
    {"AuthAltParameters", ReadTokenParameters},
    {"ScronParameters", ReadCronParameters},
    {"SelectType", ReadSelectType},
    {"SlurmCompatibility",
     [](F f, Settings& s) {
       f.ReadChoice<Compatibility>(
           {{"22.05", Compatibility::k2205}, {"24.11", Compatibility::k2411}}, s.compatibility);
     }},
    {"SelectTypeParameters", ReadSelectParameters},
    
});

void DescribeMemory(Text prefix, const MemoryRequest& memory,
                    std::map<std::string, std::string>& values) {
  values[absl::StrCat(prefix, memory.basis == MemoryBasis::kPerCpu ? "CPU" : "Node")] =
      memory.basis == MemoryBasis::kUnset ? "UNLIMITED" : absl::StrCat(memory.size.value());
}

}  // namespace

const KeyTable<Settings>& ClusterKeys() {
  static const std::vector<HonouredKey<Settings>> keys = [] {
    std::vector<HonouredKey<Settings>> all(kClusterKeys.begin(), kClusterKeys.end());
    for (const auto more :
         {PolicyKeys(), NodeRuleKeys(), HostKeys(), PowerKeys(), ScriptKeys(), RetentionKeys()})
      all.insert(all.end(), more.begin(), more.end());
    return all;
  }();
  static const KeyTable<Settings> table{"in slurm.conf", keys, PassiveClusterKeys()};
  return table;
}

std::map<std::string, std::string> DescribeSettings(const Settings& settings) {
  constexpr auto kEnforcement = std::to_array<Text>({"NO", "ANY", "ALL"});
  std::map<std::string, std::string> values = {
      {"ClusterName", settings.cluster_name},
      {"DisableRootJobs", settings.no_root_jobs ? "Yes" : "No"},
      {"EnforcePartLimits",
       std::string(kEnforcement.at(static_cast<size_t>(settings.enforce_limits)))},
      {"FirstJobId", absl::StrCat(settings.first_job_id)},
      {"JobFileAppend", settings.append_output ? "1" : "0"},
      {"JobRequeue", settings.requeue ? "1" : "0"},
      {"KillWait", absl::StrCat(settings.kill_wait.count(), " sec")},
      {"MaxArraySize", absl::StrCat(settings.max_array_size)},
      {"MaxJobCount", absl::StrCat(settings.max_job_count)},
      {"MinJobAge", absl::StrCat(settings.min_job_age.count(), " sec")},
      {"PreemptMode", std::string(PreemptModeName(settings.preemption.mode))},
      {"PriorityType", settings.priority.multifactor ? "priority/multifactor" : "priority/basic"},
      {"SchedulerType", settings.backfill ? "sched/backfill" : "sched/builtin"},
      {"SelectType",
       settings.granularity == Granularity::kNode ? "select/linear" : "select/cons_tres"},
  };
  DescribeMemory("DefMemPer", settings.defaults.memory, values);
  DescribeMemory("MaxMemPer", settings.defaults.max_memory, values);
  return values;
}

}  // namespace weft
