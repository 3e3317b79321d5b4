#include "cli/client/allocation.h"

#include <algorithm>
#include <atomic>
#include <thread>

#include "base/signal_names.h"
#include "base/text.h"
#include "cli/client/threads.h"

namespace weft {
namespace {

// Set when this process releases its own job, so that the job's end is not reported as a
// revocation.
std::atomic<bool>& Released() {
  static std::atomic<bool> released = false;
  return released;
}

// The keepalive starts after this delay, so that a very short command opens no connection for it.
constexpr std::chrono::milliseconds kFirstContact(200);

absl::Status Control(Client& client, JobControl control, JobId id) {
  control.filter.jobs = {absl::StrCat(id.value())};
  return client.ControlJobs(control).status();
}

bool IsRevoked(JobState state) { return state == JobState::kCompleting || HasEnded(state); }

}  // namespace

Option ImmediateOption(std::optional<Duration>& patience) {
  return {"immediate",
          'I',
          "[SECONDS]",
          "Give up if the job cannot start within this time (default: 1)",
          [&patience](Text value) {
            WEFT_ASSIGN_OR_RETURN(const uint32_t seconds, ParseCount(value.empty() ? "1" : value));
            patience = Duration(seconds);
            return absl::OkStatus();
          },
          "IMMEDIATE"};
}

absl::StatusOr<JobListing> LookUpJob(Client& client, const std::string& id, StepListing steps) {
  WEFT_ASSIGN_OR_RETURN(JobListing listing,
                        client.ListJobs({.filter = {.jobs = {id}},
                                         .lookback = Lookback::kHistory,
                                         .skip_steps = steps == StepListing::kSkipped}));
  std::ranges::sort(listing.jobs, {}, [](const JobView& view) { return view.job.id; });
  if (listing.jobs.size() == 1 || (!listing.jobs.empty() && listing.jobs.front().job.IsHet()))
    return listing;
  return Invalid("Invalid job id specified: ", id,
                 listing.jobs.empty() ? " is unknown" : " is an array; name one of its tasks");
}

HeldJob::HeldJob(JobListing listing) : header_(std::move(listing.header)) {
  for (JobView& view : listing.jobs) components_.push_back(std::move(view.job));
}

HeldJob::HeldJob(Client::FirstStep first)
    : components_{first.grant.job},
      header_(std::move(first.header)),
      first_step_(std::move(first.grant)) {}

absl::StatusOr<HeldJob> HeldJob::Acquire(Client& client, JobOptions& options,
                                         std::optional<Duration> patience,
                                         absl::FunctionRef<void(const JobView&)> on_queued,
                                         const std::optional<StepRequest>& first_step) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point began = Clock::now();
  options.submission.spec.interactive = true;
  WEFT_RETURN_IF_ERROR(client.CheckCluster(options.clusters));
  std::optional<Client::FirstStep> started;
  WEFT_ASSIGN_OR_RETURN(const Receipt receipt,
                        first_step ? client.SubmitWithStep(options.submission, *first_step, started)
                                   : client.Submit(options.submission, {}));
  WarnOnTerminal(receipt.warnings);
  if (absl::Status present =
          options.submission.spec.attended ? client.StayPresent(receipt.id) : absl::OkStatus();
      !present.ok()) {
    Control(client, {.action = JobAction::kCancel}, receipt.id).IgnoreError();
    return present;
  }
  if (started) return HeldJob(*std::move(started));
  for (bool first = true;; first = false) {
    WEFT_ASSIGN_OR_RETURN(JobListing listing, LookUpJob(client, absl::StrCat(receipt.id.value())));
    JobView& view = listing.jobs.front();
    if (DisplayState(view.job) == JobState::kConfiguring) {
      // The resources are granted, so the caller's patience has been met.
      WEFT_RETURN_IF_ERROR(client.AttendJob(receipt.id, JobState::kConfiguring));
      continue;
    }
    if (view.job.state == JobState::kRunning) return HeldJob(std::move(listing));
    if (IsRevoked(view.job.state))
      return Refused("Job allocation ", receipt.id.value(), " has been revoked");
    if (patience && Clock::now() - began >= *patience) {
      WEFT_RETURN_IF_ERROR(Control(client, {.action = JobAction::kCancel}, receipt.id));
      return Refused("Requested nodes are busy: the job would wait (", view.reason, ")");
    }
    // With the one second of a bare --immediate, the job is not meant to queue.
    if (first && patience.value_or(kUnlimited) > Duration(1)) on_queued(view);
    if (patience && Clock::now() - began + Duration(6) > *patience) {
      // AttendJob could block past the deadline.
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    } else {
      WEFT_RETURN_IF_ERROR(client.AttendJob(receipt.id, view.job.state));
    }
  }
}

absl::Status HeldJob::StartKeepalive(std::function<void(const Job&)> on_revoked) const {
  return StartThread([id = job().id, on_revoked = std::move(on_revoked)] {
    std::this_thread::sleep_for(kFirstContact);
    Client client;
    for (JobState state = JobState::kRunning;;) {
      const absl::Status attended = client.AttendJob(id, state);
      const auto listing = LookUpJob(client, absl::StrCat(id.value()), StepListing::kSkipped);
      if (Released()) return;
      if (!attended.ok() || !listing.ok()) {
        std::this_thread::sleep_for(Duration(1));
      } else if (state = listing->jobs.front().job.state; IsRevoked(state)) {
        return on_revoked(listing->jobs.front().job);
      }
    }
  });
}

void HeldJob::Release(Client& client, int status) const {
  Released() = true;
  const bool signalled = status > kSignalled && status <= kSignalled + kLastSignal;
  const absl::Status released = Control(client,
                                        {.action = JobAction::kComplete,
                                         .signal = signalled ? status - kSignalled : 0,
                                         .exit_code = signalled ? 0 : status},
                                        job().id);
  if (!released.ok()) Fail(WithContext("the allocation could not be released", released));
}

}  // namespace weft
