#include "daemon/controller/attendance.h"

#include "os/process.h"
#include "policy/access.h"

namespace weft {

Attendance::Attendance(Engine& engine)
    : engine_(engine), patrol_([this](const std::stop_token& stop) {
        std::mutex idle;
        std::unique_lock lock(idle);
        while (!std::condition_variable_any().wait_for(lock, stop, Duration(2),
                                                       [&stop] { return stop.stop_requested(); }))
          Patrol();
      }) {}

void Attendance::End(JobAction action, JobId id) {
  engine_.Post([action, id](Core& core) {
    const Caller controller{.owner = {.user = "root"}, .is_admin = true};
    core.ControlJobs(controller, {.action = action, .filter = {.jobs = {absl::StrCat(id.value())}}})
        .IgnoreError();
  });
}

absl::Status Attendance::Attend(const Caller& caller, JobId id, std::optional<JobState> state,
                                absl::FunctionRef<bool()> hung_up) {
  constexpr Duration kLongestWait(5);
  const Time until = Now() + kLongestWait;
  for (auto seen = engine_.snapshot();;
       seen = engine_.AwaitChange(seen.get(), std::chrono::milliseconds(200))) {
    const Job* job = seen->FindJob(id);
    if (job == nullptr) return absl::OkStatus();
    WEFT_RETURN_IF_ERROR(RequireOwnerOrAdmin(caller, *job));
    if (hung_up()) {
      if (job->spec->attended && job->state != JobState::kCompleting && !closing_)
        End(JobAction::kCancel, id);
      return absl::CancelledError();
    }
    if (job->spec->attended) {
      const std::scoped_lock lock(mutex_);
      Signs& signs = signs_.try_emplace(id, Signs{Now(), Now()}).first->second;
      signs.present = Now();
      if (state) signs.awake = Now();
    }
    if (state && (job->state != *state || Now() >= until)) return absl::OkStatus();
  }
}

void Attendance::Patrol() {
  constexpr Duration kLongestAbsence(60);
  const auto live = engine_.snapshot();
  const Duration limit = live->cluster().settings.inactive_limit;
  const Time now = Now();
  std::vector<std::pair<JobAction, JobId>> endings;
  {
    const std::scoped_lock lock(mutex_);
    std::erase_if(signs_,
                  [&live](const auto& entry) { return live->FindJob(entry.first) == nullptr; });
    live->jobs.ForEach([&](const JobEntry& entry) {
      const Job& job = entry.job;
      if (!job.spec->attended || job.state == JobState::kCompleting) return;
      Signs& signs = signs_.try_emplace(job.id, Signs{now, now}).first->second;
      // A job that has a step is in use, whatever has become of its client.
      if (job.run && !job.run->steps.empty()) signs = {now, now};
      if (now - signs.present > kLongestAbsence) {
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
