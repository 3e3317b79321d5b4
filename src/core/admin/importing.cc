#include "core/admin/importing.h"

#include "base/text.h"
#include "core/admin/audit.h"

namespace weft {

uint32_t ReserveJobIds(State& state, const Caller& caller, uint32_t least) {
  if (const uint32_t before = state.jobs().next_id(); least > before) {
    state.jobs().SkipIdsBelow(least);
    Audit(state, caller, {"Import Job Ids", "NextJobId", absl::StrCat(before, " -> ", least)});
  }
  return state.jobs().next_id();
}

void AddPastJob(State& state, Job job) { state.batch().KeepImportedJob(std::move(job)); }

void AddPastSteps(State& state, const Job& job, const std::vector<Step>& steps) {
  for (const Step& step : steps)
    state.batch().KeepStep({{job.id, job.restarts, StepKind::kSrun, step.id}, step});
}

void FinishImport(State& state, const Caller& caller, const UsageBook& earlier,
                  ImportRecord record) {
  state.ImportUsage(earlier, record.usage);
  record.usage.charged_until = state.usage().usage().charged_until();
  record.usage.log_decay = state.usage().usage().log_decay();
  Audit(state, caller,
        {"Import Usage", record.cluster, Plural(std::ssize(record.usage.records), "record")});
  state.batch().KeepImportRecord(std::make_shared<const ImportRecord>(std::move(record)));
}

}  // namespace weft
