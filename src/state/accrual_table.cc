#include "state/accrual_table.h"

#include <algorithm>
#include <tuple>

namespace weft {
namespace {

int64_t AccruingTasksOf(const Job& job) { return std::max<int64_t>(job.array_tasks.size(), 1); }

std::tuple<JobId, uint32_t, JobId> AccrualOrderOf(const Job& job) {
  return {job.SubmissionId(), job.IsArray() ? job.array_tasks.front() : 0, job.id};
}

}  // namespace

void AccrualTable::Add(const Job& job, const std::vector<AccrueLimit>& limits) {
  if (limits.empty()) return;
  if (job.accrue_time == kNoTime) {
    waiting_[limits][AccrualOrderOf(job)] = AccruingTasksOf(job);
    changed_ = true;
    return;
  }
  for (const AccrueLimit& limit : limits) accruing_[limit.counter] += AccruingTasksOf(job);
}

void AccrualTable::Remove(const Job& job, const std::vector<AccrueLimit>& limits) {
  if (limits.empty()) return;
  if (job.accrue_time != kNoTime) {
    for (const AccrueLimit& limit : limits) accruing_[limit.counter] -= AccruingTasksOf(job);
    changed_ = true;
  } else if (const auto queue = waiting_.find(limits); queue != waiting_.end()) {
    queue->second.erase(AccrualOrderOf(job));
    if (queue->second.empty()) waiting_.erase(queue);
  }
}

std::vector<AccrualTable::Turn> AccrualTable::TakeTurns(size_t most) {
  absl::flat_hash_map<CounterKey, int64_t> given;
  const auto room_under = [&](const std::vector<AccrueLimit>& limits) {
    int64_t room = INT64_MAX;
    for (const AccrueLimit& limit : limits)
      room = std::min(room, limit.jobs - accruing_[limit.counter] - given[limit.counter]);
    return room;
  };
  // The next job of each queue that may have room.
  using Next = std::pair<decltype(waiting_)::const_iterator, Queue::const_iterator>;
  std::map<Queue::key_type, Next> fronts;
  for (auto queue = waiting_.cbegin(); queue != waiting_.cend(); ++queue) {
    if (room_under(queue->first) > 0)
      fronts.emplace(queue->second.begin()->first, Next(queue, queue->second.begin()));
  }
  std::vector<Turn> turns;
  while (!fronts.empty() && turns.size() < most) {
    auto [queue, job] = fronts.begin()->second;
    fronts.erase(fronts.begin());
    const int64_t tasks = std::min(job->second, room_under(queue->first));
    if (tasks <= 0) continue;
    turns.push_back({std::get<2>(job->first), tasks});
    for (const AccrueLimit& limit : queue->first) given[limit.counter] += tasks;
    if (++job != queue->second.end()) fronts.emplace(job->first, Next(queue, job));
  }
  changed_ = !fronts.empty();
  return turns;
}

}  // namespace weft
