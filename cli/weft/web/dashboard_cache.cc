#include "cli/weft/web/dashboard_cache.h"

#include <ctime>

#include "cli/format/usage_totals.h"
#include "weft/v1/controller.pb.h"

namespace weft {
namespace {

constexpr Duration kRemembered = std::chrono::days(1);
// A controller that takes longer than this to answer a ping counts as stalled.
constexpr Duration kPingPatience(3);

template <typename T>
bool IsUnderWay(const std::shared_future<T>& call) {
  return call.valid() && call.wait_for(Duration()) != std::future_status::ready;
}

std::chrono::nanoseconds ThreadCpuTime() {
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return Duration(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec);
}

JobSpan SpanOf(const Job& job) {
  return {job.submit_time, job.attempt ? job.attempt->start_time : kNever,
          HasEnded(job.state) ? job.end_time : kNever,
          job.attempt ? job.attempt->allocation->Cpus() : 0};
}

}  // namespace

DashboardCache::DashboardCache() {
  for (Client* client : {&client_, &pinger_, &asker_}) {
    client->BeAnonymous();
    client->SetPatience({});
  }
}

absl::Status DashboardCache::FetchEnded(Time now) {
  // Fetches overlap, because a job's end may be reported some time after it happened.
  constexpr std::chrono::minutes kOverlap(1);
  JobQuery query{.lookback = Lookback::kHistory,
                 .since = std::max(ended_until_ - kOverlap, now - kRemembered),
                 .skip_hidden = true};
  WEFT_ASSIGN_OR_RETURN(query.filter.states, ParseStates("all"));
  std::erase_if(query.filter.states, [](JobState state) { return !HasEnded(state); });
  WEFT_ASSIGN_OR_RETURN(const JobListing listing, client_.ListJobs(query));
  for (const JobView& view : listing.jobs) ended_[view.job.id] = SpanOf(view.job);
  std::erase_if(ended_, [now](const auto& entry) { return entry.second.end < now - kRemembered; });
  ended_until_ = now;
  return absl::OkStatus();
}

absl::Status DashboardCache::Fetch(DashboardData& data) {
  constexpr int kSteps = 96;
  WEFT_ASSIGN_OR_RETURN(data.cluster, client_.Describe());
  WEFT_ASSIGN_OR_RETURN(data.listing, client_.ListJobs(LiveJobsQuery()));
  WEFT_ASSIGN_OR_RETURN(data.accounts, client_.ListAccounts());
  absl::Status status =
      Assign(client_.Call(methods::kGetStatistics, v1::Empty(), Repeat::kSafe), data.statistics);
  status.Update(Assign(client_.Call(methods::kListControllers, v1::Empty(), Repeat::kSafe),
                       data.controllers));
  if (!absl::IsUnimplemented(status)) WEFT_RETURN_IF_ERROR(status);
  const Time now = data.listing.header.now;
  WEFT_RETURN_IF_ERROR(FetchEnded(now));
  data.queue = InQueueOrder(data.listing);

  std::vector<JobSpan> spans;
  for (const JobView& view : data.listing.jobs) {
    ended_.erase(view.job.id);
    spans.push_back(SpanOf(view.job));
  }
  for (const auto& [id, span] : ended_) spans.push_back(span);
  Time first = now;
  for (const JobSpan& span : spans) first = std::min(first, span.submit);
  const Duration step(
      DivideUp(std::clamp<Duration>(now - first, Duration(1), kRemembered).count(), kSteps));
  Series& series = data.series.emplace(now - (step * kSteps), now, kSteps);
  for (const JobSpan& span : spans) series.Add(span);
  return absl::OkStatus();
}

// A large listing is cached for longer, to spare the controller. Its size is judged by the CPU time
// that reading it takes, because wall time would include any stall.
DashboardCache::DataOrError DashboardCache::Refresh() {
  constexpr int kRestFactor = 10;
  const std::chrono::nanoseconds began = ThreadCpuTime();
  const auto data = std::make_shared<DashboardData>();
  WEFT_RETURN_IF_ERROR(Fetch(*data));
  const auto rest = std::clamp<Clock::duration>(kRestFactor * (ThreadCpuTime() - began),
                                                Duration(1), Duration(10));
  const std::scoped_lock lock(mutex_);
  stale_at_ = Clock::now() + rest;
  latest_ = data;
  return latest_;
}

// Starts a fetch if the data is stale and no fetch is under way.
std::shared_future<DashboardCache::DataOrError> DashboardCache::CurrentFetch() {
  const std::scoped_lock lock(mutex_);
  if (Clock::now() >= stale_at_ && !IsUnderWay(fetch_))
    fetch_ = std::async(std::launch::async, [this] { return Refresh(); });
  return fetch_;
}

DashboardCache::DataOrError DashboardCache::Fresh() {
  const std::shared_future<DataOrError> fetch = CurrentFetch();
  // A large listing may take a while, so the wait lasts for as long as the controller answers.
  while (fetch.wait_for(Duration(1)) != std::future_status::ready) WEFT_RETURN_IF_ERROR(Ping());
  return fetch.get();
}

DashboardCache::DataOrError DashboardCache::Latest() {
  constexpr Duration kGrace(3);
  CurrentFetch();
  if (const std::scoped_lock lock(mutex_); latest_ && Clock::now() < stale_at_ + kGrace)
    return latest_;
  return Fresh();
}

absl::StatusOr<std::vector<Explanation>> DashboardCache::Explain(const JobRef& job) {
  WEFT_RETURN_IF_ERROR(Ping());
  const std::unique_lock lock(asking_, std::chrono::system_clock::now() + kPingPatience);
  if (!lock) return absl::UnavailableError("the controller is busy explaining other jobs");
  return asker_.ExplainJob(job);
}

absl::Status DashboardCache::Ping() {
  std::unique_lock lock(mutex_);
  if (!IsUnderWay(ping_)) {
    ping_deadline_ = Clock::now() + kPingPatience;
    ping_ = std::async(std::launch::async, [this] {
      return pinger_.WatchJobs({}, [](const JobEvents&) { return true; });
    });
  }
  const std::shared_future<absl::Status> ping = ping_;
  // A caller that joins an overdue ping still waits a moment, in case the controller has just
  // recovered.
  const Clock::time_point deadline = std::max(ping_deadline_, Clock::now() + Duration(1));
  lock.unlock();
  return ping.wait_until(deadline) == std::future_status::ready
             ? ping.get()
             : absl::UnavailableError(absl::StrCat("the controller has not answered for ",
                                                   kPingPatience.count(), " seconds"));
}

}  // namespace weft
