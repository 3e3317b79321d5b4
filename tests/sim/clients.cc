#include "tests/sim/clients.h"

#include <algorithm>

#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

constexpr Duration kLongestDisconnection(60);  // In a cluster that no host has joined.

Caller InteractiveUser() { return User(1003); }

}  // namespace

SimulatedClients::Event SimulatedClients::DrawSubmit() {
  const std::string name = absl::StrCat("client", --jobs_to_submit_);
  Submission submission{.spec = {.name = name, .work_dir = "/"}, .idempotency_key = name};
  submission.spec.interactive = submission.spec.attended = true;
  submission.request.min_nodes = submission.request.max_nodes = dice_.OneIn(4) ? 2 : 1;
  // Some jobs wait for a while, so that the clients of pending jobs are lost too.
  submission.hold = dice_.OneIn(4);
  return [submission](Core& core) {
    Must(core.Submit(InteractiveUser(), submission, std::make_shared<const Payload>()));
  };
}

void SimulatedClients::Act(JobId id, Client& client, Time now, bool faulty,
                           std::vector<Event>& events) {
  if (faulty && client.condition != Condition::kDead && dice_.OneIn(25)) {
    client.condition = static_cast<Condition>(dice_.Below(4));
    client.hung_up = client.condition == Condition::kDead && dice_.OneIn(2);
    if (client.hung_up) {
      events.emplace_back([id](Core& core) {
        core.AcceptHangUp(id);
        const Job* job = core.live().FindJob(id);
        Expect(job == nullptr || job->state == JobState::kCompleting, "job ", id.value(),
               " goes on, though its client has hung up");
      });
    }
  }
  // Without an InactiveLimit, a client that stayed stopped would keep its job for ever.
  if (!faulty && client.condition == Condition::kStopped && now >= client.finishes_at)
    client.condition = Condition::kRunning;
  if (client.condition == Condition::kStopped) client.connected = now;
  if (client.condition != Condition::kRunning) return;
  client.connected = client.active = now;
  if (now >= client.finishes_at) {
    events.emplace_back([id](Core& core) {
      Must(core.ControlJobs(InteractiveUser(),
                            {JobAction::kComplete, {.jobs = {absl::StrCat(id.value())}}}));
    });
  } else if (dice_.OneIn(30)) {
    events.emplace_back([id](Core& core) {
      core.CreateStep(InteractiveUser(), {.job = id,
                                          .resources = {.min_nodes = 1, .max_nodes = 1, .tasks = 1},
                                          .overlap = true})
          .IgnoreError();
    });
  }
}

std::vector<SimulatedClients::Event> SimulatedClients::Tick(Time now, const Core* core,
                                                            bool faulty) {
  std::vector<Event> events;
  for (auto& [id, client] : clients_) {
    if (client.job_stopped) continue;
    if (const Job* job = core == nullptr ? nullptr : core->live().FindJob(id))
      CheckNotOverdue(*job, client, core->live().cluster().settings.inactive_limit, now);
    Act(id, client, now, faulty, events);
  }
  if (faulty && jobs_to_submit_ > 0 && dice_.OneIn(20)) events.push_back(DrawSubmit());
  return events;
}

void SimulatedClients::PassSigns(Core& core, Time now) const {
  for (const auto& [id, client] : clients_) {
    core.AcceptClientSign({id, ClientSign::Kind::kConnected, now - client.connected});
    core.AcceptClientSign({id, ClientSign::Kind::kActive, now - client.active});
  }
}

void SimulatedClients::Observe(const Snapshot& live, Time now) {
  live.jobs.ForEach([&](const JobEntry& entry) {
    const Job& job = entry.job;
    if (!job.spec->attended) return;
    if (!clients_.contains(job.id))
      clients_[job.id] = {now, now, now, now, now + Duration(20 + dice_.Below(130))};
    Client& client = clients_.at(job.id);
    if (!job.attempt) return;
    // A job that is ending may have given back its first node, which may then have been deleted.
    const auto index = live.cluster().FindNode(job.attempt->allocation->nodes.front().node);
    const auto agent = index ? live.node(*index).agent : nullptr;
    const bool exempt = !agent || !job.attempt->steps.empty();
    if (std::exchange(client.was_exempt, exempt) || exempt) client.exempt = now;
    if (agent && std::exchange(client.agent, agent->id) != agent->id) client.new_agent = now;
  });
}

void SimulatedClients::NoteControllerStart(const Snapshot& live, Time now) {
  Observe(live, now);
  // The last controller may have died between a commit and the check of that commit.
  for (auto& [id, client] : clients_) {
    client.exempt = now;
    const Job* job = live.FindJob(id);
    if (client.job_stopped || (job != nullptr && job->state != JobState::kCompleting)) continue;
    client.job_stopped = client.may_time_out = true;
  }
}

void SimulatedClients::CheckNotOverdue(const Job& job, const Client& client,
                                       Duration inactive_limit, Time now) {
  if (client.was_exempt) return;
  // The core acts in the first second after a limit, and this check comes before a second's batch.
  const auto overdue = [&](Time last_sign, Duration limit) {
    return now > std::max({last_sign, client.exempt, client.new_agent}) + limit + Duration(1);
  };
  Expect(!overdue(client.connected, kLongestDisconnection), "job ", job.id.value(),
         " goes on, though its client is gone");
  Expect(job.state != JobState::kRunning || inactive_limit == Duration() ||
             !overdue(client.active, inactive_limit),
         "job ", job.id.value(), " goes on, though InactiveLimit has passed");
}

void SimulatedClients::CheckEnding(const Job& job, Client& client, Duration inactive_limit,
                                   Time now) {
  if (job.state != JobState::kCompleting && !HasEnded(job.state)) return;
  if (!std::exchange(client.job_stopped, true)) {
    const auto has_passed = [&](Time last_sign, Duration limit) {
      return !client.was_exempt && now > std::max(last_sign, client.exempt) + limit;
    };
    client.may_time_out = inactive_limit > Duration() && has_passed(client.active, inactive_limit);
    if (job.cancelled_by == Uid(0) && !cancelled_by_admin_.contains(job.id)) {
      Expect(client.hung_up || has_passed(client.connected, kLongestDisconnection), "job ",
             job.id.value(), " is cancelled, though its client keeps in touch");
      ++lost_;
    }
  }
  if (job.state != JobState::kTimeout) return;
  Expect(client.may_time_out, "job ", job.id.value(),
         " times out, though its client keeps in touch");
  ++lost_;
}

void SimulatedClients::CheckBatch(const Snapshot& live, const ChangeSet& changes, Time now) {
  for (const Job& job : changes.jobs) {
    if (const auto client = clients_.find(job.id); client != clients_.end())
      CheckEnding(job, client->second, live.cluster().settings.inactive_limit, now);
  }
  Observe(live, now);
}

}  // namespace weft
