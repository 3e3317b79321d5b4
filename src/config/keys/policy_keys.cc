#include "config/keys/policy_keys.h"

#include <array>

#include "absl/strings/str_join.h"
#include "base/text.h"
#include "config/account_keys.h"

namespace weft {
namespace {

using F = const ConfigField&;
using S = Settings&;

// Reads a list of words, each of which sets some flags. A word in `foreign` gets a warning.
void ReadWords(F field, std::initializer_list<std::pair<Text, std::vector<bool*>>> words,
               Text foreign = "", Text instead = "") {
  for (const std::string& item : SplitList(field.value())) {
    std::vector<std::string> names;
    bool known = false;
    for (const auto& [spellings, flags] : words) {
      names.emplace_back(spellings.substr(0, spellings.find(' ')));
      if (!ConfigField::IsOneOf(item, spellings)) continue;
      known = true;
      for (bool* flag : flags) *flag = true;
    }
    if (ConfigField::IsOneOf(item.substr(0, item.find('=')), foreign)) {
      field.Say(Severity::kWarning, item, " is not honoured; ", instead);
    } else if (!known) {
      field.Say(Severity::kError, Quoted(item), " is not one of ", absl::StrJoin(names, ", "),
                DidYouMean(item, names));
    }
  }
}

void ReadEnforcement(F field, S settings) {
  auto& [associations, qos, limits, safe] = settings.enforce;
  ReadWords(field,
            {{"associations association 1", {&associations}},
             {"limits limit 2", {&associations, &limits}},
             {"qos", {&associations, &qos}},
             {"safe", {&associations, &limits, &safe}},
             {"all", {&associations, &qos, &limits, &safe}},
             {"none 0", {}}},
            "wckeys nojobs nosteps", "every job and step is recorded, under any workload key");
}

void ReadPrivacy(F field, S settings) {
  auto& [jobs, usage, users, accounts, reservations, nodes, partitions, events] = settings.privacy;
  ReadWords(
      field,
      {{"jobs job", {&jobs}},
       {"usage", {&usage}},
       {"users user", {&users}},
       {"accounts account", {&accounts}},
       {"reservations reservation", {&reservations}},
       {"nodes node", {&nodes}},
       {"partitions partition", {&partitions}},
       {"events event", {&events}},
       {"all", {&jobs, &usage, &users, &accounts, &reservations, &nodes, &partitions, &events}},
       {"none cloud", {}}});
}

void ReadPriorityFlags(F field, S settings) {
  PrioritySettings& p = settings.priority;
  bool largest = false;
  bool plus_gres = false;
  ReadWords(field,
            {{"ACCRUE_ALWAYS", {&p.accrue_always}},
             {"SMALL_RELATIVE_TO_TIME", {&p.size_relative_to_time}},
             {"MAX_TRES", {&largest}},
             {"MAX_TRES_GRES", {&plus_gres}},
             {"NO_NORMAL_ASSOC", {&p.raw_association}},
             {"NO_NORMAL_PART", {&p.raw_partition}},
             {"NO_NORMAL_QOS", {&p.raw_qos}},
             {"NO_NORMAL_TRES", {&p.raw_tres}},
             {"NO_NORMAL_ALL", {&p.raw_association, &p.raw_partition, &p.raw_qos, &p.raw_tres}},
             {"FAIR_TREE", {}}},
            "NO_FAIR_TREE DEPTH_OBLIVIOUS TICKET_BASED CALCULATE_RUNNING INCR_ONLY",
            "fair share always uses Fair Tree, and a job keeps the priority that it started with");
  if (largest || plus_gres)
    p.billing = plus_gres ? BillingRule::kLargestPlusGres : BillingRule::kLargest;
}

template <double PriorityParts::* kPart>
void ReadWeight(F field, S settings) {
  field.Store(ParseCount(field.value(), 0, UINT32_MAX), settings.priority.weights.*kPart);
}

void ReadPositive(F field, Duration& target) {
  field.Store(ParseExactTime(field.value()), target);
  if (target == Duration()) field.Say(Severity::kError, "it must be more than zero");
}

void ReadResetPeriod(F field, S settings) {
  using enum ResetPeriod;
  if (field.Is("NOW"))
    return field.Say(Severity::kWarning,
                     "NOW is not honoured; run sacctmgr modify account root set RawUsage=0");
  field.ReadChoice<ResetPeriod>({{"NONE", kNever},
                                 {"DAILY", kDaily},
                                 {"WEEKLY", kWeekly},
                                 {"MONTHLY", kMonthly},
                                 {"QUARTERLY", kQuarterly},
                                 {"YEARLY", kYearly}},
                                settings.priority.reset);
}

void ReadPreemptMode(F field, S settings) {
  PreemptWords words;
  field.Store(ParsePreemptMode(field.value()), words);
  settings.preemption.mode = words.mode.value_or(PreemptMode::kOff);
  settings.preemption.within = words.within;
  settings.preemption.by_priority = words.by_priority;
  // Slurm needs GANG in order to resume suspended jobs. Without SUSPEND, GANG asks only for time
  // slicing, which Weft lacks.
  if (words.gang)
    field.Say(
        words.mode == PreemptMode::kSuspend ? Severity::kNote : Severity::kWarning,
        "a suspended job resumes when its cores are free, and jobs never take turns on a core");
}

void ReadProgram(F field, Hook& hook) {
  std::string path;
  field.ReadPath(path);
  if (!path.empty()) hook.programs.push_back(std::move(path));
}

void ReadTimeout(F field, std::initializer_list<Hook*> hooks) {
  uint32_t seconds = 1;
  field.ReadCount(seconds, 1);
  for (Hook* hook : hooks) hook->timeout = Duration(seconds);
}

void ReadCheckedStates(F field, S settings) {
  HookSettings& h = settings.hooks;
  h.checks_idle = h.checks_mixed = h.checks_full = h.checks_drained = field.Is("CYCLE");
  ReadWords(field,
            {{"ANY", {&h.checks_idle, &h.checks_mixed, &h.checks_full, &h.checks_drained}},
             {"IDLE", {&h.checks_idle, &h.checks_drained}},
             {"NONDRAINED_IDLE", {&h.checks_idle}},
             {"MIXED", {&h.checks_mixed, &h.checks_drained}},
             {"ALLOC", {&h.checks_full, &h.checks_drained}},
             {"START_ONLY", {}}},
            "CYCLE", "all nodes are checked at the same time");
}

void ReadPrologFlags(F field, S /*settings*/) {
  // Every job is contained and takes SSH sessions and may use --x11, with or without these flags.
  ReadWords(
      field, {{"Alloc", {}}, {"Contain", {}}, {"X11", {}}},
      "DeferBatch NoHold ForceRequeueOnFail RunInJob Serial",
      "a job waits for the Prolog on all its nodes, and those of several jobs may run at once");
}

constexpr auto kPolicyKeys = std::to_array<HonouredKey<Settings>>({
    {"AccountingStorageEnforce", ReadEnforcement},
    {"PrivateData", ReadPrivacy},
    {"PriorityType", [](F f, S s) { f.ReadChoice<bool>({{"priority/basic basic", false}, {"priority/multifactor multifactor", true}}, s.priority.multifactor); }},
    {"PriorityWeightAge", ReadWeight<&PriorityParts::age>},
    {"PriorityWeightAssoc", ReadWeight<&PriorityParts::association>},
    {"PriorityWeightFairshare", ReadWeight<&PriorityParts::fair_share>},
    {"PriorityWeightJobSize", ReadWeight<&PriorityParts::size>},
    {"PriorityWeightPartition", ReadWeight<&PriorityParts::partition>},
    {"PriorityWeightQOS", ReadWeight<&PriorityParts::qos>},
    {"PriorityWeightTRES", [](F f, S s) { f.Store(ParseTresWeights(f.value()), s.priority.weights.tres); }},
    {"PriorityCalcPeriod", [](F f, S s) { ReadPositive(f, s.priority.period); }},
    {"PriorityDecayHalfLife", [](F f, S s) { f.Store(ParseExactTime(f.value()), s.priority.half_life); }},
    {"PriorityFavorSmall", [](F f, S s) { f.ReadFlag(s.priority.favor_small); }},
    {"PriorityFlags", ReadPriorityFlags},
    {"PriorityMaxAge", [](F f, S s) { ReadPositive(f, s.priority.max_age); }},
    {"PriorityUsageResetPeriod", ReadResetPeriod},
    {"PreemptType", [](F f, S s) {
       f.ReadChoice<PreemptType>({{"preempt/none none", PreemptType::kNone}, {"preempt/qos qos", PreemptType::kQos}, {"preempt/partition_prio partition_prio", PreemptType::kPartition}}, s.preemption.type);
     }},
    {"PreemptMode", ReadPreemptMode},
    {"PreemptExemptTime", [](F f, S s) { f.Store(ParseExactTime(f.Is("-1 NONE") ? "0" : f.value()), s.preemption.exempt_time); }},
    {"PreemptParameters", [](F f, S s) {
       ReadWords(f, {{"send_user_signal", {&s.preemption.send_user_signal}}},
                 "youngest_first strict_order reorder_count min_exempt_priority reclaim_licenses suspend_grace_time", "the victims are those that lose the least work");
     }},
    {"ResvOverRun", [](F f, S s) { f.Store(ParseTimeLimit(f.value()), s.reservation_overrun); }},
    {"Prolog", [](F f, S s) { ReadProgram(f, s.hooks.prolog); }},
    {"Epilog", [](F f, S s) { ReadProgram(f, s.hooks.epilog); }},
    {"PrologSlurmctld", [](F f, S s) { ReadProgram(f, s.hooks.controller_prolog); }},
    {"EpilogSlurmctld", [](F f, S s) { ReadProgram(f, s.hooks.controller_epilog); }},
    {"TaskProlog", [](F f, S s) { ReadProgram(f, s.hooks.task_prolog); }},
    {"TaskEpilog", [](F f, S s) { ReadProgram(f, s.hooks.task_epilog); }},
    {"HealthCheckProgram", [](F f, S s) { ReadProgram(f, s.hooks.health_check); }},
    {"PrologEpilogTimeout", [](F f, S s) { ReadTimeout(f, {&s.hooks.prolog, &s.hooks.epilog, &s.hooks.task_prolog, &s.hooks.task_epilog, &s.hooks.controller_prolog, &s.hooks.controller_epilog}); }},
    {"PrologTimeout", [](F f, S s) { ReadTimeout(f, {&s.hooks.prolog, &s.hooks.task_prolog, &s.hooks.controller_prolog}); }},
    {"EpilogTimeout", [](F f, S s) { ReadTimeout(f, {&s.hooks.epilog, &s.hooks.task_epilog,  &s.hooks.controller_epilog}); }},
    {"HealthCheckTimeout", [](F f, S s) { ReadTimeout(f, {&s.hooks.health_check}); }},
    {"HealthCheckInterval", [](F f, S s) { f.ReadSeconds(s.hooks.health_interval); }},
    {"HealthCheckNodeState", ReadCheckedStates},
    {"PrologFlags", ReadPrologFlags},
    {"TopologyPlugin", [](F f, S s) {
       s.topology = f.Is("topology/tree tree") ? TopologyKind::kTree : f.Is("topology/block block") ? TopologyKind::kBlock : TopologyKind::kFlat;
       if (s.topology == TopologyKind::kFlat && !f.Is("topology/none none topology/default default topology/flat flat"))
         f.Say(Severity::kWarning, "only topology/tree and topology/block are honoured; nodes are chosen without regard to the network");
     }},
});

}  // namespace

std::span<const HonouredKey<Settings>> PolicyKeys() { return kPolicyKeys; }

void FinishPolicy(const std::map<std::string, std::string>& shown, Settings& settings,
                  const Location& where, Diagnostics& diagnostics) {
  PrioritySettings& priority = settings.priority;
  const bool weighted = priority.weights != PriorityParts();
  if (!shown.contains("PriorityType"))
    priority.multifactor = weighted || settings.interface().defaults_to_multifactor;
  if (weighted && !priority.multifactor)
    diagnostics.Warn(where,
                     "PriorityType: under priority/basic the priority weights have no effect");
  if (settings.preemption.type == PreemptType::kNone &&
      settings.preemption.mode != PreemptMode::kOff)
    diagnostics.Warn(where, "PreemptMode: no job is preempted without a PreemptType");
}

}  // namespace weft
