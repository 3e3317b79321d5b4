#include "core/jobs/job_update.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/calendar.h"
#include "base/text.h"
#include "core/attempts/departures.h"
#include "core/jobs/admission.h"
#include "core/jobs/dependents.h"
#include "model/update_keys.h"
#include "policy/access.h"
#include "policy/parsed_request.h"
#include "state/timing.h"

namespace weft {
namespace {

// Copies of a job's parts, to be checked together once every setting is in.
struct Edit {
  const Caller& caller;
  const Settings& settings;
  Time now;
  Job job;
  JobSpec spec;
  ResourceRequest request;
  JobUpdate& update;
  bool raises_own_limit = false;
  std::vector<Slot> departing;  // The nodes that a running job gives back.
};

using Setter = absl::Status (*)(Edit&, Text);

template <std::string JobSpec::* kField>
absl::Status SpecText(Edit& edit, Text value) {
  edit.spec.*kField = std::string(value);
  return absl::OkStatus();
}

template <std::string ResourceRequest::* kField>
absl::Status RequestText(Edit& edit, Text value) {
  edit.request.*kField = std::string(value);
  return absl::OkStatus();
}

template <uint32_t ResourceRequest::* kField>
absl::Status RequestCount(Edit& edit, Text value) {
  return Assign(ParseCount(value), edit.request.*kField);
}

template <MemoryBasis kBasis>
absl::Status Memory(Edit& edit, Text value) {
  edit.request.memory.basis = kBasis;
  return Assign(ParseSize(value), edit.request.memory.size);
}

absl::StatusOr<Time> ReadTime(const Edit& edit, Text value) {
  return ParseTime(value, edit.now, Outlook::kFuture, absl::UTCTimeZone());
}

absl::Status SetLimit(Edit& edit, Duration limit) {
  if (limit <= Duration()) return Invalid("no time would be left");
  if (limit > edit.job.time_limit && edit.job.state == JobState::kPending &&
      !IsOperator(edit.caller)) {
    edit.raises_own_limit = true;
    edit.request.time_limit_by_admin = false;
  } else if (limit > edit.job.time_limit) {
    WEFT_RETURN_IF_ERROR(
        RequireOperator(edit.caller, "raise the time limit of a job that has started"));
    edit.request.time_limit_by_admin = true;
    if (edit.job.attempt) {
      Attempt attempt = *edit.job.attempt;
      attempt.warned = false;
      edit.job.attempt = std::make_shared<Attempt>(std::move(attempt));
    }
  }
  edit.job.time_limit = edit.request.time_limit = std::min(limit, kUnlimited);
  return absl::OkStatus();
}

absl::Status TimeLimit(Edit& edit, Text value) {
  const bool more = absl::ConsumePrefix(&value, "+");
  const bool less = !more && value != "-1" && absl::ConsumePrefix(&value, "-");
  WEFT_ASSIGN_OR_RETURN(Duration limit, ParseTimeLimit(value));
  if (!more && !less) return SetLimit(edit, limit == Duration() ? kUnlimited : limit);
  if (edit.job.time_limit >= kUnlimited) return Invalid("the job has no limit to change");
  return SetLimit(edit, edit.job.time_limit + (more ? limit : -limit));
}

absl::Status EndTime(Edit& edit, Text value) {
  if (!edit.job.attempt) return Refused("Job is pending execution");
  WEFT_ASSIGN_OR_RETURN(const Time end, ReadTime(edit, value));
  return SetLimit(edit, edit.job.Elapsed(edit.now) + (end - edit.now));
}

absl::Status Nice(Edit& edit, Text value) {
  constexpr int64_t kMost = 2'147'483'645;
  WEFT_ASSIGN_OR_RETURN(const int64_t nice, ParseInteger(value, -kMost, kMost));
  if (nice < std::min(edit.job.nice, 0))
    WEFT_RETURN_IF_ERROR(RequireOperator(edit.caller, "give a negative nice value"));
  edit.job.nice = static_cast<int32_t>(nice);
  return absl::OkStatus();
}

absl::Status Priority(Edit& edit, Text value) {
  WEFT_RETURN_IF_ERROR(RequireOperator(edit.caller, "set a priority"));
  WEFT_ASSIGN_OR_RETURN(edit.job.fixed_priority, ParseCount(value, 0, UINT32_MAX));
  edit.job.hold = edit.job.fixed_priority == 0 ? Hold::kByAdmin : Hold::kNone;
  return absl::OkStatus();
}

constexpr Text kAdminCommentKey = "AdminComment";

absl::Status SetAdminComment(Edit& edit, Text value) {
  WEFT_RETURN_IF_ERROR(RequireAdmin(edit.caller, "set AdminComment"));
  edit.spec.admin_comment = std::string(value);
  return absl::OkStatus();
}

absl::Status SetSystemComment(Edit& edit, Text value) {
  WEFT_RETURN_IF_ERROR(RequireAdmin(edit.caller, "set SystemComment"));
  return SpecText<&JobSpec::system_comment>(edit, value);
}

absl::Status CorrectWcKey(Edit& edit, Text value) {
  WEFT_RETURN_IF_ERROR(RequireOperator(edit.caller, "set NewWCKey"));
  return SpecText<&JobSpec::wckey>(edit, value);
}

constexpr Text kDependencyKey = "Dependency";

// PrepareUpdate has read the value.
absl::Status SetDependencies(Edit& edit, Text /*value*/) {
  WEFT_RETURN_IF_ERROR(edit.update.dependency->status());
  edit.job.dependencies = (*edit.update.dependency)->dependencies();
  return absl::OkStatus();
}

absl::Status Throttle(Edit& edit, Text value) {
  if (!edit.job.IsArray()) return Invalid("the job is not an array");
  return Assign(ParseCount(value), edit.job.array_throttle);
}

absl::Status Begin(Edit& edit, Text value) {
  WEFT_ASSIGN_OR_RETURN(const Time begin, ReadTime(edit, value));
  edit.job.begin_time = std::max(begin, edit.now);
  return absl::OkStatus();
}

absl::Status SetMailType(Edit& edit, Text value) {
  std::vector<std::string> types = SplitList(absl::AsciiStrToUpper(value));
  for (const std::string& type : types) {
    if (std::ranges::count(kMailTypes, type) == 0)
      return Invalid(Quoted(type), " is not among ", absl::StrJoin(kMailTypes, ", "));
  }
  std::erase(types, "NONE");
  edit.spec.mail_type = absl::StrJoin(types, ",");
  return absl::OkStatus();
}

absl::Status SetSiteFactor(Edit& edit, Text value) {
  constexpr int64_t kMost = 2'147'483'645;
  WEFT_RETURN_IF_ERROR(RequireOperator(edit.caller, "set SiteFactor"));
  WEFT_ASSIGN_OR_RETURN(const int64_t factor, ParseInteger(value, -kMost, kMost));
  edit.spec.site_factor = static_cast<int32_t>(factor);
  return absl::OkStatus();
}

// "MIN[-MAX]". A job with one task gets more CPUs for it, and any other job gets more tasks.
absl::Status SetCpus(Edit& edit, Text value) {
  WEFT_ASSIGN_OR_RETURN(const uint32_t cpus, ParseCount(value.substr(0, value.find('-')), 1));
  ResourceRequest& request = edit.request;
  if (request.tasks == 1) {
    request.cpus_per_task = cpus;
  } else {
    request.tasks = static_cast<uint32_t>(DivideUp(cpus, std::max(request.cpus_per_task, 1U)));
  }
  return absl::OkStatus();
}

absl::Status SetNodeCount(Edit& edit, Text value) {
  if (!edit.job.attempt) return SetNodeRange(value, edit.request);
  WEFT_ASSIGN_OR_RETURN(const uint32_t count, ParseCount(value, 1));
  return Assign(SlotsBeyond(edit.job, count), edit.departing);
}

absl::Status SetNodeList(Edit& edit, Text value) {
  if (!edit.job.attempt) return Refused("Job is pending execution: set ReqNodeList instead");
  return Assign(SlotsOutside(edit.job, value), edit.departing);
}

absl::Status SetTresPerNode(Edit& edit, Text value) {
  edit.request.gres = std::string(value);
  edit.request.gpus_per_node.clear();
  return absl::OkStatus();
}

absl::Status SetSwitchWait(Edit& edit, Text value) {
  edit.request.switch_wait_is_over = false;
  return Assign(ParseExactTime(value), edit.request.switch_wait);
}

// "COUNT[@TIME]"
absl::Status SetSwitchCount(Edit& edit, Text value) {
  const size_t at = value.find('@');
  WEFT_ASSIGN_OR_RETURN(edit.request.switches, ParseCount(value.substr(0, at)));
  return at == Text::npos ? absl::OkStatus() : SetSwitchWait(edit, value.substr(at + 1));
}

absl::Status SetReboot(Edit& edit, Text value) {
  WEFT_ASSIGN_OR_RETURN(edit.spec.reboots_nodes, ParseYesNo(value));
  if (!edit.spec.reboots_nodes) return absl::OkStatus();
  edit.request.exclusive = true;
  return CheckReboot(edit.settings, edit.caller);
}

// A job that has started may give licences back. As with its time limit, only an operator may give
// it more, whatever that delays.
absl::Status SetLicenses(Edit& edit, Text value) {
  edit.request.licenses = std::string(value);
  if (!edit.job.attempt) return absl::OkStatus();
  if (absl::StrContains(value, '|')) return Invalid("a job that has started has no choice to make");
  WEFT_ASSIGN_OR_RETURN(std::vector<ResourceCount> licenses,
                        ParseKnownLicenses(edit.settings, value));
  auto allocation = std::make_shared<Allocation>(*edit.job.attempt->allocation);
  for (const ResourceCount& wanted : licenses) {
    const auto held = std::ranges::find(allocation->licenses, wanted.name, &ResourceCount::name);
    if (held == allocation->licenses.end() || held->count < wanted.count)
      WEFT_RETURN_IF_ERROR(
          RequireOperator(edit.caller, "give more licences to a job that has started"));
  }
  allocation->licenses = std::move(licenses);
  EditAttempt(edit.job,
              [&allocation](Attempt& attempt) { attempt.allocation = std::move(allocation); });
  return absl::OkStatus();
}

absl::Status Partitions(Edit& edit, Text value) {
  edit.request.partitions = SplitList(value);
  return absl::OkStatus();
}

// A path is opened as the job's owner, so only a caller who may act as the owner may set one.
enum class When : uint8_t { kAlways, kWhilePending, kByOwnerWhilePending };

struct Key {
  Text name;
  When when;
  Setter set;
};

using enum When;
using Request = ResourceRequest;
constexpr auto kKeys = std::to_array<Key>({
    {"JobName", kAlways, SpecText<&JobSpec::name>},
    {"Name", kAlways, SpecText<&JobSpec::name>},
    {"Comment", kAlways, SpecText<&JobSpec::comment>},
    {kAdminCommentKey, kAlways, SetAdminComment},
    {"SystemComment", kAlways, SetSystemComment},
    {"NewWCKey", kAlways, CorrectWcKey},
    {"DerivedExitCode", kAlways,
     [](Edit& edit, Text value) {
       return Assign(ParseCount(value, 0, UINT16_MAX), edit.spec.derived_status);
     }},
    {"MailUser", kAlways, SpecText<&JobSpec::mail_user>},
    {"TimeLimit", kAlways, TimeLimit},
    {"EndTime", kAlways, EndTime},
    {"Nice", kAlways, Nice},
    {"Priority", kAlways, Priority},
    {"ArrayTaskThrottle", kAlways, Throttle},
    {"Requeue", kAlways,
     [](Edit& edit, Text value) { return Assign(ParseYesNo(value), edit.spec.requeue); }},
    {"Extra", kAlways, SpecText<&JobSpec::extra>},
    {"MailType", kAlways, SetMailType},
    {"SiteFactor", kAlways, SetSiteFactor},
    {"TimeMin", kWhilePending,
     [](Edit& edit, Text value) { return Assign(ParseTimeLimit(value), edit.request.least_time); }},
    {"NumCPUs", kWhilePending, SetCpus},
    {"TresPerNode", kWhilePending, SetTresPerNode},
    {"TresPerTask", kWhilePending,
     [](Edit& edit, Text value) { return SetTresPerTask(value, edit.request); }},
    {"CoresPerSocket", kWhilePending, RequestCount<&Request::cores_per_socket>},
    {"SocketsPerNode", kWhilePending, RequestCount<&Request::sockets_per_node>},
    {"ThreadsPerCore", kWhilePending, RequestCount<&Request::threads_per_core>},
    {"Switches", kWhilePending, SetSwitchCount},
    {"Reboot", kWhilePending, SetReboot},
    {"ResetAccrueTime", kWhilePending,
     [](Edit& edit, Text /*value*/) {
       if (edit.job.accrue_time != kNoTime) edit.job.accrue_time = edit.now;
       return absl::OkStatus();
     }},
    {"Wait-for-switch", kWhilePending,
     [](Edit& edit, Text value) { return SetSwitchWait(edit, absl::StrCat("0:", value)); }},
    {"Account", kWhilePending, SpecText<&JobSpec::account>},
    {"QOS", kWhilePending, SpecText<&JobSpec::qos>},
    {"WCKey", kWhilePending, SpecText<&JobSpec::wckey>},
    {"WorkDir", kByOwnerWhilePending, SpecText<&JobSpec::work_dir>},
    {"StdIn", kByOwnerWhilePending, SpecText<&JobSpec::input>},
    {"StdOut", kByOwnerWhilePending, SpecText<&JobSpec::output>},
    {"StdErr", kByOwnerWhilePending, SpecText<&JobSpec::error>},
    {kDependencyKey, kWhilePending, SetDependencies},
    {"StartTime", kWhilePending, Begin},
    {"EligibleTime", kWhilePending, Begin},
    {"Deadline", kWhilePending,
     [](Edit& edit, Text value) { return Assign(ReadTime(edit, value), edit.spec.deadline); }},
    {"ReservationName", kWhilePending, RequestText<&Request::reservation>},
    {"Reservation", kWhilePending, RequestText<&Request::reservation>},
    {"OverSubscribe", kWhilePending,
     [](Edit& edit, Text value) { return Assign(ParseYesNo(value), edit.request.shares_cores); }},
    {"Partition", kWhilePending, Partitions},
    {"NumNodes", kAlways, SetNodeCount},
    {"NodeList", kAlways, SetNodeList},
    {"NumTasks", kWhilePending, RequestCount<&Request::tasks>},
    {"TasksPerNode", kWhilePending, RequestCount<&Request::tasks_per_node>},
    {"CPUsPerTask", kWhilePending, RequestCount<&Request::cpus_per_task>},
    {"MinCPUsNode", kWhilePending, RequestCount<&Request::min_cpus_per_node>},
    {"MinMemoryNode", kWhilePending, Memory<MemoryBasis::kPerNode>},
    {"MinMemoryCPU", kWhilePending, Memory<MemoryBasis::kPerCpu>},
    {"MinTmpDiskNode", kWhilePending,
     [](Edit& edit, Text value) { return Assign(ParseSize(value), edit.request.tmp_disk); }},
    {"Contiguous", kWhilePending,
     [](Edit& edit, Text value) { return Assign(ParseYesNo(value), edit.request.contiguous); }},
    {"Features", kWhilePending, RequestText<&Request::constraint>},
    {"Prefer", kWhilePending, RequestText<&Request::prefer>},
    {"Gres", kWhilePending, RequestText<&Request::gres>},
    // Slurm has no keys for these, but `weft why` may advise changing them.
    {"GPUs", kWhilePending, RequestText<&Request::gpus>},
    {"GPUsPerNode", kWhilePending, RequestText<&Request::gpus_per_node>},
    {"GPUsPerSocket", kWhilePending, RequestText<&Request::gpus_per_socket>},
    {"GPUsPerTask", kWhilePending, RequestText<&Request::gpus_per_task>},
    {"CPUsPerGPU", kWhilePending, RequestCount<&Request::cpus_per_gpu>},
    {"MinMemoryGPU", kWhilePending, Memory<MemoryBasis::kPerGpu>},
    {"TasksPerSocket", kWhilePending, RequestCount<&Request::tasks_per_socket>},
    {"Exclusive", kWhilePending,
     [](Edit& edit, Text value) { return Assign(ParseYesNo(value), edit.request.exclusive); }},
    {"Licenses", kAlways, SetLicenses},
    {"ReqNodeList", kWhilePending, RequestText<&Request::required_nodes>},
    {"ExcNodeList", kWhilePending, RequestText<&Request::excluded_nodes>},
});

absl::Status Apply(Edit& edit, const Setting& setting) {
  const auto* key = std::ranges::find_if(kKeys, [&setting](const Key& each) {
    return absl::EqualsIgnoreCase(each.name, setting.key);
  });
  if (key == kKeys.end()) {
    std::vector<std::string> names;
    names.reserve(kKeys.size());
    for (const Key& each : kKeys) names.emplace_back(each.name);
    return Invalid("Update of this parameter is not supported: ", Printable(setting.key),
                   DidYouMean(setting.key, names));
  }
  if (key->when == kByOwnerWhilePending)
    WEFT_RETURN_IF_ERROR(RequireOwnerOrAdmin(edit.caller, edit.job));
  if (key->when != kAlways && edit.job.state != JobState::kPending) {
    return Refused("Job is no longer pending execution: ", key->name, " cannot change");
  }
  const absl::Status status = key->set(edit, setting.value);
  return absl::IsInvalidArgument(status)
             ? WithContext(absl::StrCat("Invalid ", key->name, " value"), status)
             : status;
}

// Applies the settings that only job_submit.lua has the right to, and records all its changes.
absl::Status ApplyScriptChoices(Edit& edit) {
  constexpr size_t kMostChangesKept = 128;
  if (edit.update.script_changes.empty()) return absl::OkStatus();
  const Caller site{.is_admin = true};
  Edit privileged{site, edit.settings, edit.now, edit.job, edit.spec, edit.request, edit.update};
  for (const Setting& setting : edit.update.privileged_settings)
    WEFT_RETURN_IF_ERROR(Apply(privileged, setting));
  edit.job = std::move(privileged.job);
  edit.spec = std::move(privileged.spec);
  std::vector<std::string>& changes = edit.spec.script_changes;
  for (const std::string& change : edit.update.script_changes)
    changes.push_back(change + ", in an update");
  if (changes.size() > kMostChangesKept)
    changes.erase(changes.begin(), changes.end() - kMostChangesKept);
  return absl::OkStatus();
}

// A new job may be accepted beyond a limit, and then waits. But an update must not push a job that
// could run beyond one.
absl::Status CheckRaisedLimit(const JobClass& before, const JobClass& after, const Edit& edit) {
  const auto& was = before.Best().obstacle;
  if (const auto& is = after.Best().obstacle; is && (!was || was->reason != is->reason))
    return Invalid(is->Message());
  if (TooLateTime(edit.job) > std::max(edit.job.begin_time, edit.now)) return absl::OkStatus();
  return Invalid("Requested time limit is invalid (missing or exceeds some limit): a job of ",
                 FormatClock(edit.job.time_limit), " cannot end by its deadline");
}

// A job that moves to another account, QOS or partition must fit the limits there.
absl::Status Readmit(State& state, const Job& job, int64_t count, Edit& edit) {
  const std::shared_ptr<const JobClass> before =
      state.live().ClassOf(*state.live().jobs.Find(job.id.value()));
  WEFT_ASSIGN_OR_RETURN(const auto after, AdmitJob(state, edit.caller, edit.request, edit.spec,
                                                   edit.job, edit.update.refused));
  if (edit.raises_own_limit) WEFT_RETURN_IF_ERROR(CheckRaisedLimit(*before, *after, edit));
  // The new warnings are dropped, since the job's reason says the same.
  std::vector<std::string> warnings = std::move(edit.spec.warnings);
  edit.spec = *edit.job.spec;
  edit.spec.warnings = std::move(warnings);
  // Age that was gained outside an accrue limit cannot be brought in under it.
  if (!after->AccrueLimits().empty() && after->AccrueLimits() != before->AccrueLimits())
    edit.job.accrue_time = kNoTime;
  if (after->counters == before->counters) return absl::OkStatus();
  return state.CheckWithout(*before, count,
                            [&] { return CheckSubmitLimits(state, edit.caller, *after, count); });
}

}  // namespace

absl::StatusOr<JobUpdate> PrepareUpdate(const Snapshot& snapshot, HistoryReader history,
                                        std::vector<Setting> settings, size_t records) {
  constexpr size_t kMostSettings = 256;
  constexpr size_t kFewTerms = 16;
  constexpr size_t kMostTerms = 2'000'000;
  if (settings.size() > kMostSettings)
    return Invalid("Invalid request: it has ", settings.size(), " settings, and the limit is ",
                   kMostSettings);
  JobUpdate update{std::move(settings)};
  for (const auto& [key, value] : update.settings) {
    if (value.size() > kMaxListBytes)
      return Invalid("Pathname of a file, directory or other parameter too long: ", Quoted(key),
                     " has ", value.size(), " bytes, and the limit is ", kMaxListBytes);
  }
  const auto last = std::ranges::find_if(
      update.settings.rbegin(), update.settings.rend(),
      [](const Setting& each) { return absl::EqualsIgnoreCase(each.key, kDependencyKey); });
  if (last == update.settings.rend()) return update;
  const absl::StatusOr<Dependencies> parsed = ParseDependencies(last->value);
  if (!parsed.ok()) {
    update.dependency = parsed.status();  // It is reported for each job, as other bad values are.
    return update;
  }
  WEFT_ASSIGN_OR_RETURN(DependencyTargets targets,
                        DependencyTargets::LookUp(snapshot, history, *parsed));
  if (const size_t terms = targets.dependencies().terms.size();
      terms > kFewTerms && terms * records > kMostTerms)
    return Invalid("Job dependency problem: each of ", records, " jobs would have ", terms,
                   " terms, and the limit is ", kMostTerms, " together");
  targets.FollowChains(snapshot);
  update.dependency = std::move(targets);
  return update;
}

bool IsAmendment(const JobControl& control) {
  const bool amends = control.action == JobAction::kAmend;
  return (amends || control.action == JobAction::kUpdate) && control.step.empty() &&
         !control.settings.empty() &&
         std::ranges::all_of(control.settings, [amends](const Setting& each) {
           return absl::EqualsIgnoreCase(each.key, kAdminCommentKey) ||
                  (amends && std::ranges::any_of(kAmendableKeys, [&each](Text key) {
                     return absl::EqualsIgnoreCase(each.key, key);
                   }));
         });
}

absl::Status AmendEndedJob(State& state, const Caller& caller, Job job, JobUpdate& update) {
  if (!HasSayOver(caller, job)) return RequireOwnerOrAdmin(caller, job);
  Edit edit{caller, state.cluster().settings, state.now(), job, *job.spec, *job.request, update};
  for (const Setting& setting : update.settings) WEFT_RETURN_IF_ERROR(Apply(edit, setting));
  WEFT_RETURN_IF_ERROR(CheckSpec(edit.spec));
  job.spec = std::make_shared<JobSpec>(std::move(edit.spec));
  state.jobs().Amend(std::move(job));
  return absl::OkStatus();
}

absl::Status UpdateJob(State& state, const Caller& caller, const Job& job, const IndexSet& tasks,
                       JobUpdate& update) {
  Edit edit{caller, state.cluster().settings, state.now(), job, *job.spec, *job.request, update};
  for (const Setting& setting : update.settings) WEFT_RETURN_IF_ERROR(Apply(edit, setting));
  WEFT_RETURN_IF_ERROR(ApplyScriptChoices(edit));
  if (edit.job.array_throttle != job.array_throttle && (!tasks.empty())) {
    return Invalid("Invalid ArrayTaskThrottle value: it applies to a whole array");
  }
  WEFT_RETURN_IF_ERROR(CheckSpec(edit.spec));
  if (edit.request.partitions != job.request->partitions && !IsOperator(caller))
    edit.request.time_limit_by_admin = false;
  if (edit.request.least_time > edit.job.time_limit && job.state == JobState::kPending &&
      edit.request.least_time != job.request->least_time)
    return Invalid("Invalid time_min specification: TimeMin would be ",
                   FormatClock(edit.request.least_time), ", which is above the time limit of ",
                   FormatClock(edit.job.time_limit));
  if (job.state == JobState::kPending &&
      (edit.request != *job.request || edit.spec.account != job.spec->account ||
       edit.spec.qos != job.spec->qos)) {
    WEFT_RETURN_IF_ERROR(
        Readmit(state, job, std::max((tasks.empty() ? job.array_tasks : tasks).size(), 1U), edit));
    // The nodes that it had may not suit it any more.
    if (job.WaitsToResume())
      EditRecovery(edit.job, [](Recovery& recovery) { recovery.last_allocation = nullptr; });
  } else if (edit.request != *job.request) {
    edit.job.request = std::make_shared<ResourceRequest>(std::move(edit.request));
  }
  edit.job.spec = job.spec;
  if (edit.spec != *job.spec) edit.job.spec = std::make_shared<JobSpec>(std::move(edit.spec));
  if (update.dependency) {
    DependencyTargets& targets = **update.dependency;
    WEFT_RETURN_IF_ERROR(CheckCounterparts(edit.job));
    WEFT_RETURN_IF_ERROR(targets.CatchUp(state.live(), state.jobs().recent_endings()));
    if (targets.WaitsFor(job, tasks))
      return Invalid("Circular job dependency: job ", job.Label(), " would wait for itself");
  }

  const Job updated = state.jobs().Detach(std::move(edit.job), tasks);
  state.jobs().Put(updated);
  if (!edit.departing.empty()) DepartNodes(state, updated, edit.departing);
  if (update.dependency) JudgeNew(state, updated.id, **update.dependency);
  if (updated.spec->name != job.spec->name) {
    FreeSingletons(state, *job.spec);
    FreeSingletons(state, *updated.spec);
  }
  return absl::OkStatus();
}

}  // namespace weft
