#include <algorithm>
#include <thread>

#include "base/text.h"
#include "cli/client/allocation.h"
#include "cli/commands.h"
#include "cli/options/components.h"
#include "cli/options/container_options.h"
#include "cli/slurm/sacct/fields.h"
#include "cli/slurm/srun/host_tree.h"
#include "cli/slurm/srun/local_hooks.h"
#include "cli/slurm/srun/signal_queue.h"
#include "cli/slurm/srun/step_defaults.h"
#include "cli/slurm/srun/step_session.h"
#include "model/orders.h"
#include "node/job_environment.h"
#include "node/memory_binding.h"
#include "os/process.h"

namespace weft {
namespace {

absl::StatusOr<std::vector<StepGrant>> AwaitSteps(Client& client, const StepOptions& options,
                                                  std::vector<StepRequest> requests) {
  StepRequest& request = requests.front();
  const auto began = std::chrono::steady_clock::now();
  const uint32_t job = request.job.value();
  const auto give_up_at =
      options.immediate ? began + *options.immediate : std::chrono::steady_clock::time_point::max();
  constexpr std::chrono::milliseconds kLongestPause(4000);
  std::chrono::milliseconds pause(500);
  for (bool waited = false;; waited = true) {
    const auto asked_at = std::chrono::steady_clock::now();
    const auto spent = std::chrono::round<Duration>(asked_at - began);
    // The first wait is short, so that the user soon learns of it.
    request.patience =
        std::min(options.immediate.value_or(kUnlimited) - spent, waited ? kUnlimited : Duration(1));
    absl::StatusOr<std::vector<StepGrant>> grant = client.CreateSteps(requests);
    if (grant.ok() && waited && !options.quiet) Say(absl::StrCat("Step created for job ", job));
    if (!absl::IsResourceExhausted(grant.status()) ||
        std::chrono::steady_clock::now() >= give_up_at) {
      return WithContext(absl::StrCat("Unable to create step for job ", job), std::move(grant));
    }
    if (!waited && !options.quiet)
      Say(absl::StrCat("Job ", job, " step creation temporarily disabled, retrying (",
                       grant.status().message(), ")"));
    // The controller answers at once if a node does not respond, or if it has too many of this
    // user's calls open.
    std::this_thread::sleep_until(std::min(asked_at + pause, give_up_at));
    pause = std::min(pause * 2, kLongestPause);
  }
}

void DescribeMemoryBinding(JobOptions& job) {
  const std::string& text = job.submission.spec.memory_binding;
  if (text.empty()) return;
  const MemoryBinding binding = ParseMemoryBinding(text).value_or(MemoryBinding());
  job.added_variables.insert(
      job.added_variables.end(),
      {"SLURM_MEM_BIND_TYPE=" + binding.type, "SLURM_MEM_BIND_LIST=" + binding.list,
       absl::StrCat("SLURM_MEM_BIND_VERBOSE=", binding.verbose ? "verbose" : "quiet")});
  if (binding.prefer) job.added_variables.emplace_back("SLURM_MEM_BIND_PREFER=prefer");
}

void ApplyDefaults(const ClusterHeader& header, const Job& job, StepOptions& options) {
  const StepDefaults& defaults = header.step_defaults;
  options.mpi = options.mpi.value_or(defaults.mpi);
  // If KillOnBadExit is off the option stays unset, because only an explicit -K0 lets MPI ranks
  // outlive a rank that exits early.
  if (defaults.kill_on_bad_exit && !options.kill_on_bad_exit) options.kill_on_bad_exit = true;
  options.wait = options.wait.value_or(defaults.wait);
  if (options.tree_width == 0)
    options.tree_width = defaults.tree_width > 0 ? defaults.tree_width : kDefaultTreeWidth;
  std::optional<bool>& append = options.job.submission.spec.append_output;
  append = append.value_or(job.spec->append_output.value_or(header.append_output));
  options.step.job = job.id;
  ApplyDefaultBinding(job.spec->default_cpu_binding, options);
  DescribeMemoryBinding(options.job);
  options.prolog = options.prolog.value_or(defaults.prolog);
  options.epilog = options.epilog.value_or(defaults.epilog);
  std::optional<bool>& ends_on_oom = options.job.submission.spec.ends_step_on_oom;
  if (!ends_on_oom) ends_on_oom = job.spec->ends_step_on_oom;
  // A script's own shepherd watches the output of all its steps together.
  JobSpec& own = options.job.submission.spec;
  if (own.stall_timeout == Duration() && !job.spec->HasScript() && !options.step.interactive &&
      !options.step.is_helper) {
    own.stall_timeout = job.spec->stall_timeout;
    own.stall_file = job.spec->stall_file;
  }
  options.output_is_watched =
      own.stall_timeout > Duration() || job.spec->stall_timeout > Duration();
}

// Whether a shepherd of the last release would ignore some of the options.
bool NeedsCurrentAgent(const StepOptions& options) {
  const JobSpec& spec = options.job.submission.spec;
  return !options.x11.empty() || !options.task_prolog.empty() || !options.task_epilog.empty() ||
         spec.ends_step_on_oom == true || spec.container;
}

StepRequest RequestOf(const StepOptions& options, bool is_heterogeneous) {
  const Submission& submission = options.job.submission;
  StepRequest request = options.step;
  request.container = submission.spec.container;
  if (submission.spec.ports > 0 || options.job.written.contains("resv-ports"))
    request.ports = submission.spec.ports;
  if (request.distribution == Distribution::kArbitrary) request.resources = submission.request;
  request.resources.auto_resume = submission.request.auto_resume;
  if (is_heterogeneous || NeedsCurrentAgent(options)) request.least_protocol = kProtocol;
  return request;
}

absl::Status ChooseContainer(Client& client, const Job& job, StepOptions& options) {
  std::shared_ptr<const Container>& own = options.job.submission.spec.container;
  if (options.step.is_helper) {
    own = nullptr;
    return absl::OkStatus();
  }
  std::shared_ptr<const Container> earlier = job.spec->container;
  if (own && !own->name.empty() && (!earlier || earlier->name != own->name)) {
    WEFT_ASSIGN_OR_RETURN(
        const JobListing listing,
        client.ListJobs({.filter = {.jobs = {job.Label()}}, .ended_steps = true}));
    for (const JobView& view : listing.jobs) {
      for (const UsageRow& row : UsageRows(view, listing.header)) {
        if (row.own_step != nullptr && row.own_step->container &&
            row.own_step->container->name == own->name)
          earlier = row.own_step->container;
      }
    }
  }
  own = InheritContainer(own, earlier);
  return absl::OkStatus();
}

// For --bcast. The copy is made before the step, whose shepherds would not wait for a large one.
absl::Status BroadcastProgram(StepOptions& options) {
  if (options.multi_program)
    return Invalid("--bcast copies one program, and so does not go with --multi-prog");
  Broadcast& broadcast = options.broadcast;
  const std::string& given = *options.broadcast_to;
  broadcast.job = absl::StrCat(options.step.job.value());
  broadcast.target = given.starts_with('/')
                         ? given
                         : absl::StrCat(options.job.submission.spec.work_dir, "/", given);
  if (broadcast.target.ends_with('/'))
    absl::StrAppend(&broadcast.target, "slurm_bcast_", broadcast.job, ".", RandomHex(4));
  broadcast.force = true;
  WEFT_RETURN_IF_ERROR(WithContext("--bcast", Send(broadcast)));
  options.command.front() = broadcast.target;
  if (broadcast.send_libraries) {
    const std::string others = GetVariable("LD_LIBRARY_PATH").value_or("");
    options.job.added_variables.push_back(absl::StrCat(
        "LD_LIBRARY_PATH=", broadcast.LibraryFolder(), others.empty() ? "" : ":", others));
  }
  return absl::OkStatus();
}

class Launcher {
 public:
  absl::StatusOr<int> Launch(std::deque<StepOptions> typed) {
    WEFT_RETURN_IF_ERROR(CatchSignals());
    for (StepOptions& options : typed) {
      StepComponent& component = components_.emplace_back();
      if (options.multi_program) {
        WEFT_ASSIGN_OR_RETURN(const std::string text,
                              ReadFile(options.command.front(), kMaxScriptBytes));
        WEFT_ASSIGN_OR_RETURN(component.programs, ReadProgramLines(options.command.front(), text));
      }
      if (!options.x11.empty()) WEFT_RETURN_IF_ERROR(Assign(FindDisplay(), options.display));
      JobSpec& spec = options.job.submission.spec;
      if (spec.name.empty()) spec.name = BaseName(options.command.front());
      options.step.name = spec.name;
      component.options = std::move(options);
    }
    if (options().quiet) client_.BeQuiet();
    if (options().test_only) return ExitStatus(WillRun(client_, OwnJob().submission));
    return options().job_id.empty() ? InOwnJob() : InExistingJob();
  }

 private:
  // Those that concern the whole command.
  StepOptions& options() { return components_.front().options; }

  JobOptions OwnJob() const {
    std::optional<JobOptions> leader;
    for (const StepComponent& component : components_) {
      JobOptions job = component.options.job;
      job.submission.spec.interactive = job.submission.spec.attended = true;
      job.submission.spec.command = component.options.command.front();
      leader ? AddComponent(job, *leader) : void(leader = std::move(job));
    }
    return *leader;
  }

  absl::StatusOr<int> InExistingJob() {
    WEFT_RETURN_IF_ERROR(client_.CheckCluster(options().job.clusters));
    WEFT_ASSIGN_OR_RETURN(const JobListing listing,
                          WithContext("Unable to confirm allocation",
                                      LookUpJob(client_, options().job_id, StepListing::kSkipped)));
    const std::vector<StepComponent> typed = std::exchange(components_, {});
    const Job& leader = listing.jobs.front().job;
    for (uint32_t position = 0; position < typed.size(); ++position) {
      IndexSet groups = typed[position].options.het_groups;
      if (groups.empty()) groups = IndexSet::Of(listing.jobs.size() > 1 ? position : 0);
      if (groups.back() >= listing.jobs.size())
        return Invalid("Attempt to run a job step with het group value of ", groups.back(),
                       ", but the job allocation has maximum value of ", listing.jobs.size() - 1);
      for (; !groups.empty(); groups.PopFront()) {
        const Job& job = listing.jobs[groups.front()].job;
        StepOptions& own = components_.emplace_back(typed[position]).options;
        WEFT_RETURN_IF_ERROR(ShapeStepInJob(job, leader, listing.header, own));
        WEFT_RETURN_IF_ERROR(ChooseContainer(client_, job, own));
        ApplyDefaults(listing.header, job, own);
        // Components within one job divide its CPUs among them.
        own.step.exact |= typed.size() > listing.jobs.size();
      }
    }
    return RunStep(listing.header);
  }

  absl::StatusOr<int> InOwnJob() {
    if (!options().het_groups.empty())
      return Invalid(
          "--het-group option is invalid for a job allocation request: it names the components of "
          "an existing job");
    bool queued = false;
    const auto say_queued = [&](const JobView& view) {
      queued = true;
      if (!options().quiet)
        Say(absl::StrCat("job ", view.job.id.value(), " queued and waiting for resources (",
                         view.reason, ")"));
    };
    JobOptions job = OwnJob();
    std::optional<StepRequest> first_step;
    if (components_.size() == 1 && !options().broadcast_to)
      first_step = RequestOf(options(), false);
    WEFT_ASSIGN_OR_RETURN(
        const HeldJob held,
        WithContext("Unable to allocate resources",
                    HeldJob::Acquire(client_, job, options().immediate, say_queued, first_step)));
    first_step_ = held.first_step();
    if (queued && !options().quiet)
      Say(absl::StrCat("job ", held.job().id.value(), " has been allocated resources"));
    if (options().verbose > 0) {
      const AllocationSummary given = SummarizeAllocation(held.job());
      Say(absl::StrCat("Nodes ", given.node_list, " are ready for job"));
      Say(absl::StrCat("jobid ", held.job().id.value(), ": nodes(", given.nodes, "):`",
                       given.node_list, "', cpu counts: ", given.cpus_per_node));
    }
    Variables of_components;
    for (const Job& component : held.components())
      SetComponentVariables(component, held.header(), of_components);
    for (size_t offset = 0; offset < components_.size(); ++offset) {
      StepOptions& own = components_[offset].options;
      ApplyDefaults(held.header(), held.components().at(offset), own);
      std::ranges::copy(JoinVariables(of_components), std::back_inserter(own.job.added_variables));
    }
    // No callback is needed: if the job is revoked, the end of the step says why.
    const absl::Status keepalive = held.StartKeepalive([](const Job&) {});
    absl::StatusOr<int> status = keepalive.ok() ? RunStep(held.header()) : keepalive;
    held.Release(client_, status.value_or(1));
    return status;
  }

  // Runs the step, and with --auto-resume runs it again after each interruption.
  absl::StatusOr<int> RunStep(const ClusterHeader& cluster) {
    const std::vector<StepComponent> typed = components_;
    for (uint32_t restarts = 1;; ++restarts) {
      WEFT_ASSIGN_OR_RETURN(const StepSession::End end, RunStepOnce(cluster));
      if (!components_.front().grant.step.auto_resume || end.is_by_user) return end.status;
      QueueSignals(false);
      const std::optional<Interruption> interruption =
          StepStatus(components_.front().grant).AwaitInterruption();
      if (!interruption) return end.status;
      Say(absl::StrCat(Printable(interruption->Describe()),
                       "; the step runs again (--auto-resume)"));
      components_ = typed;
      options().step.restarts = restarts;
      options().job.submission.spec.append_output = true;
      options().immediate.reset();
    }
  }

  absl::StatusOr<std::vector<StepGrant>> GetSteps() {
    if (std::optional<StepGrant> granted = std::exchange(first_step_, std::nullopt))
      return std::vector{*std::move(granted)};
    std::vector<StepRequest> requests;
    for (StepComponent& component : components_) {
      if (component.options.broadcast_to) WEFT_RETURN_IF_ERROR(BroadcastProgram(component.options));
      requests.push_back(RequestOf(component.options, components_.size() > 1));
    }
    return AwaitSteps(client_, options(), std::move(requests));
  }

  absl::StatusOr<StepSession::End> RunStepOnce(const ClusterHeader& cluster) {
    WEFT_ASSIGN_OR_RETURN(std::vector<StepGrant> grants, GetSteps());
    for (size_t i = 0; i < components_.size(); ++i) components_[i].grant = std::move(grants.at(i));
    const StepGrant& first = components_.front().grant;
    const absl::StatusOr<uint32_t> number = ParseCount(first.step.label);
    options().filter.AfterSubmit(first.job.id, number.ok() ? std::optional(*number) : std::nullopt);
    RunLocalHook(options().prolog.value_or(""), components_.front(), cluster);
    const absl::Status ranks =
        cluster.interface().refuses_unused_ranks ? CheckListedRanks(components_) : absl::OkStatus();
    absl::StatusOr<StepSession::End> status = ranks.ok() ? StepSession::Run(components_) : ranks;
    RunLocalHook(options().epilog.value_or(""), components_.front(), cluster);
    if (status.ok()) return status;
    // Cancel the steps, or their shepherds would wait for tasks that will never start.
    for (const StepComponent& component : components_) {
      const auto& [job, step] = component.grant;
      client_.ControlJobs({.filter = {.jobs = {job.Label()}}, .step = step.label}).IgnoreError();
    }
    return status;
  }

  std::vector<StepComponent> components_;
  std::optional<StepGrant> first_step_;  // It has come with the job, and is yet to be run.
  Client client_;
};

}  // namespace

int Srun(const Words& words) {
  absl::StatusOr<std::deque<StepOptions>> typed = ReadStepOptions(words);
  if (!typed.ok())
    return absl::IsAborted(typed.status()) ? Fail(typed.status())
                                           : FailUsage(typed.status(), kUsageStatus);
  if (const absl::Status status = AssumeOwner(typed->back().job); !status.ok())
    return FailJob(status);
  const absl::StatusOr<int> status = Launcher().Launch(*std::move(typed));
  return status.ok() ? *status : FailJob(status.status());
}

}  // namespace weft
