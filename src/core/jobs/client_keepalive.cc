#include "core/jobs/client_keepalive.h"

#include <algorithm>

#include "core/jobs/job_actions.h"

namespace weft {
namespace {

void EndForLostClient(State& state, const Job& job, JobAction action) {
  const Caller controller{.owner = {.user = "root"}, .is_admin = true};
  JobUpdate no_update;
  ActOnJob(state, controller, {.action = action}, job, {}, no_update).IgnoreError();
}

}  // namespace

bool NeedsClient(const Job& job) {
  return job.spec->attended && job.state != JobState::kCompleting;
}

void AcceptHangUp(State& state, JobId id) {
  if (const Job* job = state.live().FindJob(id); job != nullptr && NeedsClient(*job))
    EndForLostClient(state, *job, JobAction::kCancel);
}

ClientKeepalive::ClientKeepalive(const State& state) : limits_(LimitsOf(state)) {
  state.live().jobs.ForEach([&](const JobEntry& entry) {
    if (entry.job.spec->attended) Refresh(state, entry.job.id);
  });
}

ClientKeepalive::Limits ClientKeepalive::LimitsOf(const State& state) {
  // A client on another host gets longer, since the network to that host may be down.
  const bool has_other_hosts = !state.live().hosts->records.empty();
  return {std::chrono::minutes(has_other_hosts ? 10 : 1), state.cluster().settings.inactive_limit};
}

void ClientKeepalive::AcceptSign(const State& state, const ClientSign& sign) {
  const auto found = clients_.find(sign.job);
  if (found == clients_.end()) return;
  Client& client = found->second;
  const Time seen = Now(state) - sign.age;
  client.last_connected = std::max(client.last_connected, seen);
  if (sign.kind == ClientSign::Kind::kActive)
    client.last_active = std::max(client.last_active, seen);
}

void ClientKeepalive::NoteChanges(const State& state, const std::vector<Job>& changed) {
  for (const Job& job : changed) {
    if (job.spec->attended) Refresh(state, job.id);
  }
}

// Times are whole seconds, so the extra second makes sure that the full limit has passed.
Time ClientKeepalive::CancelTime(const Client& client) const {
  return client.last_connected + limits_.disconnected + Duration(1);
}

Time ClientKeepalive::AbandonTime(const Client& client, const Job& job) const {
  return job.state == JobState::kRunning && limits_.inactive > Duration()
             ? client.last_active + limits_.inactive + Duration(1)
             : kNever;
}

ClientKeepalive::Client* ClientKeepalive::Refresh(const State& state, JobId id) {
  const Time now = Now(state);
  const auto entry = clients_.try_emplace(id, Client{now, now}).first;
  Client& client = entry->second;
  timers_.erase({client.timer, id});
  const Job* job = state.live().FindJob(id);
  if (job == nullptr || !NeedsClient(*job)) {
    clients_.erase(entry);
    return nullptr;
  }

  if (job->attempt) {
    const bool had_step = std::exchange(client.job_has_step, !job->attempt->steps.empty());
    const auto agent = connected_at_.find(state.nodes().AgentOf(*job));
    const bool exempt = had_step || client.job_has_step || agent == connected_at_.end();
    const Time periods_start = exempt ? now : agent->second;
    client.last_connected = std::max(client.last_connected, periods_start);
    client.last_active = std::max(client.last_active, periods_start);
  }
  client.timer = std::min(CancelTime(client), AbandonTime(client, *job));
  timers_.emplace(client.timer, id);
  return &client;
}

void ClientKeepalive::RunTimers(State& state) {
  if (const Limits limits = LimitsOf(state); std::exchange(limits_, limits) != limits) {
    for (const auto& [time, id] : std::exchange(timers_, {})) Refresh(state, id);
  }
  const Time now = Now(state);
  while (!timers_.empty() && timers_.begin()->first <= now) {
    const JobId id = timers_.begin()->second;
    Client* client = Refresh(state, id);
    if (client == nullptr || client->timer > now) continue;
    const bool cancel = CancelTime(*client) <= now;
    // If the action leaves the job as it is, the action is tried again after another full period.
    (cancel ? client->last_connected : client->last_active) = now;
    EndForLostClient(state, *state.live().FindJob(id),
                     cancel ? JobAction::kCancel : JobAction::kAbandon);
  }
}

Time ClientKeepalive::NextWake() const {
  return timers_.empty() ? kNever : timers_.begin()->first + clock_steps_;
}

}  // namespace weft
