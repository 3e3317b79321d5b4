#include "model/node_record.h"

#include <algorithm>
#include <array>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"

namespace weft {
namespace {

// The names that sinfo shows in place of a user's.
constexpr auto kActorNames = std::to_array<std::pair<NodeActor, Text>>({
    {NodeActor::kConfiguration, "slurm.conf"},
    {NodeActor::kResponseCheck, "weftctld"},
    {NodeActor::kHardwareCheck, "weftd"},
    {NodeActor::kHealthCheck, "HealthCheckProgram"},
    {NodeActor::kProlog, "Prolog"},
    {NodeActor::kEpilog, "Epilog"},
    {NodeActor::kHardwareWatch, "HardwareWatch"},
});
constexpr Text kJobPrefix = "job ";

std::string ActorName(const NodeCause& cause) {
  if (cause.actor == NodeActor::kJobFault) return absl::StrCat(kJobPrefix, cause.job.value());
  const auto named =
      std::ranges::find(kActorNames, cause.actor, &std::pair<NodeActor, Text>::first);
  return named == kActorNames.end() ? cause.user : std::string(named->second);
}

bool MayTakeOutOfService(const NodeRecord& record, NodeEvent event, const NodeCause& cause) {
  if (cause.actor == NodeActor::kUser || cause.actor == NodeActor::kConfiguration) return true;
  // The hardware check's drain ends by itself, so any other drain takes its place.
  return record.InService() ||
         (event == NodeEvent::kDrain && record.IsSetBy(NodeActor::kHardwareCheck) &&
          record.cause()->reason != cause.reason);
}

}  // namespace

NodeState NodeRecord::state() const {
  if (drain) return NodeState::kDrain;
  return down ? NodeState::kDown : NodeState::kInService;
}

NodeEvent EventFor(NodeState state) {
  if (state == NodeState::kInService) return NodeEvent::kResume;
  return state == NodeState::kDrain ? NodeEvent::kDrain : NodeEvent::kSetDown;
}

NodeRecord AfterEvent(NodeRecord record, NodeEvent event, NodeCause cause) {
  switch (event) {
    case NodeEvent::kDrain:
      if (MayTakeOutOfService(record, event, cause)) record.drain = std::move(cause);
      break;
    case NodeEvent::kSetDown:
      if (!MayTakeOutOfService(record, event, cause)) break;
      record.down = std::move(cause);
      record.drain.reset();
      break;
    case NodeEvent::kResume:
      record.resume_at = kNoTime;
      record.down.reset();
      record.drain.reset();
      break;
    case NodeEvent::kWithdraw:
      if (record.down && record.down->actor == cause.actor) record.down.reset();
      if (record.drain && record.drain->actor == cause.actor) record.drain.reset();
      break;
  }
  return record;
}

bool TakesConfiguredState(const NodeRecord& record, const Node& node, bool is_news) {
  if (record.IsSetBy(NodeActor::kConfiguration))
    return record.state() != node.state || record.cause()->reason != node.reason;
  // A user's reason is kept. What these two checks set ends by itself, so the file replaces it.
  return is_news && node.state != NodeState::kInService &&
         (record.InService() || record.IsSetBy(NodeActor::kHardwareCheck) ||
          record.IsSetBy(NodeActor::kResponseCheck));
}

NodeStatus StatusOf(const NodeRecord& record) {
  const NodeCause cause = record.cause().value_or(NodeCause());
  return {.name = record.name,
          .state = record.state(),
          .reason = cause.reason,
          .set_by = ActorName(cause),
          .set_by_uid = cause.uid,
          .set_at = cause.since,
          .boot_id = record.boot_id,
          .gpus = record.gpus,
          .power = record.power,
          .power_down_requested = record.power_request == PowerRequest::kDown,
          .reboot_requested = record.reboot && !record.IsRebooting(),
          .reboot_issued = record.IsRebooting(),
          .next_state = record.reboot ? record.reboot->next_state : std::nullopt,
          .resume_at = record.resume_at,
          .comment = record.comment,
          .extra = record.extra,
          .instance_id = record.instance_id,
          .instance_type = record.instance_type};
}

NodeRecord RecordOf(const NodeStatus& status) {
  NodeRecord record{.name = status.name, .boot_id = status.boot_id, .gpus = status.gpus};
  NodeCause cause{.reason = status.reason, .since = status.set_at, .uid = status.set_by_uid};
  const auto named =
      std::ranges::find(kActorNames, status.set_by, &std::pair<NodeActor, Text>::second);
  Text name = status.set_by;
  if (named != kActorNames.end() && cause.uid == Uid(0)) {
    cause.actor = named->first;
  } else if (uint32_t job = 0;
             absl::ConsumePrefix(&name, kJobPrefix) && absl::SimpleAtoi(name, &job)) {
    cause.actor = NodeActor::kJobFault;
    cause.job = JobId(job);
  } else {
    cause.user = status.set_by;
  }
  return AfterEvent(std::move(record), EventFor(status.state), std::move(cause));
}

}  // namespace weft
