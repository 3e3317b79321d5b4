#include "core/jobs/admission.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "base/signal_names.h"
#include "base/text.h"
#include "core/attempts/lifecycle.h"
#include "core/jobs/dependents.h"
#include "core/jobs/mail.h"
#include "core/jobs/retry.h"
#include "core/jobs/unallocated_jobs.h"
#include "policy/access.h"
#include "policy/accounts.h"
#include "sched/forecast/alternatives.h"
#include "sched/placement/joint_placement.h"
#include "state/timing.h"

namespace weft {
namespace {

// The last job id leaves room for the ids that the tasks of queued arrays will need.
constexpr uint32_t kLastSubmissionId = 0xF0000000;

absl::Status CheckSize(Text what, size_t size, size_t limit) {
  if (size <= limit) return absl::OkStatus();
  return Invalid("Pathname of a file, directory or other parameter too long: ", what, " has ", size,
                 " bytes, and the limit is ", limit);
}

absl::Status CheckTexts(std::initializer_list<std::pair<Text, Text>> texts, size_t limit) {
  for (const auto& [what, text] : texts) {
    WEFT_RETURN_IF_ERROR(CheckSize(what, text.size(), limit));
    if (absl::StrContains(text, '\0'))
      return Invalid("Invalid request: ", what, " holds a NUL character");
  }
  return absl::OkStatus();
}

// Counts the strings as a process would hold them, each with its terminator.
size_t TotalSize(const std::vector<std::string>& texts) {
  size_t total = 0;
  for (const std::string& text : texts) total += text.size() + 1;
  return total;
}

absl::Status CheckRequestTexts(const ResourceRequest& request) {
  WEFT_RETURN_IF_ERROR(
      CheckSize("the list of partitions", TotalSize(request.partitions), kMaxTextBytes));
  WEFT_RETURN_IF_ERROR(
      CheckTexts({{"--nodelist", request.required_nodes}, {"--exclude", request.excluded_nodes}},
                 kMaxListBytes));
  return CheckTexts({{"--gres", request.gres},
                     {"--gpus", request.gpus},
                     {"--gpus-per-node", request.gpus_per_node},
                     {"--gpus-per-socket", request.gpus_per_socket},
                     {"--gpus-per-task", request.gpus_per_task},
                     {"--tres-per-task", request.tres_per_task},
                     {"--licenses", request.licenses},
                     {"--constraint", request.constraint},
                     {"--reservation", request.reservation},
                     {"--prefer", request.prefer},
                     {"--batch", request.batch_features},
                     {"--nodes", request.node_counts}},
                    kMaxTextBytes);
}

// `before` is the request of a job that is being updated, and null for a new job.
absl::Status ChoosePartitions(const Cluster& cluster, const Caller& caller,
                              const ResourceRequest* before, std::vector<std::string>& names) {
  const bool check_all = cluster.settings.enforce_limits == Enforcement::kAll;
  if (names.empty() && cluster.DefaultPartition() != nullptr)
    names = {cluster.DefaultPartition()->name};
  std::vector<std::string> open;
  absl::Status refusal;
  for (const std::string& name : names) {
    const Partition* partition = cluster.FindPartition(name);
    if (partition == nullptr) {
      return Invalid("Invalid partition name specified: there is no partition ", Quoted(name),
                     cluster.SuggestPartition(name));
    }
    const bool enters = before == nullptr || std::ranges::count(before->partitions, name) == 0;
    if (enters) partition = &FollowAlternates(cluster, *partition);
    absl::Status access = CheckPartitionAccess(caller, *partition);
    // An operator may move a job from any host.
    if (enters && (before == nullptr || !IsOperator(caller)))
      access.Update(CheckSubmitHost(caller, *partition));
    refusal.Update(access);
    if (access.ok() && std::ranges::count(open, partition->name) == 0)
      open.push_back(partition->name);
  }
  if (open.empty() || check_all) WEFT_RETURN_IF_ERROR(refusal);
  names = std::move(open);
  return absl::OkStatus();
}

void ChooseAccount(const AccountTree& tree, const Caller& caller, const std::string& partition,
                   JobSpec& spec) {
  const std::string& user = spec.owner.user;
  if (spec.account.empty()) spec.account = DefaultAccount(tree, user, caller);
  if (const std::string lower = absl::AsciiStrToLower(spec.account);
      tree.FindAccount(lower) != kNoHolder)
    spec.account = lower;
  if (spec.qos.empty()) spec.qos = DefaultQos(tree, tree.FindMember(user, spec.account, partition));
  if (const std::string lower = absl::AsciiStrToLower(spec.qos); tree.FindQos(lower) != kNoHolder)
    spec.qos = lower;
  if (const UserRecord* record = tree.FindUser(user); record != nullptr && spec.wckey.empty())
    spec.wckey = record->default_wckey;
}

// Checks a list of several QOS, and puts those of higher priority first.
absl::Status OrderQosList(const AccountTree& tree, JobSpec& spec) {
  constexpr size_t kMostQos = 8;
  if (!absl::StrContains(spec.qos, ',')) return absl::OkStatus();
  std::vector<std::string> names;
  for (std::string& name : SplitList(absl::AsciiStrToLower(spec.qos))) {
    if (tree.FindQos(name) == kNoHolder)
      return Invalid("Invalid qos specification: there is no QOS ", Quoted(name));
    if (std::ranges::count(names, name) == 0) names.push_back(std::move(name));
  }
  if (names.size() > kMostQos)
    return Invalid("Invalid qos specification: it names ", names.size(), ", and the limit is ",
                   kMostQos);
  std::ranges::stable_sort(names, std::greater(), [&tree](const std::string& name) {
    return tree.qos[tree.FindQos(name)].priority;
  });
  spec.qos = absl::StrJoin(names, ",");
  return absl::OkStatus();
}

// This is checked at submission, since the owner's groups are not stored with the job.
absl::Status CheckGroups(const Snapshot& live, const Caller& caller, const JobClass& job_class) {
  const AssociationKey& submitter = job_class.key.submitter;
  if (caller.owner.uid != submitter.uid) return absl::OkStatus();
  for (const PartitionChoice& choice : job_class.choices) {
    const HolderIndex own = choice.effective->association;
    if (own != kNoHolder && live.cluster().settings.enforce.associations)
      WEFT_RETURN_IF_ERROR(CheckStillMember(live.accounts->associations[own], caller));
  }
  for (const std::string& name : SplitList(job_class.request->reservation)) {
    const Reservation* reservation = FindReservation(*live.reservations, name);
    if (reservation != nullptr && !GroupsAdmit(*reservation, caller))
      return Invalid("Access denied to requested reservation: ", name, " is not for the groups of ",
                     submitter.user);
  }
  return absl::OkStatus();
}

// A job that names several reservations could run in the others, so a wrong name would go
// unnoticed.
absl::Status CheckReservationList(const Reservations& all, Text list) {
  constexpr size_t kMostReservations = 8;
  const std::vector<std::string> names = SplitList(list);
  if (names.size() > kMostReservations)
    return Invalid("Requested reservation is invalid: the job names ", names.size(),
                   ", and the limit is ", kMostReservations);
  for (const std::string& name : names) {
    if (names.size() > 1 && FindReservation(all, name) == nullptr)
      return Invalid("Requested reservation is invalid: there is no reservation ", Quoted(name));
  }
  return absl::OkStatus();
}

// The partitions that the listed reservations were made in.
std::vector<std::string> PartitionsOfReservations(const Reservations& all, Text list) {
  std::vector<std::string> partitions;
  for (const std::string& name : SplitList(list)) {
    const Reservation* each = FindReservation(all, name);
    if (each != nullptr && !each->partition.empty() &&
        std::ranges::count(partitions, each->partition) == 0)
      partitions.push_back(each->partition);
  }
  return partitions;
}

// The obstacle for which the job is refused, or null if it may wait in the queue.
const Obstacle* RefusingObstacle(const Settings& settings, const JobClass& job_class) {
  using enum Obstacle::Kind;
  const Obstacle* mildest = job_class.Best().obstacle.get();
  if (mildest && (mildest->kind == kImpossible ||
                  (mildest->kind == kPolicy && job_class.Best().effective->deny_on_limit) ||
                  (mildest->kind == kLimit && settings.enforce_limits != Enforcement::kNo))) {
    return mildest;
  }
  for (const PartitionChoice& choice : job_class.choices) {
    if (settings.enforce_limits == Enforcement::kAll && choice.obstacle &&
        choice.obstacle->kind == kLimit) {
      return choice.obstacle.get();
    }
  }
  return nullptr;
}

// Fails if the job could run in none of its partitions, and is too large for at least one.
absl::Status CheckPartitionSizes(const Job& job, const JobClass& job_class,
                                 std::optional<RefusedJob>& refused) {
  const Obstacle* oversized = nullptr;
  for (const PartitionChoice& choice : job_class.choices) {
    const Obstacle* obstacle = choice.obstacle.get();
    if (obstacle != nullptr && obstacle->is_oversized) {
      oversized = obstacle;
    } else if (obstacle == nullptr || obstacle->kind != Obstacle::Kind::kImpossible) {
      return absl::OkStatus();
    }
  }
  if (oversized == nullptr) return absl::OkStatus();
  refused = RefusedJob{job, *oversized};
  refused->obstacle.phrase = "Requested node configuration is not available";
  return Invalid(refused->obstacle.Message());
}

// As in "0-9", "0-9%2", "[0-9]%2" or "[0-9%2]".
absl::Status ReadArray(const Settings& settings, Text typed, Job& job, JobSpec& spec) {
  std::string text(typed);
  if (const size_t close = text.find(']'); text.starts_with('[') && close != std::string::npos &&
                                           (close + 1 == text.size() || text[close + 1] == '%'))
    text.erase(close, 1).erase(0, 1);
  const size_t percent = text.find('%');
  WEFT_ASSIGN_OR_RETURN(job.array_tasks, IndexSet::Parse(Text(text).substr(0, percent)));
  if (percent != std::string::npos) {
    WEFT_ASSIGN_OR_RETURN(job.array_throttle, ParseCount(Text(text).substr(percent + 1)));
  }
  const IndexSet& tasks = job.array_tasks;
  if (tasks.empty()) return Invalid(Quoted(text), " names no task");
  if (tasks.back() >= settings.max_array_size) {
    return Invalid("index ", tasks.back(), " is not below MaxArraySize, which is ",
                   settings.max_array_size);
  }
  job.array_id = job.id;
  spec.array = {tasks.size(), tasks.front(), tasks.back(), tasks.step()};
  return absl::OkStatus();
}

// As in Slurm, a priority that the caller may not set does not cost them the job.
absl::Status CheckPrivileges(const Caller& caller, Submission& submission) {
  if (submission.nice < 0)
    WEFT_RETURN_IF_ERROR(RequireOperator(caller, "give a negative nice value"));
  if (!IsOperator(caller) && std::exchange(submission.priority, 0) > 0)
    submission.spec.warnings.emplace_back(
        "--priority has no effect: only an administrator or an operator may set a priority");
  return absl::OkStatus();
}

absl::Status CheckRoom(const State& state) {
  const uint32_t limit = state.cluster().settings.max_job_count;
  if (state.jobs().size() >= limit) {
    return absl::ResourceExhaustedError(
        absl::StrCat("Resource temporarily unavailable: the queue holds ", state.jobs().size(),
                     " jobs, and MaxJobCount is ", limit));
  }
  if (state.jobs().next_id() > kLastSubmissionId)
    return Refused("Invalid job id specified: the job ids are used up");
  return absl::OkStatus();
}

void WarnOfHiddenFolder(const ScratchRules& scratch, JobSpec& spec) {
  if (!scratch.mount.empty() && (spec.work_dir + "/").starts_with(scratch.mount + "/"))
    spec.warnings.push_back(
        absl::StrCat("the job will have an empty ", scratch.mount,
                     " of its own, which hides its working directory and is removed when it ends"));
}

absl::StatusOr<DependencyTargets> ReadDependency(const Snapshot& snapshot, HistoryReader history,
                                                 Text text) {
  WEFT_RETURN_IF_ERROR(CheckTexts({{"--dependency", text}}, kMaxListBytes));
  WEFT_ASSIGN_OR_RETURN(const Dependencies dependencies,
                        WithContext("Job dependency problem", ParseDependencies(text)));
  return DependencyTargets::LookUp(snapshot, history, dependencies);
}

absl::Status CheckComponent(const Submission& submission) {
  if (!submission.array.empty())
    return Invalid("Invalid job array specification: a heterogeneous job cannot be an array");
  if (submission.spec.retry_memory != Retry() || submission.spec.retry_time != Retry())
    return Invalid("Invalid request: a heterogeneous job cannot have --retry-mem or --retry-time");
  if (submission.request.auto_resume || submission.spec.takes_nothing)
    return Invalid(
        "Invalid request: a heterogeneous job cannot have --auto-resume or --no-allocate");
  return absl::OkStatus();
}

// Checks what concerns all components together.
absl::Status CheckTogether(State& state, const Caller& caller, const std::vector<Job>& components) {
  std::vector<std::shared_ptr<const JobClass>> classes;
  std::vector<std::vector<const Shape*>> shapes;
  for (const Job& component : components) {
    const JobClass& own = *classes.emplace_back(state.ClassOf(component));
    const int64_t alike = std::ranges::count(classes, own.counters, &JobClass::counters);
    WEFT_RETURN_IF_ERROR(CheckSubmitLimits(state, caller, own, alike));
    if (!own.Best().obstacle) shapes.push_back(own.OpenShapes());
  }
  if (shapes.empty() || FitTogether(state.live().layout, shapes)) return absl::OkStatus();
  return Invalid("Requested node configuration is not available: each of the job's ",
                 components.size(),
                 " components fits by itself, but they do not fit on the cluster together");
}

// The submission's one record, or one for each of its components.
absl::StatusOr<std::vector<Job>> MakeJobs(State& state, const Caller& caller,
                                          PreparedSubmission& prepared) {
  const JobId first(state.jobs().next_id());
  std::vector<Job> jobs;
  if (prepared.components.empty()) {
    WEFT_ASSIGN_OR_RETURN(jobs.emplace_back(), MakeJob(state, caller, prepared, first));
    return jobs;
  }
  HetPlace het{.leader = first, .size = static_cast<uint32_t>(prepared.components.size() + 1)};
  for (; het.offset < het.size; ++het.offset) {
    PreparedSubmission& own = het.offset == 0 ? prepared : *prepared.components[het.offset - 1];
    WEFT_RETURN_IF_ERROR(CheckComponent(own.submission));
    if (het.offset > 0) {
      // The components run, are requeued and lose their client together.
      const JobSpec& leader = *jobs.front().spec;
      JobSpec& spec = own.submission.spec;
      spec.interactive = leader.interactive;
      spec.requeue = leader.requeue;
      spec.attended = false;
    }
    absl::StatusOr<Job> job = MakeJob(state, caller, own, het.IdOf(het.offset), het);
    if (!job.ok()) {
      prepared.refused.reset();
      return absl::Status(job.status().code(),
                          absl::StrCat(job.status().message(), " (component ", het.offset, ")"));
    }
    jobs.push_back(*std::move(job));
  }
  WEFT_RETURN_IF_ERROR(CheckTogether(state, caller, jobs));
  return jobs;
}

}  // namespace

absl::Status CheckReboot(const Settings& settings, const Caller& caller) {
  WEFT_RETURN_IF_ERROR(RequireAdmin(caller, "reboot a job's nodes"));
  return settings.hooks.reboot.programs.empty() ? Refused(
                                                      "Requested operation not supported on this "
                                                      "system: slurm.conf has no RebootProgram")
                                                : absl::OkStatus();
}

absl::Status CheckPayload(const Payload& payload) {
  WEFT_RETURN_IF_ERROR(CheckSize("the script", payload.script.size(), kMaxScriptBytes));
  const Environment& environment = payload.environment;
  WEFT_RETURN_IF_ERROR(
      CheckSize("--propagate", TotalSize(environment.propagated_limits), kMaxTextBytes));
  if (environment.limits.size() > kLimitNames.size())
    return Invalid("Invalid request: too many ulimits");
  for (const ResourceLimit& limit : environment.limits)
    WEFT_RETURN_IF_ERROR(ParseLimitNames(limit.name).status());
  return CheckSize("the environment", TotalSize(environment.variables), kMaxEnvironmentBytes);
}

absl::StatusOr<Job> MakeJob(State& state, const Caller& caller, PreparedSubmission& prepared,
                            JobId id, HetPlace het) {
  Submission& submission = prepared.submission;
  JobSpec& spec = submission.spec;
  spec.admin_comment = prepared.admin_comment;
  WEFT_RETURN_IF_ERROR(CheckRoom(state));
  WEFT_RETURN_IF_ERROR(CheckSpec(spec));
  WEFT_RETURN_IF_ERROR(CheckTexts({{"--array", submission.array}}, kMaxListBytes));
  WEFT_RETURN_IF_ERROR(CheckPrivileges(caller, submission));
  if (spec.reboots_nodes) WEFT_RETURN_IF_ERROR(CheckReboot(state.cluster().settings, caller));
  if (spec.takes_nothing)
    WEFT_RETURN_IF_ERROR(PrepareUnallocated(state.live(), caller, submission));
  if (spec.container) {
    WEFT_RETURN_IF_ERROR(
        CheckContainer(*spec.container, state.cluster().settings.node_rules.container_runtime));
    // Such an agent would run the script outside the container.
    for (const auto& [agent, link] : state.nodes().links()) {
      if (link->protocol < kProtocol)
        return Refused(
            "Requested operation not supported on this system: containers need every agent to be "
            "upgraded");
    }
  }
  Job job;
  job.id = id;
  spec.het = het;
  spec.owner = caller.owner;
  spec.array = {};
  spec.retries = 0;
  if (!spec.requested_qos.empty()) spec.qos = std::exchange(spec.requested_qos, {});
  spec.notice.clear();
  spec.script_changes = prepared.script.changes;
  spec.imported = false;
  spec.site_factor = 0;
  spec.system_comment.clear();
  spec.default_cpu_binding.clear();
  spec.derived_status.reset();
  if (!prepared.is_cron_entry) spec.cron.clear();
  if (spec.retry_memory != Retry() || spec.retry_time != Retry()) spec.requeue = true;
  WarnOfHiddenFolder(state.cluster().settings.node_rules.scratch, spec);

  spec.attended &= spec.interactive;
  if (spec.interactive && !submission.array.empty())
    return Invalid("Invalid job array specification: an interactive job cannot be an array");
  submission.request.time_limit_by_admin = false;
  // `weft rerun` sends an earlier job's request.
  if (std::exchange(submission.request.reservation_is_magnetic, false))
    submission.request.reservation.clear();
  if (!spec.requested_reservations.empty())
    submission.request.reservation = std::exchange(spec.requested_reservations, {});

  if (!submission.array.empty()) {
    WEFT_RETURN_IF_ERROR(
        WithContext("Invalid job array specification",
                    ReadArray(state.cluster().settings, submission.array, job, spec)));
  }
  WEFT_RETURN_IF_ERROR(prepared.targets.status());
  job.dependencies = prepared.targets->dependencies();
  WEFT_RETURN_IF_ERROR(CheckCounterparts(job));
  job.nice = prepared.script.nice.value_or(submission.nice);
  job.fixed_priority = prepared.script.priority.value_or(submission.priority);
  WEFT_ASSIGN_OR_RETURN(const std::shared_ptr<const JobClass> job_class,
                        AdmitJob(state, caller, std::move(submission.request), std::move(spec), job,
                                 prepared.refused));
  if (state.cluster().settings.interface().refuses_oversized_jobs && !submission.hold)
    WEFT_RETURN_IF_ERROR(CheckPartitionSizes(job, *job_class, prepared.refused));
  WEFT_RETURN_IF_ERROR(
      CheckSubmitLimits(state, caller, *job_class, std::max(job.array_tasks.size(), 1U)));
  if (const Shape* shape = job_class->Best().shape) job.time_limit = shape->demand.time_limit;
  job.hold = submission.hold ? Hold::kByUser : Hold::kNone;
  job.submit_time = state.now();
  job.begin_time = std::clamp(submission.begin_time, state.now(), state.now() + kUnlimited);
  if (TooLateTime(job) <= job.begin_time) {
    return Invalid("Requested time limit is invalid (missing or exceeds some limit): a job of ",
                   FormatClock(job.time_limit), " cannot end by its deadline");
  }
  WEFT_RETURN_IF_ERROR(prepared.targets->CatchUp(state.live(), state.jobs().recent_endings()));
  return job;
}

absl::Status CheckSpec(const JobSpec& spec) {
  WEFT_RETURN_IF_ERROR(CheckTexts({{"the job's name", spec.name},
                                   {"--account", spec.account},
                                   {"--qos", spec.qos},
                                   {"--wckey", spec.wckey},
                                   {"--comment", spec.comment},
                                   {"--extra", spec.extra},
                                   {"the schedule", spec.cron},
                                   {"the command line", spec.submit_line},
                                   {"AdminComment", spec.admin_comment},
                                   {"SystemComment", spec.system_comment},
                                   {"the script's path", spec.command},
                                   {"the working directory", spec.work_dir},
                                   {"the submission directory", spec.submit_dir},
                                   {"the submission host", spec.submit_host},
                                   {"--input", spec.input},
                                   {"--output", spec.output},
                                   {"--error", spec.error},
                                   {"--mail-user", spec.mail_user},
                                   {"--mail-type", spec.mail_type},
                                   {"--gpu-bind", spec.gpu_binding},
                                   {"--mem-bind", spec.memory_binding},
                                   {"--stall-file", spec.stall_file}},
                                  kMaxTextBytes));
  WEFT_RETURN_IF_ERROR(CheckRetries(spec));
  if (spec.stall_timeout < Duration() || spec.stall_timeout > kUnlimited)
    return Invalid("Invalid --stall-timeout specification: it is out of range");
  WEFT_RETURN_IF_ERROR(
      CheckSize("the script's arguments", TotalSize(spec.arguments), kMaxListBytes));
  WEFT_RETURN_IF_ERROR(CheckSize("the warnings", TotalSize(spec.warnings), kMaxListBytes));
  if (!absl::StartsWith(spec.work_dir, "/")) {
    return Invalid("Invalid request: the working directory ", Quoted(spec.work_dir),
                   " is not an absolute path");
  }
  if (!IsMailAddress(spec.mail_user)) {
    return Invalid("Invalid --mail-user specification: ", Quoted(spec.mail_user),
                   " is not an address");
  }
  const WarningSignal& signal = spec.warning_signal;
  if (signal.number < 0 || signal.number > kLastSignal || signal.lead < Duration() ||
      signal.lead > kUnlimited) {
    return Invalid("Invalid --signal specification");
  }
  if (spec.deadline < kNoTime || spec.deadline > kNever)
    return Invalid("Invalid --deadline specification");
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const JobClass>> AdmitJob(State& state, const Caller& caller,
                                                         ResourceRequest request, JobSpec spec,
                                                         Job& job,
                                                         std::optional<RefusedJob>& refused) {
  const Snapshot& live = state.live();
  WEFT_RETURN_IF_ERROR(CheckRequestTexts(request));
  if (!job.request || job.request->reservation != request.reservation)
    WEFT_RETURN_IF_ERROR(CheckReservationList(*live.reservations, request.reservation));
  if (request.partitions.empty())
    request.partitions = PartitionsOfReservations(*live.reservations, request.reservation);
  request.exclusive |= spec.reboots_nodes;
  const WarningSignal& signal = spec.warning_signal;
  request.vacate_time = signal.on_preemption ? std::optional(signal.lead) : std::nullopt;
  WEFT_RETURN_IF_ERROR(
      ChoosePartitions(state.cluster(), caller, job.request.get(), request.partitions));
  WEFT_RETURN_IF_ERROR(OrderQosList(*live.accounts, spec));
  if (request.exclusive_user) state.TrackUsersEverywhere();
  ChooseAccount(*live.accounts, caller,
                request.partitions.empty() ? "" : request.partitions.front(), spec);

  const auto admitted = std::make_shared<JobSpec>(std::move(spec));
  job.spec = admitted;
  job.request = std::make_shared<ResourceRequest>(std::move(request));
  auto job_class = state.ClassOf(job);
  job.request = job_class->request;
  SetAccountingIds(*live.accounts, *job_class->Best().effective, *admitted);
  if (const Obstacle* obstacle = RefusingObstacle(state.cluster().settings, *job_class)) {
    refused = RefusedJob{job, *obstacle};
    return Invalid(obstacle->Message());
  }
  if (const auto& obstacle = job_class->Best().obstacle) {
    admitted->warnings.push_back(
        absl::StrCat("the job will wait (", obstacle->reason, "). ", obstacle->Message()));
  }
  WEFT_RETURN_IF_ERROR(CheckGroups(live, caller, *job_class));
  admitted->warnings.insert(admitted->warnings.end(), job_class->warnings.begin(),
                            job_class->warnings.end());
  return job_class;
}

absl::Status CheckSubmitLimits(State& state, const Caller& caller, const JobClass& job_class,
                               int64_t jobs) {
  for (const PartitionChoice& choice : job_class.choices) {
    if (const auto breach = state.usage().counters().CheckSubmission(*choice.effective, jobs))
      return Refused(breach->ToObstacle(caller.owner.user).Message());
  }
  return absl::OkStatus();
}

absl::Status WithAdvice(const Snapshot& snapshot, const Caller& caller,
                        const std::optional<RefusedJob>& refused, const absl::Status& refusal) {
  // A cause that ends in "did you mean ...?" has its advice already.
  if (!refused || refused->obstacle.cause.ends_with('?')) return refusal;
  Classifier classifier(snapshot.layout, snapshot.accounts, snapshot.reservations);
  const std::shared_ptr<const JobClass> job_class = classifier.ClassOf(refused->job);
  const std::optional<Alternative> nearest =
      job_class->Best().obstacle ? NearestThatWorks(refused->job, *job_class, caller, classifier)
                                 : std::nullopt;
  if (!nearest) return refusal;
  return Invalid(refused->obstacle.Message("it would be accepted with " + nearest->option));
}

PreparedSubmission Prepare(const Snapshot& snapshot, HistoryReader history, Submission submission) {
  auto targets = ReadDependency(snapshot, history, submission.dependency);
  const auto components = std::exchange(submission.components, {});
  PreparedSubmission prepared{std::move(submission), std::move(targets)};
  for (const auto& component : components)
    prepared.components.push_back(std::make_shared<PreparedSubmission>(
        PreparedSubmission{*component, ReadDependency(snapshot, history, "")}));
  return prepared;
}

absl::StatusOr<Job> WillRun(State& state, const Caller& caller, PreparedSubmission& prepared) {
  WEFT_ASSIGN_OR_RETURN(std::vector<Job> jobs, MakeJobs(state, caller, prepared));
  return std::move(jobs.front());
}

absl::StatusOr<Receipt> Submit(State& state, const Caller& caller, PreparedSubmission& prepared,
                               const std::shared_ptr<const Payload>& payload) {
  Submission& submission = prepared.submission;
  Receipt receipt{.cluster = state.cluster().settings.cluster_name};
  std::string key = std::move(submission.idempotency_key);
  WEFT_RETURN_IF_ERROR(CheckSize("the idempotency key", key.size(), kMaxTextBytes));
  WEFT_ASSIGN_OR_RETURN(receipt.id, state.jobs().FindSubmission(caller.owner.uid, key));
  if (receipt.id != kNoJob) return receipt;

  if (payload->script.empty() != submission.spec.interactive) {
    return Invalid(submission.spec.interactive ? "Invalid request: an interactive job has no script"
                                               : "Batch script is empty");
  }
  WEFT_RETURN_IF_ERROR(CheckPayload(*payload));
  WEFT_ASSIGN_OR_RETURN(std::vector<Job> jobs, MakeJobs(state, caller, prepared));
  receipt.id = jobs.front().id;
  std::optional<Booking> unallocated;
  const std::shared_ptr<const JobClass> job_class =
      jobs.front().spec->takes_nothing ? state.ClassOf(jobs.front()) : nullptr;
  if (job_class) WEFT_RETURN_IF_ERROR(Assign(BookUnallocated(state, *job_class), unallocated));
  for (Job& job : jobs) {
    std::ranges::copy(job.spec->warnings, std::back_inserter(receipt.warnings));
    state.jobs().AddSubmission(
        {state.jobs().NewId(), caller.owner.uid, std::exchange(key, {}), payload});
    state.jobs().Put(std::move(job));
  }
  JudgeNew(state, receipt.id, *prepared.targets);
  if (unallocated) StartJob(state, receipt.id, *unallocated, /*priority=*/0);
  return receipt;
}

}  // namespace weft
