#include "cli/web/picture.h"

#include "cli/common/usage_totals.h"

namespace weft {
namespace {

constexpr Duration kRemembered = std::chrono::days(1);

JobSpan SpanOf(const Job& job) {
  return {job.submit_time, job.run ? job.run->start_time : kNever,
          HasEnded(job.state) ? job.end_time : kNever, job.run ? job.run->allocation->Cpus() : 0};
}

}  // namespace

Photographer::Photographer() {
  for (Client* client : {&client_, &asker_}) {
    client->BeAnonymous();
    client->SetPatience({});
  }
}

absl::Status Photographer::FetchEnded(Time now) {
  // A job's end may be reported some time after it.
  constexpr std::chrono::minutes kOverlap(1);
  JobQuery query{.lookback = Lookback::kHistory,
                 .since = std::max(ended_until_ - kOverlap, now - kRemembered),
                 .skip_hidden = true};
  for (auto state = JobState::kCompleted; state <= JobState::kPreempted;
       state = static_cast<JobState>(static_cast<int>(state) + 1))
    query.filter.states.push_back(state);
  WEFT_ASSIGN_OR_RETURN(const JobListing listing, client_.ListJobs(query));
  for (const JobView& view : listing.jobs) ended_[view.job.id] = SpanOf(view.job);
  std::erase_if(ended_, [now](const auto& entry) { return entry.second.end < now - kRemembered; });
  ended_until_ = now;
  return absl::OkStatus();
}

absl::Status Photographer::Fetch(Picture& picture) {
  constexpr int kSteps = 96;
  WEFT_ASSIGN_OR_RETURN(picture.cluster, client_.Describe());
  WEFT_ASSIGN_OR_RETURN(picture.listing, client_.ListJobs(LiveJobsQuery()));
  WEFT_ASSIGN_OR_RETURN(picture.accounts, client_.ListAccounts());
  const Time now = picture.listing.header.now;
  WEFT_RETURN_IF_ERROR(FetchEnded(now));
  picture.queue = InQueueOrder(picture.listing);

  std::vector<JobSpan> spans;
  for (const JobView& view : picture.listing.jobs) {
    ended_.erase(view.job.id);
    spans.push_back(SpanOf(view.job));
  }
  for (const auto& [id, span] : ended_) spans.push_back(span);
  Time first = now;
  for (const JobSpan& span : spans) first = std::min(first, span.submit);
  const Duration step(
      DivideUp(std::clamp<Duration>(now - first, Duration(1), kRemembered).count(), kSteps));
  Series& series = picture.series.emplace(now - (step * kSteps), now, kSteps);
  for (const JobSpan& span : spans) series.Add(span);
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const Picture>> Photographer::Fresh() {
  constexpr int kRestFactor = 4;
  const std::scoped_lock fetching(fetching_);
  if (const auto began = std::chrono::steady_clock::now(); began >= stale_at_) {
    const auto picture = std::make_shared<Picture>();
    WEFT_RETURN_IF_ERROR(Fetch(*picture));
    const auto ended = std::chrono::steady_clock::now();
    stale_at_ = ended + std::max<std::chrono::steady_clock::duration>(kRestFactor * (ended - began),
                                                                      Duration(1));
    const std::scoped_lock lock(mutex_);
    latest_ = picture;
  }
  const std::scoped_lock lock(mutex_);
  return latest_;
}

absl::StatusOr<std::shared_ptr<const Picture>> Photographer::Latest() {
  if (const std::scoped_lock lock(mutex_); latest_) return latest_;
  return Fresh();
}

absl::StatusOr<std::vector<Explanation>> Photographer::Explain(const JobRef& job) {
  const std::scoped_lock lock(asking_);
  return asker_.ExplainJob(job);
}

absl::Status Photographer::Ping() {
  const std::scoped_lock lock(asking_);
  return asker_.WatchJobs({}, [](const JobEvents&) { return true; });
}

}  // namespace weft
