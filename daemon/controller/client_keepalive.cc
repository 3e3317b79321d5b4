#include "daemon/controller/client_keepalive.h"

#include "os/process.h"
#include "policy/access.h"

namespace weft {

void ClientKeepalive::End(JobAction action, JobId id) {
  engine_.Post([action, id](Core& core) {
    const Caller controller{.owner = {.user = "root"}, .is_admin = true};
    core.ControlJobs(controller, {.action = action, .filter = {.jobs = {absl::StrCat(id.value())}}})
        .IgnoreError();
  });
}

absl::Status ClientKeepalive::Attend(const Caller& caller, JobId id, std::optional<JobState> state,
                                     absl::FunctionRef<bool()> hung_up,
                                     absl::FunctionRef<bool()> cut_off) {
  constexpr Duration kLongestWait(5);
  const auto until = SinceBoot() + kLongestWait;
  for (auto seen = engine_.snapshot();;
       seen = engine_.AwaitChange(seen.get(), std::chrono::milliseconds(200))) {
    const Job* job = seen->FindJob(id);
    if (job == nullptr) return absl::OkStatus();
    WEFT_RETURN_IF_ERROR(RequireOwnerOrAdmin(caller, *job));
    if (cut_off() || hung_up()) {
      if (hung_up() && job->spec->attended && job->state != JobState::kCompleting && !closing_)
        End(JobAction::kCancel, id);
      return absl::CancelledError();
    }
    if (job->spec->attended) {
      const std::scoped_lock lock(mutex_);
      Signs& signs = signs_.try_emplace(id, Signs{SinceBoot(), SinceBoot()}).first->second;
      signs.present = SinceBoot();
      if (state) signs.awake = SinceBoot();
    }
    if (state && (job->state != *state || SinceBoot() >= until)) return absl::OkStatus();
  }
}

void ClientKeepalive::Patrol() {
  const auto live = engine_.snapshot();
  const Duration limit = live->cluster().settings.inactive_limit;
  const auto now = SinceBoot();
  std::vector<std::pair<JobAction, JobId>> endings;
  {
    const std::scoped_lock lock(mutex_);
    std::erase_if(signs_,
                  [&live](const auto& entry) { return live->FindJob(entry.first) == nullptr; });
    live->jobs.ForEach([&](const JobEntry& entry) {
      const Job& job = entry.job;
      if (!job.spec->attended || job.state == JobState::kCompleting) return;
      Signs& signs = signs_.try_emplace(job.id, Signs{now, now}).first->second;
      // A job that has a step is in use, whatever has become of its client. And if its node is
      // silent too, it may be the controller that is cut off.
      const auto node = job.attempt
                            ? live->cluster().FindNode(job.attempt->allocation->nodes.front().node)
                            : std::nullopt;
      if (node && (!job.attempt->steps.empty() || !live->node(*node).agent)) signs = {now, now};
      if (now - signs.present > longest_absence_) {
        endings.emplace_back(JobAction::kCancel, job.id);
      } else if (job.state == JobState::kRunning && limit > Duration() &&
                 now - signs.awake > limit) {
        endings.emplace_back(JobAction::kAbandon, job.id);
      }
    });
  }
  for (const auto& [action, id] : endings) End(action, id);
}

}  // namespace weft
