#include "core/jobs/accrual.h"

#include <utility>

namespace weft {
namespace {

IndexSet FirstTasks(IndexSet tasks, int64_t count) {
  IndexSet first;
  for (; count > 0; --count, tasks.PopFront()) first.Append(tasks.front());
  return first;
}

}  // namespace

void BeginAccruing(State& state, size_t most) {
  if (!state.jobs().accruals().MayHaveTurns()) return;
  for (const auto& [id, tasks] : state.jobs().accruals().TakeTurns(most)) {
    Job job = *state.live().FindJob(id);
    // If only some tasks of an array have their turn, those become a record of their own.
    if (tasks < job.array_tasks.size()) {
      // The dependency is met, so the new records need not copy its terms.
      if (!job.dependencies.terms.empty()) {
        job.dependencies = {};
        state.jobs().Put(job);
      }
      const IndexSet first = FirstTasks(job.array_tasks, tasks);
      job = state.jobs().Detach(std::move(job), first);
    }
    job.accrue_time = state.now();
    state.jobs().Put(std::move(job));
  }
}

}  // namespace weft
