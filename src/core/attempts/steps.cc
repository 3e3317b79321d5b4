#include "core/attempts/steps.h"

#include <algorithm>

#include "core/attempts/orders.h"
#include "policy/access.h"
#include "sched/placement/step_layout.h"

namespace weft {
namespace {

template <typename Key, typename Member>
const Step* FindBy(const Job& job, const Key& key, Member member) {
  const auto found = std::ranges::find(job.attempt->steps, key, member);
  return found == job.attempt->steps.end() ? nullptr : &*found;
}

JobState FinalStepState(const StepResult& result) {
  if (result.lost) return JobState::kNodeFail;
  if (result.timed_out) return JobState::kTimeout;
  if (result.out_of_memory) return JobState::kOutOfMemory;
  if (result.stopped || result.signal != 0) return JobState::kCancelled;
  return result.exit_code == 0 && result.launch_error.empty() ? JobState::kCompleted
                                                              : JobState::kFailed;
}

absl::Status CheckRequest(const State& state, const Job& job, const StepRequest& request) {
  const ResourceRequest& asked = request.resources;
  const size_t texts = request.name.size() + request.idempotency_key.size() + asked.gres.size() +
                       asked.gpus.size() + asked.gpus_per_node.size() + asked.gpus_per_task.size() +
                       asked.constraint.size();
  if (texts > kMaxTextBytes ||
      asked.required_nodes.size() + asked.excluded_nodes.size() > kMaxListBytes) {
    return Invalid("Invalid request: a step's texts may have ", kMaxTextBytes,
                   " bytes, and its lists of nodes ", kMaxListBytes);
  }
  if (job.state == JobState::kPending) return Refused("Job is pending execution");
  if (job.state == JobState::kCompleting)
    return Refused("Job/step already completing or completed");
  if (job.state == JobState::kSuspended)
    return absl::ResourceExhaustedError(
        "Requested operation is presently disabled: the job is suspended");
  if (!job.attempt->prologs.empty())
    return absl::ResourceExhaustedError("Requested nodes are busy: their Prolog is running");
  const uint32_t limit = state.cluster().settings.max_step_count;
  return job.attempt->last_step_id < std::min(limit, kMaxSrunSteps)
             ? absl::OkStatus()
             : Refused("Step limit reached for this job: MaxStepCount is ", limit);
}

}  // namespace

const Step* FindStep(const Job& job, uint32_t step_id) { return FindBy(job, step_id, &Step::id); }
const Step* FindStep(const Job& job, Text label) {
  return FindBy(job, std::string(label), &Step::label);
}

absl::StatusOr<StepGrant> CreateStep(State& state, const Caller& caller,
                                     const StepRequest& request) {
  const Job* live = state.live().FindJob(request.job);
  if (live == nullptr) {
    WEFT_ASSIGN_OR_RETURN(const std::vector<Job> ended, state.Ended({.id = request.job}));
    return ended.empty() ? Invalid("Invalid job id specified")
                         : Refused("Job/step already completing or completed");
  }
  Job job = *live;
  WEFT_RETURN_IF_ERROR(RequireOwnerOrAdmin(caller, job));
  if (job.attempt && !request.idempotency_key.empty()) {
    if (const Step* known = FindBy(job, request.idempotency_key, &Step::idempotency_key))
      return StepGrant{job, *known};
  }
  WEFT_RETURN_IF_ERROR(CheckRequest(state, job, request));
  WEFT_ASSIGN_OR_RETURN(Step step, LayOutStep(state.cluster(), job, request));
  std::map<AgentId, uint32_t> hosts;
  for (StepNode& node : step.nodes) {
    const AgentId agent = state.AgentOf(job, node.position);
    node.host = hosts.emplace(agent, hosts.size()).first->second;
    if (agent != AgentId()) continue;
    return absl::ResourceExhaustedError(absl::StrCat(
        "Requested nodes are busy: ", job.attempt->allocation->nodes[node.position].node,
        " does not respond"));
  }
  step.name = request.name;
  step.idempotency_key = request.idempotency_key;
  step.time_limit = std::clamp(request.resources.time_limit, Duration(), kUnlimited);
  step.start_time = state.now();
  const bool numbered = !request.interactive || FindStep(job, kInteractiveStep) != nullptr;
  EditAttempt(job, [&](Attempt& attempt) {
    step.id = ++attempt.last_step_id;
    step.label = numbered ? absl::StrCat(attempt.numbered_steps++) : std::string(kInteractiveStep);
    attempt.steps.push_back(step);
  });
  SendStepLaunch(state, job, step);
  state.Put(job);
  EditAttempt(job, [](Attempt& attempt) { attempt.steps.clear(); });
  return StepGrant{std::move(job), std::move(step)};
}

void CancelStep(State& state, Job job, uint32_t step_id) {
  EditAttempt(job, [step_id](Attempt& attempt) {
    std::ranges::find(attempt.steps, step_id, &Step::id)->state = JobState::kCompleting;
  });
  SendToStep(state, job, *FindStep(job, step_id), {.kind = OrderKind::kStop});
  state.Put(std::move(job));
}

Job EndStepOn(State& state, Job job, uint32_t step_id, Witness witness, const StepResult& result) {
  EditAttempt(job, [&](Attempt& attempt) {
    const auto step = std::ranges::find(attempt.steps, step_id, &Step::id);
    for (StepNode& node : step->nodes) node.done |= witness.SpeaksFor(state, job, node.position);
    AddResult(step->result, result);
    if (!std::ranges::all_of(step->nodes, &StepNode::done)) return;
    const Time latest = std::max(state.now(), step->start_time);
    Time& end = step->result.end_time;
    end = end == kNoTime ? latest : std::clamp(end, step->start_time, latest);
    step->state = FinalStepState(step->result);
    step->idempotency_key.clear();
    AddResult(attempt.steps_result, step->result);
    state.KeepStep({{job.id, job.restarts, StepKind::kSrun, step_id}, std::move(*step)});
    attempt.steps.erase(step);
  });
  return job;
}

}  // namespace weft
