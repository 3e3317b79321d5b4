#include <algorithm>

#include "base/text.h"
#include "cli/client/allocation.h"
#include "cli/commands.h"
#include "cli/slurm/srun/signal_queue.h"
#include "cli/slurm/srun/step_defaults.h"
#include "cli/slurm/srun/step_session.h"
#include "os/process.h"

namespace weft {
namespace {

absl::StatusOr<StepGrant> AwaitStep(Client& client, const StepOptions& options,
                                    StepRequest request) {
  const auto began = std::chrono::steady_clock::now();
  const uint32_t job = request.job.value();
  for (bool waited = false;; waited = true) {
    const auto spent = std::chrono::round<Duration>(std::chrono::steady_clock::now() - began);
    request.patience =
        std::min(options.immediate.value_or(kUnlimited) - spent, Duration(waited ? 30 : 1));
    absl::StatusOr<StepGrant> grant = client.CreateStep(request);
    if (grant.ok() && waited && !options.quiet) Say(absl::StrCat("Step created for job ", job));
    if (!absl::IsResourceExhausted(grant.status()) ||
        (options.immediate && spent + request.patience >= *options.immediate)) {
      return WithContext(absl::StrCat("Unable to create step for job ", job), std::move(grant));
    }
    if (!waited && !options.quiet)
      Say(absl::StrCat("Job ", job, " step creation temporarily disabled, retrying (",
                       grant.status().message(), ")"));
  }
}

class Launcher {
 public:
  explicit Launcher(StepOptions options) : options_(std::move(options)) {}

  absl::StatusOr<int> Launch() {
    WEFT_RETURN_IF_ERROR(CatchSignals());
    if (options_.multi_program) {
      WEFT_ASSIGN_OR_RETURN(const std::string text,
                            ReadFile(options_.command.front(), kMaxScriptBytes));
      WEFT_ASSIGN_OR_RETURN(programs_, ReadProgramLines(options_.command.front(), text));
    }
    Submission& submission = options_.job.submission;
    if (submission.spec.name.empty()) submission.spec.name = BaseName(options_.command.front());
    options_.step.name = submission.spec.name;
    if (options_.quiet) client_.BeQuiet();
    if (options_.test_only) {
      submission.spec.interactive = true;
      return ExitStatus(WillRun(client_, submission));
    }
    return options_.job_id.empty() ? InOwnJob() : InExistingJob();
  }

 private:
  absl::StatusOr<int> InExistingJob() {
    WEFT_RETURN_IF_ERROR(client_.CheckCluster(options_.job.clusters));
    WEFT_ASSIGN_OR_RETURN(
        const JobListing listing,
        WithContext("Unable to confirm allocation", LookUpJob(client_, options_.job_id)));
    WEFT_RETURN_IF_ERROR(ShapeStepInJob(listing.jobs.front().job, options_));
    return RunStep(listing.jobs.front().job.id, listing.header);
  }

  absl::StatusOr<int> InOwnJob() {
    JobSpec& spec = options_.job.submission.spec;
    spec.attended = true;
    spec.command = options_.command.front();
    bool queued = false;
    const auto say_queued = [&](const JobView& view) {
      queued = true;
      if (!options_.quiet)
        Say(absl::StrCat("job ", view.job.id.value(), " queued and waiting for resources (",
                         view.reason, ")"));
    };
    WEFT_ASSIGN_OR_RETURN(
        const HeldJob held,
        WithContext("Unable to allocate resources",
                    HeldJob::Acquire(client_, options_.job, options_.immediate, say_queued)));
    if (queued && !options_.quiet)
      Say(absl::StrCat("job ", held.job().id.value(), " has been allocated resources"));
    // No callback is needed: if the job is revoked, the end of the step says why.
    const absl::Status keepalive = held.StartKeepalive([](const Job&) {});
    absl::StatusOr<int> status = keepalive.ok() ? RunStep(held.job().id, held.header()) : keepalive;
    held.Release(client_, status.value_or(1));
    return status;
  }

  absl::StatusOr<int> RunStep(JobId job, const ClusterHeader& header) {
    const StepDefaults& defaults = header.step_defaults;
    options_.mpi = options_.mpi.value_or(defaults.mpi);
    // If KillOnBadExit is off the option stays unset, because only an explicit -K0 lets MPI ranks
    // outlive a rank that exits early.
    if (defaults.kill_on_bad_exit && !options_.kill_on_bad_exit) options_.kill_on_bad_exit = true;
    options_.wait = options_.wait.value_or(defaults.wait);
    options_.step.job = job;
    if (options_.step.distribution == Distribution::kArbitrary)
      options_.step.resources = options_.job.submission.request;
    WEFT_ASSIGN_OR_RETURN(const StepGrant grant, AwaitStep(client_, options_, options_.step));
    const absl::StatusOr<uint32_t> number = ParseCount(grant.step.label);
    options_.filter.AfterSubmit(job, number.ok() ? std::optional(*number) : std::nullopt);
    if (options_.verbose) {
      Say(absl::StrCat("launching StepId=", job.value(), ".", grant.step.label, " on ",
                       StepHostList(grant.job, grant.step), ", ",
                       Plural(grant.step.Tasks(), "task")));
    }
    std::optional<bool>& append = options_.job.submission.spec.append_output;
    append = append.value_or(grant.job.spec->append_output.value_or(header.append_output));
    absl::StatusOr<TaskPlan> plan = PlanTasks(options_, programs_, grant);
    absl::StatusOr<int> status =
        plan.ok() ? StepSession::Run(options_, grant, *std::move(plan)) : plan.status();
    // Cancel the step, or its shepherd would wait for tasks that will never start.
    if (!status.ok())
      client_
          .ControlJobs({.filter = {.jobs = {absl::StrCat(job.value())}}, .step = grant.step.label})
          .IgnoreError();
    return status;
  }

  StepOptions options_;
  std::vector<ProgramLine> programs_;
  Client client_;
};

}  // namespace

int Srun(const Words& words) {
  StepOptions options;
  if (const absl::Status status = ReadStepOptions(words, options); !status.ok())
    return absl::IsAborted(status) ? Fail(status) : FailUsage(status, kUsageStatus);
  // Slurm's srun splits its arguments at every ':' word, even among the program's own arguments.
  if (std::ranges::find(options.command, ":") != options.command.end()) {
    return FailUsage(Invalid("heterogeneous jobs and steps are not supported, and a ':' by itself "
                             "separates their components; --multi-prog runs different programs in "
                             "one step, and sh -c '...' passes a ':' to a program"),
                     kUsageStatus);
  }
  const absl::StatusOr<int> status = Launcher(std::move(options)).Launch();
  return status.ok() ? *status : FailJob(status.status());
}

}  // namespace weft
