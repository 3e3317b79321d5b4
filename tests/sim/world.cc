#include "tests/sim/world.h"

#include <algorithm>
#include <iostream>

#include "absl/strings/match.h"
#include "base/hostlist.h"
#include "tests/sim/checks.h"
#include "tests/unit/support/liveness.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {

World::World(uint64_t seed, bool verbose, Totals& totals)
    : dice_(seed),
      verbose_(verbose),
      totals_(totals),
      site_{dice_.OneIn(3), dice_.OneIn(2), dice_.OneIn(2), dice_.OneIn(4), false,
            dice_.Below(3), dice_.OneIn(3), dice_.OneIn(3), dice_.OneIn(2)},
      budgets_(dice_.OneIn(2) ? kTinyBudgets : Budgets()),
      clients_(seed) {
  for (uint32_t number = 0; number < kNodes; ++number)
    nodes_.emplace_back(number, dice_).StartAgent();
  StartController();
}

void World::Say(const std::string& line) const {
  std::cout << UnixSeconds(now_) % 100'000 << ": " << line << '\n';
}

void World::PassTime() {
  now_ += Duration(1);
  // A node that is cut off from the controller may still reach other nodes, or not.
  const auto says_cut_off = [this](const std::string& witness) {
    return NodeNamed(witness).IsCutOff() && (!faulty_ || !dice_.OneIn(4));
  };
  for (SimulatedNode& node : nodes_) node.Tick(now_, says_cut_off);
  if (core_) RerunSteps();
  for (auto& event : clients_.Tick(now_, core_.get(), faulty_)) Post(std::move(event));
  if (core_ && core_->NextWake() <= now_) RunBatch();
}

void World::RerunSteps() {
  for (const Job* job : core_->live().StartedJobs()) {
    if (!job->recovery || job->recovery->interruptions.back().attempt != job->restarts) continue;
    const Interruption& last = job->recovery->interruptions.back();
    for (const uint32_t step : last.steps) {
      if (job->attempt->FindStep(step) != nullptr || last.resumed_at != kNoTime) continue;
      rerun_steps_.insert({job->id, job->restarts, StepKind::kSrun, step});
      CheckProcesses(nodes_, site_.ClusterWithAllNodes(), rerun_steps_);
      Post([id = job->id](Core& core) {
        core.CreateStep(
                Admin(),
                {.job = id,
                 .resources = {.min_nodes = 2, .max_nodes = 2, .tasks = 2, .auto_resume = true},
                 .overlap = true,
                 .restarts = 1})
            .IgnoreError();
      });
    }
  }
}

void World::CheckOutage(absl::FunctionRef<void()> step) {
  const auto pass = [&](Duration length) {
    for (SimulatedNode& node : nodes_) node.StartAgent();
    for (const Time until = now_ + length; now_ < until;) step();
  };
  pass(Duration(5));
  KillController(false);
  std::vector<std::pair<const SimulatedNode*, StepId>> leases;
  for (const SimulatedNode& node : nodes_) {
    for (const StepId& step_id : node.FreshLeases(now_)) leases.emplace_back(&node, step_id);
  }
  pass(Duration(30));
  for (const auto& [node, step_id] : leases) {
    Expect(!node->lapsed().contains(step_id), "an outage of the controller has killed job ",
           step_id.job.value());
    totals_.outlived_outages += node->processes().contains(step_id) ? 1 : 0;
  }
  StartController();
}

// One thing that the daemons would do next.
void World::Work() {
  const uint32_t number = dice_.Below(kNodes);
  SimulatedNode& node = nodes_[number];
  const std::shared_ptr<Connection> own = node.connection();
  const uint32_t choice = dice_.Below(8);
  if (choice < 3 && !connections_.empty()) {
    const std::shared_ptr<Connection> any = connections_[dice_.Below(connections_.size())];
    if (!cut_off_.at(any->node) && !any->up.empty()) {
      Hear(*any);
    } else if (nodes_[any->node].connection() != any && dice_.OneIn(3)) {
      Close(*any);
    }
  } else if (choice < 6 && own && !own->down.empty() && !cut_off_.at(number)) {
    const Order& order = own->down.front();
    if (order.kind != OrderKind::kEcho)
      Trace(node.name(), " reads order ", static_cast<int>(order.kind), " for ",
            order.step_id.job.value(), ".", order.step_id.attempt, ".", StepCode(order.step_id));
    node.ReadOrder(now_);
  } else if (choice < 6 && own && !own->controller_has_it) {
    node.HangUp();
  } else if (choice < 6 && !own && node.has_agent() && core_ && !cut_off_.at(number)) {
    connections_.push_back(
        std::make_shared<Connection>(Connection{AgentId(++last_connection_), number}));
    Trace(node.name(), " opens connection ", last_connection_);
    node.Connect(connections_.back(), now_);
  } else if (choice == 6 && !inbox_.empty()) {
    RunBatch();
  } else if (choice == 7 && !programs_.empty()) {
    RunProgram();
  } else if (choice == 7 && !fences_.empty() && dice_.OneIn(4)) {
    const FenceRequest fence = fences_.back();
    fences_.pop_back();
    Trace("the fence switches ", fence.node, " off");
    NodeNamed(fence.node).CutPower();
    Post([fence](Core& core) { core.AcceptFence(fence); });
  }
}

void World::RunProgram() {
  const auto chosen = programs_.begin() + dice_.Below(programs_.size());
  const ProgramRun run = std::move(*chosen);
  programs_.erase(chosen);
  Trace(run.title, " runs");
  const bool fails = faulty_ && dice_.OneIn(8);
  if (run.awaited)
    return Post([id = *run.awaited, fails](Core& core) {
      core.AcceptControllerHookEnd(id, fails ? "it has failed" : "");
    });
  if (fails) return;
  for (const std::string& name : Must(ExpandHostList(run.hook.arguments.front()))) {
    NodeNamed(name).CutPower();
    if (run.hook.programs.front() == "/off") continue;
    NodeNamed(name).StartAgent();
    ++totals_.boots;
  }
}

void World::SetN0(bool exists) {
  Post([this, exists](Core& core) {
    Site next = next_site_;
    next.lacks_n0 = !exists;
    if (next != next_site_ && core.EditNodes(Admin(), next.cluster()).ok()) next_site_ = next;
  });
}

void World::ChangeNodes(SimulatedNode& node) {
  const uint32_t choice = dice_.Below(6);
  if (choice < 2 && site_.dynamic) return SetN0(choice == 0);
  if (!site_.power) return;
  Post([name = node.name(), choice, flag = dice_.OneIn(2)](Core& core) {
    if (choice < 4) return core.RebootNodes(Admin(), {name, choice == 0, flag}).IgnoreError();
    const char* down = choice == 4 ? "POWER_DOWN" : "POWER_DOWN_ASAP";
    core.UpdateNodes(Admin(), {name, flag ? "POWER_UP" : down}).IgnoreError();
  });
}

void World::UseCluster() {
  constexpr size_t kMostRequests = 8;
  std::vector<JobId> known;
  for (const Request& request : requests_) {
    if (request.id != kNoJob) known.push_back(request.id);
  }
  const uint32_t choice = dice_.Below(10);
  if (choice < 4 && requests_.size() < kMostRequests) {
    requests_.push_back(
        {User(1000 + dice_.Below(3)),
         DrawSubmission(dice_, site_, absl::StrCat("key", requests_.size()), known)});
    if (site_.power && dice_.OneIn(6)) {
      requests_.back().caller.is_admin = true;
      requests_.back().submission.spec.reboots_nodes = true;
      requests_.back().submission.request.partitions.clear();  // Only the default has whole nodes.
    }
    return Submit(requests_.size() - 1);
  }
  // Even one whose answer was sent, since that may be lost.
  if (choice < 6 && !requests_.empty()) return Submit(dice_.Below(requests_.size()));
  if (known.empty()) return;
  const JobId id(known[dice_.Below(known.size())].value() + dice_.Below(2));
  if (choice < 9) {
    return Post(
        [id, nodes = 1 + dice_.Below(2), resumes = site_.resumes && dice_.OneIn(2)](Core& core) {
          core.CreateStep(Admin(), {.job = id,
                                    .resources = {.min_nodes = nodes,
                                                  .max_nodes = nodes,
                                                  .tasks = nodes,
                                                  .auto_resume = resumes},
                                    .overlap = true})
              .IgnoreError();
        });
  }
  constexpr auto kActions =
      std::to_array({JobAction::kCancel, JobAction::kRequeue, JobAction::kRequeue, JobAction::kHold,
                     JobAction::kRelease});
  const JobAction action = kActions.at(dice_.Below(kActions.size()));
  Trace("action ", static_cast<int>(action), " on job ", id.value());
  if (action == JobAction::kCancel) clients_.NoteAdminCancel(id);
  Post([id, action](Core& core) {
    core.ControlJobs(Admin(), {action, {.jobs = {absl::StrCat(id.value())}}}).IgnoreError();
  });
}

void World::Break() {
  const uint32_t number = dice_.Below(kNodes);
  SimulatedNode& node = nodes_[number];
  const uint32_t choice = dice_.Below(16);
  Trace("fault or repair ", choice, " at ", node.name());
  if (choice == 0) return KillController(dice_.OneIn(2));
  if (choice == 1) return node.KillAgent();
  if (choice == 2 && dice_.OneIn(2)) return node.CutPower();
  if (choice == 3 || choice == 4) return node.HangUp();
  if (choice == 5 && node.connection()) return Close(*node.connection());
  if (choice == 6 || choice == 7) {
    cut_off_.at(number) = !cut_off_.at(number);
    if (dice_.OneIn(2)) node.HangUp();
  } else if (choice == 8) {
    Post([this](Core& core) {
      Site next = next_site_;
      next.generous = !next.generous;
      const NodeIndex last = *next.cluster().FindNode("n2");
      const NodeRecord before = core.live().node(last).record;
      if (core.Reconfigure(Admin(), next.cluster()).ok()) next_site_ = next;
      Expect(core.live().node(last).record == before, "a reconfiguration has changed ", before.name,
             ", whose state in the file is unchanged");
    });
  } else if (choice == 9) {
    // An administrator who sets a silent node down has made sure that it is off.
    Post([&node, resume = dice_.OneIn(2)](Core& core) {
      core.UpdateNodes(Admin(), {node.name(),
                                 resume         ? "RESUME"
                                 : node.is_on() ? "DRAIN"
                                                : "DOWN",
                                 "why"})
          .IgnoreError();
    });
  } else if (choice == 10) {
    ChangeNodes(node);
  } else if (choice == 11 && site_.resumes) {
    node.ReportFault();
  } else {
    node.StartAgent();
  }
}

void World::Heal() {
  cut_off_ = {};
  for (SimulatedNode& node : nodes_) node.StartAgent();
  if (site_.lacks_n0) SetN0(true);
  // A hook that a power cut has ended drains its node, whenever that is heard of. A boot whose
  // order was lost sets it down.
  core_->live().nodes.ForEach([this](const NodeEntry& node) {
    if (absl::StrContains(StatusOf(node.record).reason, "log error for job") ||
        StatusOf(node.record).set_by == "weftctld" ||
        StatusOf(node.record).set_by == "HardwareWatch")
      Post([name = node.record.name](Core& core) {
        core.UpdateNodes(Admin(), {name, "RESUME", ""}).IgnoreError();
      });
  });
  for (size_t request = 0; request < requests_.size(); ++request) {
    if (requests_[request].id == kNoJob) Submit(request);
  }
}

void World::Run() {
  constexpr int kFaultyEvents = 2500;
  constexpr Duration kLongestHealing = std::chrono::hours(2);
  const uint32_t calm = 25 + dice_.Below(150);
  size_t checked = 0;
  const auto step = [this, &checked](uint32_t events_a_second) {
    dice_.OneIn(events_a_second) ? PassTime() : Work();
    // Only a new process can break what is checked here.
    size_t starts = 0;
    for (const SimulatedNode& node : nodes_) starts += node.starts();
    if (std::exchange(checked, starts) != starts)
      CheckProcesses(nodes_, site_.ClusterWithAllNodes(), rerun_steps_);
    ++totals_.events;
  };
  for (int event = 0; event < kFaultyEvents; ++event) {
    if (dice_.OneIn(calm)) Break();
    if (dice_.OneIn(50)) UseCluster();
    if (!core_ && dice_.OneIn(40)) StartController();
    step(20);
  }

  Trace("healing");
  faulty_ = false;
  if (!core_) StartController();
  Heal();
  if (site_.resumes) {
    CheckOutage([&step] { step(50); });
    Heal();
  }
  Post([](Core& core) {
    core.UpdateNodes(Admin(), {"ALL", "RESUME", ""}).IgnoreError();
    core.ControlJobs(Admin(),
                     {JobAction::kRelease,
                      {.states = {JobState::kPending, JobState::kRunning, JobState::kCompleting}}})
        .IgnoreError();
  });
  for (const Time until = now_ + kLongestHealing;;) {
    for (int event = 0; event < 100; ++event) step(50);
    Heal();  // A fence that was under way still switches its node off.
    const Job* left = nullptr;
    core_->live().jobs.ForEach([&left](const JobEntry& entry) { left = &entry.job; });
    if (left == nullptr && inbox_.empty() && std::ranges::all_of(nodes_, &SimulatedNode::IsClean))
      break;
    if (now_ >= until)
      Expect(false, "after healing, ",
             left == nullptr
                 ? "a spool is not empty"
                 : absl::StrCat("job ", left->Label(), " is still ", StateName(left->state)));
  }
  CheckAcknowledged();
  totals_.jobs += std::ssize(requests_);
  totals_.lost_clients += clients_.lost();
}

}  // namespace weft
