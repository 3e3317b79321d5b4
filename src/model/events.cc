#include "model/events.h"

namespace weft {

JobEvent EventOf(const Job& job, Time now) {
  const JobSpec& spec = *job.spec;
  JobEvent event{0,
                 HasEnded(job.state) ? job.end_time : now,
                 job.id,
                 job.array_id,
                 job.array_tasks,
                 job.state,
                 job.restarts,
                 spec.owner.uid,
                 spec.owner.user,
                 spec.account,
                 spec.name};
  if (job.state == JobState::kRunning) event.nodes = job.attempt->allocation->HostList();
  if (job.attempt && HasEnded(job.state)) {
    event.exit_code = job.attempt->result.exit_code;
    event.signal = job.attempt->result.signal;
  }
  return event;
}

Job JobOf(const JobEvent& event) {
  return {
      .id = event.id,
      .array_id = event.array_id,
      .array_tasks = event.array_tasks,
      .spec = std::make_shared<JobSpec>(JobSpec{.name = event.name,
                                                .account = event.account,
                                                .owner = {.uid = event.uid, .user = event.user}}),
      .state = event.state};
}

}  // namespace weft
