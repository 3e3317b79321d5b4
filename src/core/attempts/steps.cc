#include "core/attempts/steps.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "core/attempts/advance.h"
#include "core/attempts/auto_resume.h"
#include "core/attempts/launches.h"
#include "core/attempts/orders.h"
#include "core/attempts/resume_leases.h"
#include "core/attempts/silent_node.h"
#include "core/attempts/step_ports.h"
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
                       asked.tres_per_task.size() + asked.constraint.size();
  if (std::max(texts, request.submit_line.size()) > kMaxTextBytes ||
      asked.required_nodes.size() + asked.excluded_nodes.size() > kMaxListBytes) {
    return Invalid("Invalid request: a step's texts may have ", kMaxTextBytes,
                   " bytes, and its lists of nodes ", kMaxListBytes);
  }
  if (request.container)
    WEFT_RETURN_IF_ERROR(
        CheckContainer(*request.container, state.cluster().settings.node_rules.container_runtime));
  if (job.state == JobState::kPending) return Refused("Job is pending execution");
  if (job.state == JobState::kCompleting)
    return Refused("Job/step already completing or completed");
  if (job.state == JobState::kSuspended)
    return absl::ResourceExhaustedError(
        "Requested operation is presently disabled: the job is suspended");
  if (job.attempt->phase == Phase::kBooting)
    return absl::ResourceExhaustedError("Requested nodes are busy: they are being made ready");
  if (job.attempt->AwaitsReplacement() && (!request.overlap || request.restarts > 0))
    return absl::ResourceExhaustedError(
        "Requested nodes are busy: the job waits for a node to replace a failed one");
  if (request.resources.auto_resume && job.IsHet())
    return Invalid("Invalid request: a step of a heterogeneous job cannot have --auto-resume");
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
  return step;
}

absl::StatusOr<Job> FindOwnJob(State& state, const Caller& caller, JobId id) {
  if (const Job* live = state.live().FindJob(id)) {
    WEFT_RETURN_IF_ERROR(RequireOwnerOrAdmin(caller, *live));
    return *live;
  }
  WEFT_ASSIGN_OR_RETURN(const std::vector<Job> ended, state.jobs().Ended({.id = id}));
  return ended.empty() ? Invalid("Invalid job id specified")
                       : Refused("Job/step already completing or completed");
}

// The step that an earlier try of the request has made, or null.
const Step* FindRepeated(const Job& job, const StepRequest& request) {
  if (!job.attempt || request.idempotency_key.empty()) return nullptr;
  const auto known =
      std::ranges::find(job.attempt->steps, request.idempotency_key, &Step::idempotency_key);
  return known == job.attempt->steps.end() ? nullptr : known->get();
}

// Numbers the step's agents, and fails unless each can run its part.
absl::Status AssignHosts(const State& state, const Job& job, const StepRequest& request,
                         Step& step) {
  absl::flat_hash_map<AgentId, uint32_t> hosts;
  for (StepNode& node : step.nodes) {
    const std::string& name = job.attempt->allocation->nodes[node.slot].node;
    const AgentId agent = state.nodes().AgentOf(job, node.slot);
    node.host = hosts.emplace(agent, hosts.size()).first->second;
    if (agent == AgentId()) return SilentNodeError(name);
    if (request.least_protocol > 0 &&
        state.nodes().FindLink(agent)->protocol < request.least_protocol)
      return Refused("Requested operation not supported on this system: the agent of ", name,
                     " is of an earlier release, and lacks what the step's options need");
  }
  return absl::OkStatus();
}

// The components of a heterogeneous job number their steps together.
uint32_t NextStepNumber(const Snapshot& live, const Job& job) {
  uint32_t number = job.attempt->numbered_steps;
  for (const JobEntry* component : live.ComponentsOf(job)) {
    if (component->job.attempt) number = std::max(number, component->job.attempt->numbered_steps);
  }
  return number;
}

// Adds the step to this copy of the job. `suffix` follows the step's number in its label.
absl::Status AddStep(const State& state, const StepRequest& request, Text suffix, Job& job) {
  WEFT_RETURN_IF_ERROR(CheckRequest(state, job, request));
  const Job& stored = *state.live().FindJob(job.id);
  const size_t earlier_components = job.attempt->steps.size() - stored.attempt->steps.size();
  WEFT_ASSIGN_OR_RETURN(Step step,
                        LayOutStep(*state.live().layout, job, request, earlier_components));
  WEFT_RETURN_IF_ERROR(AssignHosts(state, job, request, step));
  if (!request.is_helper) {
    WEFT_ASSIGN_OR_RETURN(
        step.ports, PickPorts(state.live(), job, step, request.ports.value_or(job.spec->ports)));
  }
  step.name = request.name;
  step.submit_line = request.submit_line;
  step.container = request.container;
  step.layout = std::string(DistributionName(request.distribution));
  step.idempotency_key = request.idempotency_key;
  step.time_limit = std::clamp(request.resources.time_limit, Duration(), kUnlimited);
  step.start_time = state.now();
  step.auto_resume = !job.ResumesScript() && !request.is_helper && !request.interactive &&
                     (request.resources.auto_resume || job.request->auto_resume);
  step.restarts = request.restarts;
  if (step.auto_resume) step.resume_lease = ResumeLeaseFor(state, job, &step);
  if (step.auto_resume && step.restarts > 0) NoteResumption(job, state.now());
  const bool numbered = !request.is_helper && (!request.interactive ||
                                               job.attempt->FindStep(kInteractiveStep) != nullptr);
  const uint32_t number = NextStepNumber(state.live(), stored);
  EditAttempt(job, [&](Attempt& attempt) {
    step.id = ++attempt.last_step_id;
    step.label = numbered ? absl::StrCat(number, suffix)
                          : std::string(request.is_helper ? kHelperStep : kInteractiveStep);
    if (numbered) attempt.numbered_steps = number + 1;
    for (const StepNode& part : step.nodes) {
      AttemptNode node = attempt.nodes[part.slot];
      node.steps.push_back(step.id);
      attempt.nodes.Set(part.slot, std::move(node));
    }
    attempt.steps.push_back(std::make_shared<const Step>(std::move(step)));
  });
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<StepGrant> CreateStep(State& state, const Caller& caller,
                                     const StepRequest& request) {
  WEFT_ASSIGN_OR_RETURN(std::vector<StepGrant> grants, CreateSteps(state, caller, {&request, 1}));
  return std::move(grants.front());
}

absl::StatusOr<std::vector<StepGrant>> CreateSteps(State& state, const Caller& caller,
                                                   std::span<const StepRequest> requests) {
  if (requests.empty() || requests.size() > kMostComponents)
    return Invalid("Invalid request: a step has from 1 to ", kMostComponents, " components");
  std::map<JobId, Job> jobs;
  std::vector<StepGrant> grants;
  for (const StepRequest& request : requests) {
    WEFT_ASSIGN_OR_RETURN(Job job, FindOwnJob(state, caller, request.job));
    if (const Step* known = FindRepeated(job, request)) grants.push_back({job, *known});
    jobs.emplace(job.id, std::move(job));
  }
  if (grants.size() == requests.size()) return grants;
  const JobId leader = jobs.begin()->second.spec->het.leader;
  const auto is_apart = [leader](const auto& entry) {
    return leader == kNoJob || entry.second.spec->het.leader != leader;
  };
  if (!grants.empty() || (jobs.size() > 1 && std::ranges::any_of(jobs, is_apart)))
    return Invalid("Invalid request: a step's components must be new, and in one job");

  for (size_t i = 0; i < requests.size(); ++i) {
    Job& job = jobs.at(requests[i].job);
    WEFT_RETURN_IF_ERROR(AddStep(state, requests[i],
                                 jobs.size() < requests.size() ? absl::StrCat("+", i) : "", job));
    grants.push_back({job, *job.attempt->steps.back()});
  }
  for (StepGrant& grant : grants) {
    SendStepLaunch(state, grant.job, grant.step);
    EditAttempt(grant.job, [](Attempt& attempt) { attempt.steps.clear(); });
  }
  for (auto& [id, job] : jobs) state.jobs().Put(std::move(job));
  return grants;
}

absl::Status LimitStepTime(State& state, Job job, const Step& step, Duration limit) {
  for (const StepNode& node : step.nodes) {
    const AgentId agent = state.nodes().AgentOf(job, node.slot);
    if (agent == AgentId() || state.nodes().FindLink(agent)->protocol < kProtocol)
      return Refused("Job can not be altered now, try again later: the agent of ",
                     job.attempt->allocation->nodes[node.slot].node,
                     " does not respond, or is of an earlier release");
  }
  SendToStep(state, job, step, {.kind = OrderKind::kLimitTime, .time_limit = limit});
  EditStep(job, step.id, [limit](Step& copy) { copy.time_limit = limit; });
  state.jobs().Put(std::move(job));
  return absl::OkStatus();
}

void CancelStep(State& state, Job job, uint32_t step_id, Uid by) {
  StopStep(state, job, step_id);
  EditStep(job, step_id, [by](Step& copy) { copy.cancelled_by = by; });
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
    Step step = TakeEndedStep(attempt, step_id, state.now());
    if (step.label == kHelperStep) return;
    AddResult(attempt.steps_result, step.result);
    attempt.steps_result.tasks.clear();  // Figures of tasks are shown only for each step.
    state.batch().KeepStep({{job.id, job.restarts, StepKind::kSrun, step_id}, std::move(step)});
  });
  Advance(state, std::move(job), {.slots = ended_on});
}

}  // namespace weft
