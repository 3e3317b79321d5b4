#include "core/admin/audit.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/calendar.h"
#include "base/text.h"
#include "policy/access.h"

namespace weft {
namespace {

constexpr size_t kLongestAuditText = size_t{16} << 10U;

std::string CutForAudit(std::string text, size_t limit) {
  if (text.size() > limit) text.replace(limit, std::string::npos, "...");
  return text;
}

// Appends KEY=VALUE, with the value in quotes if it has a blank.
void AddAuditWord(std::string& info, Text key, Text value) {
  constexpr size_t kLongestValue = 512;
  const Text quote = absl::StrContains(value, ' ') ? "'" : "";
  absl::StrAppend(&info, info.empty() ? "" : " ", key, "=", quote,
                  CutForAudit(std::string(value), kLongestValue), quote);
}

void AddAuditWordIfGiven(std::string& info, Text key, Text value) {
  if (!value.empty()) AddAuditWord(info, key, value);
}

// Commands send times as utsSECONDS, which nobody can read.
template <typename Settings>
std::string AuditWords(const Settings& settings) {
  std::string info;
  for (const auto& setting : settings) {
    Text rest = setting.value;
    const auto seconds = absl::ConsumePrefix(&rest, "uts")
                             ? ParseInteger(rest, 0, UnixSeconds(kNever))
                             : absl::NotFoundError("");
    AddAuditWord(info, setting.key,
                 seconds.ok() ? FormatTime(FromUnixSeconds(*seconds), absl::UTCTimeZone()) + "Z"
                              : setting.value);
  }
  return info;
}

template <size_t kCount, typename Enum>
Text AuditNameOf(const std::array<Text, kCount>& names, Enum value) {
  const auto index = static_cast<size_t>(value);
  return index < kCount ? names.at(index) : "Unknown";
}

std::string AuditActionOf(EditKind kind, Text noun) {
  return absl::StrCat(AuditNameOf(std::to_array<Text>({"Modify", "Add", "Remove"}), kind), " ",
                      noun);
}

// The actions have the names that Slurm gives them.
AuditedChange AuditedChangeOfEntity(const EntityChange& change) {
  const Entity& entity = change.entity;
  AuditedChange audited{
      absl::StrCat(
          AuditNameOf(std::to_array<Text>({"Add", "Modify", "Remove", "Load"}), change.kind), " ",
          AuditNameOf(std::to_array<Text>({"Accounts", "Associations", "Users", "QOS"}),
                      entity.kind)),
      entity.name, AuditWords(entity.attributes)};
  if (entity.kind == EntityKind::kMember) {
    audited.where.clear();
    AddAuditWord(audited.where, "User", entity.name);
    AddAuditWord(audited.where, "Account", entity.account);
    AddAuditWordIfGiven(audited.where, "Partition", entity.partition);
  }
  return audited;
}

Text AuditVerbOf(JobAction action) {
  switch (action) {
    case JobAction::kCancel:
    case JobAction::kComplete:
    case JobAction::kAbandon:
    case JobAction::kReportStall:
      return "Cancel";
    case JobAction::kNotify:
      return "Notify";
    case JobAction::kSignal:
      return "Signal";
    case JobAction::kHold:
    case JobAction::kUserHold:
      return "Hold";
    case JobAction::kRelease:
      return "Release";
    case JobAction::kRequeue:
    case JobAction::kRequeueHold:
      return "Requeue";
    case JobAction::kSuspend:
      return "Suspend";
    case JobAction::kResume:
      return "Resume";
    case JobAction::kUpdate:
    case JobAction::kAmend:
      break;
  }
  return "Modify";
}

AuditRecord MakeAuditRecord(Time now, const Caller& caller, AuditedChange change) {
  // Root on a compute node has no user's rights, and so no user's name.
  const bool is_node_root = caller.read_only && !caller.own_node.empty();
  return {now,
          is_node_root ? "root" : caller.owner.user,
          is_node_root ? Uid(0) : caller.owner.uid,
          caller.host,
          std::move(change.action),
          CutForAudit(std::move(change.where), kLongestAuditText),
          CutForAudit(std::move(change.info), kLongestAuditText)};
}

}  // namespace

void Audit(State& state, const Caller& caller, AuditedChange change) {
  state.batch().KeepAuditRecord(MakeAuditRecord(state.now(), caller, std::move(change)));
}

void AuditJobAction(State& state, const Caller& caller, const JobControl& control,
                    const std::vector<Setting>& settings, const Job& job, const IndexSet& tasks) {
  constexpr size_t kLongestJobList = 1024;
  const JobAction action = control.action;
  const bool may_use_rights = action == JobAction::kUpdate || action == JobAction::kAmend ||
                              action == JobAction::kSuspend || action == JobAction::kResume;
  if (Owns(caller, job) && !(may_use_rights && IsOperator(caller))) return;
  AuditedChange change{absl::StrCat(AuditVerbOf(action), " Jobs"),
                       tasks.empty() ? job.Label() : JobRef{job.array_id, tasks}.ToString()};
  if (!control.step.empty()) absl::StrAppend(&change.where, ".", control.step);
  AddAuditWord(change.info, "User", job.spec->owner.user);
  if (action == JobAction::kSignal)
    AddAuditWord(change.info, "Signal", absl::StrCat(control.signal));
  if (!settings.empty()) absl::StrAppend(&change.info, " ", AuditWords(settings));

  AuditRecord record = MakeAuditRecord(state.now(), caller, std::move(change));
  const auto all_but_jobs = [](const AuditRecord& each) {
    return std::tie(each.time, each.actor, each.host, each.action, each.info);
  };
  if (AuditRecord* last = state.batch().LastAuditRecord();
      last != nullptr && all_but_jobs(*last) == all_but_jobs(record) &&
      last->where.size() < kLongestJobList) {
    absl::StrAppend(&last->where, ",", record.where);
  } else {
    state.batch().KeepAuditRecord(std::move(record));
  }
}

// A row and a line of the log for each of a large file's entities would hold up the core. So in a
// large edit, neighbours with the same action share a record, and its Info has each one's values.
std::vector<AuditedChange> AuditedChangesOf(const AccountEdit& edit) {
  constexpr size_t kMostSingleRecords = 200;
  std::vector<AuditedChange> changes;
  for (const EntityChange& each : edit.changes) {
    AuditedChange change = AuditedChangeOfEntity(each);
    if (edit.changes.size() <= kMostSingleRecords) {
      changes.push_back(std::move(change));
      continue;
    }
    if (!change.info.empty()) change.info = absl::StrCat(change.where, ": ", change.info, "; ");
    if (changes.empty() || changes.back().action != change.action ||
        changes.back().where.size() + changes.back().info.size() > kLongestAuditText / 2) {
      changes.push_back(std::move(change));
    } else {
      absl::StrAppend(&changes.back().where, ",", change.where);
      changes.back().info += change.info;
    }
  }
  return changes;
}

AuditedChange AuditedChangeOf(const ReservationEdit& edit) {
  return {AuditActionOf(edit.kind, "Reservations"), edit.name, AuditWords(edit.settings)};
}

AuditedChange AuditedChangeOf(const LeaseEdit& edit) {
  AuditedChange change{edit.user.empty() ? "Remove Leases" : "Add Leases", edit.nodes};
  AddAuditWordIfGiven(change.info, "User", edit.user);
  AddAuditWordIfGiven(change.info, "Comment", edit.comment);
  return change;
}

AuditedChange AuditedChangeOf(const PartitionEdit& edit) {
  return {AuditActionOf(edit.kind, "Partitions"), edit.name, AuditWords(edit.settings)};
}

AuditedChange AuditedChangeOf(const NodeUpdate& update) {
  AuditedChange change{"Modify Nodes", update.nodes};
  AddAuditWordIfGiven(change.info, "State", update.state);
  AddAuditWordIfGiven(change.info, "Reason", update.reason);
  if (update.comment) AddAuditWord(change.info, "Comment", *update.comment);
  if (update.extra) AddAuditWord(change.info, "Extra", *update.extra);
  if (update.instance_id) AddAuditWord(change.info, "InstanceId", *update.instance_id);
  if (update.instance_type) AddAuditWord(change.info, "InstanceType", *update.instance_type);
  if (update.resume_after)
    AddAuditWord(change.info, "ResumeAfter", absl::StrCat(update.resume_after->count()));
  return change;
}

AuditedChange AuditedChangeOf(const NodeEdit& edit) {
  return {AuditActionOf(edit.kind, "Nodes"), edit.nodes, AuditWords(edit.settings)};
}

AuditedChange AuditedChangeOf(const RebootRequest& request) {
  AuditedChange change{request.cancel ? "Cancel Reboots" : "Reboot Nodes", request.nodes,
                       request.asap ? "ASAP" : ""};
  AddAuditWordIfGiven(change.info, "NextState", request.next_state);
  AddAuditWordIfGiven(change.info, "Reason", request.reason);
  return change;
}

AuditedChange AuditedChangeOf(const Trigger& trigger) {
  AuditedChange change{"Add Triggers", std::string(AuditNameOf(kTriggerEventNames, trigger.event))};
  AddAuditWord(change.info, "Program", trigger.program);
  AddAuditWordIfGiven(change.info, "Nodes", trigger.nodes);
  if (trigger.job != kNoJob) AddAuditWord(change.info, "JobId", absl::StrCat(trigger.job.value()));
  if (trigger.offset != Duration())
    AddAuditWord(change.info, "Offset", absl::StrCat(trigger.offset.count()));
  if (trigger.permanent) AddAuditWord(change.info, "Flags", "PERM");
  return change;
}

AuditedChange AuditedChangeOf(const TriggerFilter& cleared) {
  AuditedChange change{"Remove Triggers"};
  if (cleared.id != 0) AddAuditWord(change.where, "Id", absl::StrCat(cleared.id));
  if (cleared.job != kNoJob) AddAuditWord(change.where, "JobId", absl::StrCat(cleared.job.value()));
  AddAuditWordIfGiven(change.where, "User", cleared.user);
  return change;
}

}  // namespace weft
