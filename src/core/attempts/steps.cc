#include "core/attempts/steps.h"

#include <algorithm>

#include "core/attempts/advance.h"
#include "core/attempts/launches.h"
#include "core/attempts/orders.h"
#include "policy/access.h"
#include "sched/placement/step_layout.h"

namespace weft {
namespace {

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
  if (job.attempt->phase == Phase::kBooting)
    return absl::ResourceExhaustedError("Requested nodes are busy: they are being made ready");
  if (job.attempt->phase != Phase::kRunning)
    return absl::ResourceExhaustedError("Requested nodes are busy: their Prolog is running");
  const uint32_t limit = state.cluster().settings.max_step_count;
  return job.attempt->last_step_id < std::min(limit, kMaxSrunSteps)
             ? absl::OkStatus()
             : Refused("Step limit reached for this job: MaxStepCount is ", limit);
}

// For a step that has ended on all its nodes. Takes it out of the attempt, and returns it with its
// result and final state.
Step TakeEndedStep(Attempt& attempt, uint32_t id, Time now) {
  Step step = *attempt.FindStep(id);
  std::erase_if(attempt.steps, [id](const auto& each) { return each->id == id; });
  for (const StepNode& part : step.nodes) {
    AttemptNode node = attempt.nodes[part.slot];
    const auto ended = std::ranges::find(node.ended_parts, id, &EndedPart::step);
    if (ended == node.ended_parts.end()) continue;
    AddResult(step.result, ended->result);
    node.ended_parts.erase(ended);
    attempt.nodes.Set(part.slot, std::move(node));
  }
  const Time latest = std::max(now, step.start_time);
  Time& end = step.result.end_time;
  end = end == kNoTime ? latest : std::clamp(end, step.start_time, latest);
  step.state = FinalStepState(step.result);
  step.idempotency_key.clear();
  AddResult(attempt.steps_result, step.result);
  return step;
}

}  // namespace

absl::StatusOr<StepGrant> CreateStep(State& state, const Caller& caller,
                                     const StepRequest& request) {
  const Job* live = state.live().FindJob(request.job);
  if (live == nullptr) {
    WEFT_ASSIGN_OR_RETURN(const std::vector<Job> ended, state.jobs().Ended({.id = request.job}));
    return ended.empty() ? Invalid("Invalid job id specified")
                         : Refused("Job/step already completing or completed");
  }
  Job job = *live;
  WEFT_RETURN_IF_ERROR(RequireOwnerOrAdmin(caller, job));
  if (job.attempt && !request.idempotency_key.empty()) {
    for (const auto& known : job.attempt->steps) {
      if (known->idempotency_key == request.idempotency_key) return StepGrant{job, *known};
    }
  }
  WEFT_RETURN_IF_ERROR(CheckRequest(state, job, request));
  WEFT_ASSIGN_OR_RETURN(Step step, LayOutStep(state.cluster(), job, request));
  std::map<AgentId, uint32_t> hosts;
  for (StepNode& node : step.nodes) {
    const AgentId agent = state.nodes().AgentOf(job, node.slot);
    node.host = hosts.emplace(agent, hosts.size()).first->second;
    if (agent != AgentId()) continue;
    return absl::ResourceExhaustedError(
        absl::StrCat("Requested nodes are busy: ", job.attempt->allocation->nodes[node.slot].node,
                     " does not respond"));
  }
  step.name = request.name;
  step.idempotency_key = request.idempotency_key;
  step.time_limit = std::clamp(request.resources.time_limit, Duration(), kUnlimited);
  step.start_time = state.now();
  const bool numbered = !request.interactive || job.attempt->FindStep(kInteractiveStep) != nullptr;
  EditAttempt(job, [&](Attempt& attempt) {
    step.id = ++attempt.last_step_id;
    step.label = numbered ? absl::StrCat(attempt.numbered_steps++) : std::string(kInteractiveStep);
    attempt.steps.push_back(std::make_shared<const Step>(step));
    for (const StepNode& part : step.nodes) {
      AttemptNode node = attempt.nodes[part.slot];
      node.steps.push_back(step.id);
      attempt.nodes.Set(part.slot, std::move(node));
    }
  });
  SendStepLaunch(state, job, step);
  state.jobs().Put(job);
  EditAttempt(job, [](Attempt& attempt) { attempt.steps.clear(); });
  return StepGrant{std::move(job), std::move(step)};
}

void CancelStep(State& state, Job job, uint32_t step_id) {
  EditAttempt(job, [step_id](Attempt& attempt) {
    for (std::shared_ptr<const Step>& step : attempt.steps) {
      if (step->id != step_id) continue;
      auto cancelled = std::make_shared<Step>(*step);
      cancelled->state = JobState::kCompleting;
      step = std::move(cancelled);
    }
  });
  SendToStep(state, job, *job.attempt->FindStep(step_id), {.kind = OrderKind::kStop});
  state.jobs().Put(std::move(job));
}

void EndStepOn(State& state, Job job, uint32_t step_id, std::span<const Slot> slots,
               const StepResult& result) {
  std::vector<Slot> ended_on;
  EditAttempt(job, [&](Attempt& attempt) {
    for (const Slot slot : slots) {
      if (!attempt.nodes[slot].RunsStep(step_id)) continue;
      AttemptNode node = attempt.nodes[slot];
      std::erase(node.steps, step_id);
      // The result is for all these nodes together, so only one of them keeps it.
      if (ended_on.empty()) node.ended_parts.push_back({step_id, result});
      attempt.nodes.Set(slot, std::move(node));
      ended_on.push_back(slot);
    }
    if (attempt.nodes.CountRunning(step_id) > 0) return;
    state.batch().KeepStep({{job.id, job.restarts, StepKind::kSrun, step_id},
                            TakeEndedStep(attempt, step_id, state.now())});
  });
  Advance(state, std::move(job), {.slots = ended_on});
}

}  // namespace weft
