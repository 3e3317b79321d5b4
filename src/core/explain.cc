#include "core/explain.h"

#include <algorithm>
#include <set>

#include "policy/priority.h"
#include "sched/placement.h"

namespace weft {
namespace {

std::string EndReason(const Job& job) {
  switch (job.state) {
    case JobState::kTimeout:
      return job.run->abandoned ? "InactiveLimit" : "TimeLimit";
    case JobState::kOutOfMemory:
      return "OutOfMemory";
    case JobState::kNodeFail:
      return "NodeDown";
    case JobState::kDeadline:
      return "DeadLine";
    case JobState::kFailed:
      if (job.run->result.launch_error.empty()) return "NonZeroExitCode";
      return "JobLaunchFailure, " + job.run->result.launch_error;
    default:
      return job.dependencies.Overall() == Verdict::kFailed ? "DependencyNeverSatisfied" : "None";
  }
}

bool LacksLicenses(const Snapshot& snapshot, const JobClass& job_class) {
  if (job_class.licenses.empty()) return false;
  return std::ranges::any_of(LicenseUse(snapshot), [&job_class](const LicenseView& pool) {
    const auto wanted = std::ranges::find(job_class.licenses, pool.name, &ResourceCount::name);
    return wanted != job_class.licenses.end() && wanted->count > pool.total - pool.used;
  });
}

}  // namespace

std::vector<LicenseView> LicenseUse(const Snapshot& snapshot) {
  std::vector<LicenseView> pools;
  for (const ResourceCount& pool : snapshot.cluster().settings.licenses)
    pools.push_back({pool.name, pool.count, 0});
  if (pools.empty()) return pools;
  for (const Job* job : snapshot.StartedJobs()) {
    for (const ResourceCount& held : job->run->allocation->licenses) {
      const auto pool = std::ranges::find(pools, held.name, &LicenseView::name);
      if (pool != pools.end()) pool->used += held.count;
    }
  }
  return pools;
}

// The nodes out of service, if the job could not run without them.
std::string Explainer::UnavailableNodes(const JobClass& job_class) const {
  const auto usable = [this](NodeIndex node) { return snapshot_.node(node).Usable(); };
  const auto capacity = [&](NodeIndex node) {
    return usable(node) ? snapshot_.layout->node(node).capacity : Amounts();
  };
  std::set<NodeIndex> missing;
  for (const Shape* shape : job_class.OpenShapes()) {
    if (Place(*snapshot_.layout, *shape, capacity)) return "";
    const bool required_are_usable = std::ranges::all_of(shape->required, usable);
    for (const NodePool& pool : shape->pools) {
      for (const NodeIndex node : required_are_usable ? pool.nodes : shape->required) {
        if (!usable(node)) missing.insert(node);
      }
    }
  }
  return snapshot_.cluster().HostList({missing.begin(), missing.end()});
}

const std::string& Explainer::ClassReason(const JobClass& job_class) {
  const auto [place, is_new] = class_reasons_.try_emplace(&job_class);
  std::string& reason = place->second;
  if (!is_new) return reason;
  if (const std::optional<Obstacle>& obstacle = job_class.Best().obstacle) {
    reason = std::string(obstacle->reason);
  } else if (const std::string nodes = UnavailableNodes(job_class); !nodes.empty()) {
    reason = "ReqNodeNotAvail, UnavailableNodes:" + nodes;
  } else if (LacksLicenses(snapshot_, job_class)) {
    reason = "Licenses";
  }
  return reason;
}

std::string Explainer::WaitReason(const Job& job, const JobClass& job_class) {
  if (job.hold != Hold::kNone) return job.hold == Hold::kByUser ? "JobHeldUser" : "JobHeldAdmin";
  const Verdict verdict = job.dependencies.Overall();
  if (verdict == Verdict::kFailed) return "DependencyNeverSatisfied";
  if (verdict == Verdict::kUnfulfilled) return "Dependency";
  if (job.begin_time > now_) return "BeginTime";
  if (snapshot_.Throttled(job)) return "JobArrayTaskLimit";
  if (const std::string& reason = ClassReason(job_class); !reason.empty()) return reason;
  const auto reservation = snapshot_.plan.find(job.id);
  return reservation != snapshot_.plan.end() && reservation->second.first_in_partition ? "Resources"
                                                                                       : "Priority";
}

JobView Explainer::View(Job job, const JobClass* job_class) {
  JobView view{.reason = job_class != nullptr ? WaitReason(job, *job_class) : EndReason(job),
               .priority = Priority(job)};
  if (job_class != nullptr) {
    if (const auto reserved = snapshot_.plan.find(job.id); reserved != snapshot_.plan.end()) {
      view.expected_start = std::max(reserved->second.start, now_);
      view.start_is_reserved = true;
      view.expected_nodes = snapshot_.cluster().HostList(reserved->second.nodes);
    } else if (estimates_ != nullptr && job.hold == Hold::kNone &&
               estimates_->jobs.contains(job.id)) {
      const Estimate& estimate = estimates_->jobs.at(job.id);
      view.expected_start = std::max({estimate.start, job.begin_time, now_});
      view.expected_nodes = estimates_->layout->cluster().HostList(estimate.nodes);
    } else if (job.begin_time > now_) {
      view.expected_start = job.begin_time;
    }
  }
  view.job = std::move(job);
  return view;
}

}  // namespace weft
