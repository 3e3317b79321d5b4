#include "query/explain.h"

#include <algorithm>
#include <cstring>
#include <set>

#include "sched/placement/placement.h"

namespace weft {
namespace {

std::string FailureReason(const Interface& interface, const StepResult& result) {
  if (result.stalled) return "Stalled";
  if (!result.launch_error.empty()) return "JobLaunchFailure, " + result.launch_error;
  if (result.signal == 0 || !interface.names_fatal_signal) return "NonZeroExitCode";
  return absl::StrCat("RaisedSignal:", result.signal, "(", strsignal(result.signal), ")");
}

std::string EndReason(const Snapshot& snapshot, const Job& job) {
  switch (job.state) {
    case JobState::kTimeout:
      return job.attempt->stop_cause == StopCause::kInactiveClient ? "InactiveLimit" : "TimeLimit";
    case JobState::kRunning:
      return job.attempt->phase == Phase::kProlog ? "Prolog" : "None";
    case JobState::kOutOfMemory:
      return "OutOfMemory";
    case JobState::kNodeFail:
      return !job.attempt || job.attempt->outcome == JobState::kNodeFail ||
                     job.attempt->result.stopped || job.attempt->is_interrupted
                 ? "NodeDown"
                 : "SystemFailure";
    case JobState::kDeadline:
      return "DeadLine";
    case JobState::kFailed:
      return FailureReason(snapshot.cluster().settings.interface(), job.attempt->result);
    default:
      if (job.attempt && job.attempt->stop_cause == StopCause::kIdleGpus) return "IdleGPU";
      return job.dependencies.Overall() == Verdict::kFailed ? "DependencyNeverSatisfied" : "None";
  }
}

std::string StartedReason(const Snapshot& snapshot, const Job& job) {
  const std::optional<UnresponsiveNodes> awaited = FindUnresponsiveNodes(snapshot, job);
  if (!awaited)
    return job.attempt->AwaitsReplacement() && !job.attempt->IsEnding() ? "AutoResume"
                                                                        : EndReason(snapshot, job);
  return absl::StrCat("NodeDown, waits for ", awaited->nodes, " to answer or ",
                      awaited->alternative);
}

}  // namespace

// A node that is still in service has been out of touch only briefly. That is worth reporting only
// if the job is waiting for it to complete.
std::optional<UnresponsiveNodes> FindUnresponsiveNodes(const Snapshot& snapshot, const Job& job) {
  std::vector<NodeIndex> nodes;
  const std::shared_ptr<const Allocation> allocation = job.attempt->HeldAllocation();
  for (const NodeAllocation& held : allocation->nodes) {
    const std::optional<NodeIndex> index = snapshot.layout->FindNode(held.node);
    if (index && !snapshot.node(*index).agent &&
        (job.state == JobState::kCompleting || !snapshot.node(*index).record.InService()))
      nodes.push_back(*index);
  }
  if (nodes.empty()) return std::nullopt;
  return UnresponsiveNodes{snapshot.cluster().HostList(nodes),
                           job.attempt->lease > Duration()          ? "the job lease to end"
                           : job.attempt->resume_lease > Duration() ? "the resume lease to end"
                           : snapshot.cluster().settings.hosts.fence_program.empty() ? "be set DOWN"
                                                                                     : "be fenced"};
}

const Job* FindOwningJob(const Snapshot& snapshot, NodeIndex node) {
  const NodeLayout& layout = snapshot.layout->node(node);
  if (!layout.tracks_users) return nullptr;
  for (const NodeJob& running : snapshot.node(node).jobs) {
    const Job* job = snapshot.FindJob(running.job);
    const PartitionColumns* columns = layout.ColumnsOf(
        snapshot.layout->PlacementRules(job->attempt->allocation->partition).get());
    if (job->request->exclusive_user || (columns != nullptr && columns->exclusive_user)) return job;
  }
  return nullptr;
}

std::vector<LicenseView> LicenseUse(const Snapshot& snapshot, Time now) {
  std::vector<LicenseView> pools;
  for (const ResourceCount& pool : snapshot.cluster().settings.licenses)
    pools.push_back({pool.name, pool.count, 0});
  if (pools.empty()) return pools;
  for (const Reservation& reservation : *snapshot.reservations) {
    for (const ResourceCount& held : reservation.licenses) {
      const auto pool = std::ranges::find(pools, held.name, &LicenseView::name);
      if (pool != pools.end() && reservation.IsActive(now)) pool->reserved += held.count;
    }
  }
  for (const Job* job : snapshot.StartedJobs()) {
    for (const ResourceCount& held : job->attempt->allocation->licenses) {
      const auto pool = std::ranges::find(pools, held.name, &LicenseView::name);
      if (pool != pools.end()) pool->used += held.count;
    }
  }
  return pools;
}

// A plan in which jobs hold their licences, but nothing of the nodes. It is made on first use.
ResourcePlan& Explainer::PlanOfReservations() {
  if (reservations_) return *reservations_;
  reservations_ =
      EmptyResourcePlan(snapshot_, WindowsOf(*snapshot_.layout, *snapshot_.reservations));
  if (snapshot_.cluster().settings.licenses.empty()) return *reservations_;
  for (const Job* job : snapshot_.StartedJobs()) {
    reservations_->Take(
        {.licenses = snapshot_.layout->LicenseAmounts(job->attempt->allocation->licenses),
         .reservation_id = ReservationIdOf(job->request->reservation)},
        kNoTime, ExpectedEnd(*job, now_));
  }
  return *reservations_;
}

Amounts Explainer::FreeLicenses(const JobClass& job_class) {
  const ResourcePlan& plan = PlanOfReservations();
  Amounts most(snapshot_.cluster().settings.licenses.size());
  for (const Shape* shape : job_class.OpenShapes()) {
    if (shape->magnetic && !plan.Opening(*shape).Overlaps({now_, now_ + Duration(1)})) continue;
    const Amounts free = plan.LeastLicenses(shape->reservation_id, now_, plan.EndOf(*shape, now_));
    for (size_t i = 0; i < most.size(); ++i) most[i] = std::max(most[i], free[i]);
  }
  return most;
}

bool Explainer::LacksLicenses(const JobClass& job_class) {
  if (job_class.Best().fit->licenses.empty()) return false;
  const Amounts free = FreeLicenses(job_class);
  return std::ranges::none_of(job_class.OpenShapes(), [&free](const Shape* shape) {
    return std::ranges::equal(shape->licenses, free, std::less_equal());
  });
}

bool Explainer::LacksNodes(const Shape& shape) {
  const auto [cached, is_new] = lacking_.try_emplace(&shape);
  if (is_new) {
    cached->second = !Place(*snapshot_.layout, shape, [this](NodeIndex node) {
      return snapshot_.node(node).Usable() ? snapshot_.layout->node(node).capacity : Amounts();
    });
  }
  return cached->second;
}

// The host list of the nodes that are out of service, if the job cannot run without them, or "".
std::string Explainer::UnavailableNodes(const JobClass& job_class) {
  const auto usable = [this](NodeIndex node) { return snapshot_.node(node).Usable(); };
  if (std::ranges::any_of(job_class.choices, [this](const PartitionChoice& choice) {
        return !choice.obstacle && !LacksNodes(*choice.shape);
      }))
    return "";
  std::set<NodeIndex> missing;
  for (const Shape* shape : job_class.OpenShapes()) {
    const bool required_are_usable = std::ranges::all_of(shape->required, usable);
    for (const NodePool& pool : shape->eligible->pools) {
      for (const NodeIndex node : required_are_usable ? pool.nodes : shape->required) {
        if (!usable(node)) missing.insert(node);
      }
    }
  }
  return snapshot_.cluster().HostList({missing.begin(), missing.end()});
}

// The reason to show if reservations alone would keep the job from starting now, or "".
std::string Explainer::ReservationReason(const JobClass& job_class) {
  const Reservations& all = *snapshot_.reservations;
  if (all.empty()) return "";

  bool maintenance = false;
  for (const Shape* shape : job_class.OpenShapes()) {
    if (PlanOfReservations().PlaceAt(*shape, now_)) return "";
    if (shape->magnetic) continue;
    if (shape->reservation_id != 0) return "Reservation";
    maintenance |= std::ranges::any_of(all, [&](const Reservation& each) {
      return each.maintenance && each.start < now_ + shape->PlannedLength();
    });
  }
  return maintenance ? "ReqNodeNotAvail, Reserved for maintenance"
                     : "ReqNodeNotAvail, May be reserved for other job";
}

void Explainer::AddPriorities(const Job& job, const JobClass& job_class, JobView& view) const {
  const QueueKey key = KeyOf(snapshot_.cluster().settings.priority, job);
  for (const PartitionChoice& choice : job_class.choices) {
    const uint32_t priority = choice.ranking.PriorityOf(key, snapshot_.PriorityContextAt(now_));
    view.priority = std::max(view.priority, priority);
    // A partition is listed once, with the first of its choices.
    if (with_factors_ && choice.shape != nullptr &&
        (view.priorities.empty() ||
         view.priorities.back().partition != choice.shape->partition->name))
      view.priorities.push_back(
          {choice.shape->partition->name, priority,
           job_class.Factors(choice, job.accrue_time, snapshot_.PriorityContextAt(now_))});
  }
}

const ClassBlocker& Explainer::BlockerOf(const JobClass& job_class) {
  using Kind = ClassBlocker::Kind;
  const auto [cached, is_new] = blockers_.try_emplace(&job_class);
  ClassBlocker& blocker = cached->second;
  if (!is_new) return blocker;
  if (const auto& obstacle = job_class.Best().obstacle) {
    blocker = {Kind::kObstacle, obstacle->reason};
  } else if (const std::string nodes = UnavailableNodes(job_class); !nodes.empty()) {
    blocker = {Kind::kUnavailableNodes, "ReqNodeNotAvail, UnavailableNodes:" + nodes};
  } else if (LacksLicenses(job_class)) {
    blocker = {Kind::kLicenses, "Licenses"};
  } else if (std::string reason = ReservationReason(job_class); !reason.empty()) {
    blocker = {Kind::kReservation, std::move(reason)};
  }
  return blocker;
}

std::string Explainer::WaitReason(const Job& job, const JobClass& job_class) {
  if (job.hold != Hold::kNone) return job.hold == Hold::kByUser ? "JobHeldUser" : "JobHeldAdmin";
  const Verdict verdict = job.dependencies.Overall();
  if (verdict == Verdict::kFailed) return "DependencyNeverSatisfied";
  if (verdict == Verdict::kUnfulfilled) return "Dependency";
  if (job.begin_time > now_) return "BeginTime";
  if (snapshot_.Throttled(job)) return "JobArrayTaskLimit";
  if (job.WaitsToResume() && !job_class.Best().obstacle) return "AutoResume";
  const Plan& plan = *snapshot_.plan;
  const auto planned = plan.starts.find(job.id);
  if (const auto limited = plan.limited.find(&job_class);
      !job_class.Best().obstacle && planned == plan.starts.end() && limited != plan.limited.end())
    return limited->second.limit->reason;
  if (const ClassBlocker& blocker = BlockerOf(job_class); blocker.kind != ClassBlocker::Kind::kNone)
    return blocker.reason;
  const bool first =
      planned != plan.starts.end()
          ? planned->second.first_in_partition
          : !plan.roomless.empty() &&
                std::ranges::any_of(job_class.choices, [&plan](const PartitionChoice& choice) {
                  return plan.roomless.contains(choice.shape) && !choice.IsMagnetic();
                });
  return first ? "Resources" : "Priority";
}

std::string Explainer::HetWaitReason(const Job& job, const JobClass& job_class) {
  std::string reason = WaitReason(job, job_class);
  for (const JobEntry* other : snapshot_.ComponentsOf(job)) {
    if (reason != "Resources" && reason != "Priority") break;
    if (other->job.state != JobState::kPending) return "Cleaning";
    if (std::string theirs = WaitReason(other->job, *snapshot_.ClassOf(*other));
        theirs != "Priority")
      reason = std::move(theirs);
  }
  return reason;
}

JobView Explainer::View(Job job, const JobClass* job_class) {
  JobView view{std::move(job)};
  Fill(view, job_class);
  return view;
}

void Explainer::Fill(JobView& view, const JobClass* job_class) {
  const Job& job = view.job;
  view.reason = job_class != nullptr    ? HetWaitReason(job, *job_class)
                : HoldsNodes(job.state) ? StartedReason(snapshot_, job)
                                        : EndReason(snapshot_, job);
  if (job.hold == Hold::kNone && job.attempt)
    view.priority = job.fixed_priority > 0 ? job.fixed_priority : job.attempt->priority;
  if (job.hold == Hold::kNone && job_class != nullptr) AddPriorities(job, *job_class, view);
  if (job_class != nullptr) {
    if (const auto resumes = snapshot_.plan->resumes.find(job.id);
        resumes != snapshot_.plan->resumes.end()) {
      view.expected_start = std::max(resumes->second, now_);
      view.start_is_reserved = true;
    } else if (const auto planned = snapshot_.plan->starts.find(job.id);
               planned != snapshot_.plan->starts.end()) {
      view.expected_start = std::max(planned->second.start, now_);
      view.start_is_reserved = true;
      view.expected_nodes = snapshot_.cluster().HostList(planned->second.Nodes());
    } else if (const Estimate* estimate = estimates_ != nullptr && job.hold == Hold::kNone
                                              ? estimates_->Find(job.id)
                                              : nullptr) {
      view.expected_start = std::max({estimate->start, job.begin_time, now_});
      view.start_is_rough = estimate->nodes.empty();
      view.expected_nodes = estimates_->layout->cluster().HostList(estimate->nodes);
      // The forecast plans components one by one, and the latest of them decides.
      for (const JobEntry* component : snapshot_.ComponentsOf(job)) {
        if (const Estimate* other = estimates_->Find(component->job.id))
          view.expected_start = std::max(view.expected_start, other->start);
      }
    } else if (job.begin_time > now_) {
      view.expected_start = job.begin_time;
    }
  }
}

}  // namespace weft
