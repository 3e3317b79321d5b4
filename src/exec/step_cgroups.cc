#include "exec/step_cgroups.h"

#include <sys/resource.h>

#include <algorithm>
#include <utility>

#include "os/file.h"
#include "os/process.h"

namespace weft {
namespace {

int64_t Micros(const timeval& time) { return (time.tv_sec * 1'000'000) + time.tv_usec; }

}  // namespace

StepCgroups::StepCgroups(const spool::ShepherdSpec& spec) : spec_(spec) {
  for (const spool::NodeSpec& node : spec.nodes()) {
    job_.emplace_back(spec.cgroups(), node.job_cgroup());
    own_.push_back(job_.back().Child(spec.cgroup_name()));
  }
}

absl::Status StepCgroups::CreateOn(int node) {
  const spool::NodeSpec& limits = spec_.nodes(node);
  const Cgroup& job = job_[static_cast<size_t>(node)];
  const Cgroup& own = own_[static_cast<size_t>(node)];
  WEFT_RETURN_IF_ERROR(job.Create());
  WEFT_RETURN_IF_ERROR(job.AllowChildren());
  WEFT_RETURN_IF_ERROR(own.Create());
  // Limits are set only once the child exists. Before that, another step could remove the job's
  // group. The step's limits come first, because cgroup v1 gives no group fewer CPUs than its child
  // has.
  const auto& cpus = limits.cpus().empty() ? limits.job_cpus() : limits.cpus();
  WEFT_RETURN_IF_ERROR(
      own.SetLimits({limits.memory_bytes(), spec_.swap_percent(), {cpus.begin(), cpus.end()}}));
  WEFT_RETURN_IF_ERROR(job.SetLimits({limits.job_memory_bytes(),
                                      spec_.swap_percent(),
                                      {limits.job_cpus().begin(), limits.job_cpus().end()},
                                      limits.max_processes()}));
  return own.FilterDevices(limits.device_rules());
}

absl::Status StepCgroups::Create() {
  // CreateOn fails, and is repeated, if a step that is ending removes the job's group while it is
  // still empty, or if another new step has not yet narrowed its CPUs.
  constexpr std::chrono::seconds kPatience(5);
  for (int node = 0; node < spec_.nodes_size(); ++node) {
    absl::Status status;
    if (!WaitUntil(kPatience, [&] { return (status = CreateOn(node)).ok(); })) return status;
  }
  return absl::OkStatus();
}

bool StepCgroups::Freeze(bool frozen) {
  return std::ranges::all_of(own_, [frozen](const Cgroup& group) { return group.Freeze(frozen); });
}

void StepCgroups::Kill() { std::ranges::for_each(own_, &Cgroup::Kill); }

bool StepCgroups::LacksPeakMemory() const {
  return !own_.front().PeakMemory() && own_.front().CurrentMemory();
}

void StepCgroups::SampleMemory() {
  int64_t peak = sampled_peak_;
  for (const Cgroup& group : own_) peak = std::max(peak, group.CurrentMemory().value_or(0));
  for (const Cgroup& job : job_)
    sampled_job_peak_ = std::max(sampled_job_peak_, job.CurrentMemory().value_or(0));
  if (std::exchange(sampled_peak_, peak) != peak && !spec_.peak_file().empty())
    ReplaceFile(spec_.peak_file(), absl::StrCat(peak), 0600).IgnoreError();
}

void StepCgroups::Measure(v1::RunResult& result) const {
  rusage reaped{};
  getrusage(RUSAGE_CHILDREN, &reaped);
  for (const Cgroup& group : own_) {
    const auto all = &group == &own_.front()
                         ? std::pair(Micros(reaped.ru_utime), Micros(reaped.ru_stime))
                         : std::pair<int64_t, int64_t>();
    const auto [user, system] = group.CpuMicros().value_or(all);
    result.set_user_cpu_micros(result.user_cpu_micros() + user);
    result.set_system_cpu_micros(result.system_cpu_micros() + system);
    result.set_peak_memory_bytes(std::max(
        result.peak_memory_bytes(),
        group.PeakMemory().value_or(std::max<int64_t>(sampled_peak_, reaped.ru_maxrss * 1024))));
    result.set_out_of_memory(result.out_of_memory() || group.SawOomKill());
  }
  for (const Cgroup& job : job_)
    result.set_job_peak_memory_bytes(
        std::max(result.job_peak_memory_bytes(), job.PeakMemory().value_or(sampled_job_peak_)));
}

bool StepCgroups::SawForkRefused() const {
  // Cgroup v1 counts a refusal in the group of the process that forked, and v2 in the job's.
  return std::ranges::any_of(own_, &Cgroup::SawForkRefused) ||
         std::ranges::any_of(job_, &Cgroup::SawForkRefused);
}

void StepCgroups::Remove() {
  std::ranges::for_each(own_, &Cgroup::Remove);
  std::ranges::for_each(job_, &Cgroup::RemoveIfEmpty);
}

}  // namespace weft
