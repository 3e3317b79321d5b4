#include "cli/slurm/scontrol/edits.h"

#include <algorithm>
#include <array>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "cli/client/allocation.h"
#include "cli/format/node_text.h"
#include "cli/options/tres_values.h"
#include "cli/options/values.h"
#include "cli/slurm/scontrol/nodes.h"
#include "cli/slurm/scontrol/resize.h"
#include "cli/slurm/scontrol/settings.h"
#include "cli/slurm/squeue/steps.h"
#include "codec/controller.h"
#include "os/users.h"

namespace weft {
namespace {

// Converts times to utsSECONDS, because the controller may be in another time zone.
absl::Status FixTimes(std::vector<Setting>& settings) {
  for (Setting& setting : settings) {
    for (const Text key : {"StartTime", "Start", "EligibleTime", "EndTime", "End", "Deadline"}) {
      if (!absl::EqualsIgnoreCase(key, setting.key)) continue;
      WEFT_ASSIGN_OR_RETURN(const Time time,
                            WithContext(absl::StrCat("Invalid ", key, " value"),
                                        ReadTime(setting.value, Outlook::kFuture)));
      setting.value = absl::StrCat("uts", UnixSeconds(time));
    }
  }
  return absl::OkStatus();
}

// Converts uids to names, because the controller stores a reservation's users by name.
absl::Status FixUsers(std::vector<Setting>& settings) {
  for (Setting& setting : settings) {
    if (!absl::StartsWithIgnoreCase(setting.key, "User") || setting.key.ends_with('-')) continue;
    Words names = SplitList(setting.value);
    for (std::string& name : names) {
      const size_t mark = name.starts_with('-') ? 1 : 0;
      WEFT_ASSIGN_OR_RETURN(const Uid uid, ParseUser(name.substr(mark)));
      name = name.substr(0, mark) + FindUser(uid).name;
    }
    setting.value = absl::StrJoin(names, ",");
  }
  return absl::OkStatus();
}

absl::Status EditReservation(Session& session, ReservationEdit edit) {
  constexpr std::array<Text, 3> kFailures = {"Error updating the reservation",
                                             "Error creating the reservation",
                                             "Error deleting the reservation"};
  WEFT_RETURN_IF_ERROR(FixTimes(edit.settings));
  WEFT_RETURN_IF_ERROR(FixUsers(edit.settings));
  WEFT_ASSIGN_OR_RETURN(const std::string name,
                        WithContext(kFailures.at(static_cast<size_t>(edit.kind)),
                                    session.client.EditReservation(edit)));
  if (edit.kind != EditKind::kDelete && !session.quiet)
    PrintLine(edit.kind == EditKind::kCreate ? "Reservation created: " + name
                                             : "Reservation updated.");
  return absl::OkStatus();
}

absl::Status UpdateJobs(Session& session, JobFilter filter, std::vector<Setting> settings,
                        std::string step = "") {
  if (settings.empty()) return Invalid("No changes specified");
  if (Take(settings, "DelayBoot", 5)) {
    Say("warning: DelayBoot has no effect: no node is rebooted to change its features");
    if (settings.empty()) return absl::OkStatus();
  }
  for (Setting& setting : settings) {
    if (setting.key.ends_with('+') || setting.key.ends_with('-')) {
      setting.value.insert(0, 1, setting.key.back());  // TimeLimit+=10
      setting.key.pop_back();
      if (Abbreviates(setting.key, "AdminComment", 3))
        return Invalid("Invalid syntax, AdminComment can not be added/subtracted from");
    }
    setting.key = ExpandJobKey(setting.key);
  }
  WEFT_RETURN_IF_ERROR(FixTimes(settings));
  WEFT_ASSIGN_OR_RETURN(const Words warnings, TranslateTresKeys(settings));
  for (const std::string& warning : warnings) Say("warning: " + warning);
  const bool resizes = std::ranges::any_of(settings, [](const Setting& setting) {
    return setting.key == "NumNodes" || setting.key == "NodeList";
  });
  WEFT_RETURN_IF_ERROR(Control(session, {.action = JobAction::kUpdate,
                                         .filter = filter,
                                         .settings = std::move(settings),
                                         .step = std::move(step)}));
  return resizes && filter.jobs.size() == 1 ? WriteResizeScripts(session, filter.jobs.front())
                                            : absl::OkStatus();
}

// UserId does not change a job, but narrows which jobs are meant.
absl::Status UpdateOwnersJobs(Session& session, JobFilter filter, std::vector<Setting> settings) {
  if (const auto user = Take(settings, "UserId", 3))
    WEFT_RETURN_IF_ERROR(Assign(ParseUser(*user), filter.users.emplace_back()));
  return UpdateJobs(session, std::move(filter), std::move(settings));
}

// Without a step's number, it updates all the steps that srun has started in the job.
absl::Status UpdateSteps(Session& session, const std::string& name,
                         const std::vector<Setting>& settings) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(name, absl::MaxSplits('.', 1));
  if (!parts.second.empty())
    return UpdateJobs(session, {.jobs = {parts.first}}, settings, parts.second);
  WEFT_ASSIGN_OR_RETURN(const JobListing listing, LookUpJob(session.client, parts.first));
  for (const UsageRow& row : RunningSteps(listing, {})) {
    if (row.own_step != nullptr)
      WEFT_RETURN_IF_ERROR(UpdateJobs(session, {.jobs = {row.job().Label()}}, settings, row.step));
  }
  return absl::OkStatus();
}

// Turns Nodes+= and Nodes-=, or a list whose items begin with + or -, into the whole new list.
absl::Status FixNodes(const ClusterView& cluster, const Partition& partition, Setting& setting) {
  Text key = setting.key;
  std::string sign = absl::ConsumeSuffix(&key, "+")   ? "+"
                     : absl::ConsumeSuffix(&key, "-") ? "-"
                                                      : "";
  if (!absl::EqualsIgnoreCase(key, "Nodes") ||
      (sign.empty() && !setting.value.starts_with('+') && !setting.value.starts_with('-')))
    return absl::OkStatus();
  std::set<std::string> names;
  for (const NodeView* view : NodesOf(cluster, partition)) names.insert(view->node.name);
  for (const std::string& item : SplitJobRefs(setting.value)) {
    const bool has_sign = item.starts_with('+') || item.starts_with('-');
    if (has_sign) sign = item.substr(0, 1);
    WEFT_ASSIGN_OR_RETURN(const Words hosts, ExpandHostList(item.substr(has_sign ? 1 : 0)));
    for (const std::string& host : hosts) {
      if (sign == "+") names.insert(host);
      if (sign == "-" && names.erase(host) == 0)
        return Invalid("Invalid node name specified: ", host, " is not in partition ",
                       partition.name);
    }
  }
  Words sorted(names.begin(), names.end());
  std::ranges::sort(sorted, HostLess);
  setting = {"Nodes", FoldHostList(sorted)};
  return absl::OkStatus();
}

// JobDefaults holds keys that slurm.conf has on the partition's line itself.
absl::Status UnfoldJobDefaults(std::vector<Setting>& settings) {
  const std::optional<std::string> list = Take(settings, "JobDefaults", 4);
  if (!list) return absl::OkStatus();
  WEFT_ASSIGN_OR_RETURN(const std::vector<Setting> given, ReadSettings(SplitList(*list)));
  for (const char* key : {"DefCpuPerGPU", "DefMemPerGPU"}) settings.push_back({key, "0"});
  for (const Setting& each : given) {
    if (!absl::EndsWithIgnoreCase(each.key, "PerGPU"))
      return Invalid("JobDefaults: ", Quoted(each.key), " is not DefCpuPerGPU or DefMemPerGPU");
    settings.push_back(each);
  }
  return absl::OkStatus();
}

absl::Status UpdatePartitions(Session& session, const std::string& name,
                              std::vector<Setting> settings) {
  WEFT_RETURN_IF_ERROR(UnfoldJobDefaults(settings));
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, session.client.Describe());
  const bool is_known = std::ranges::any_of(cluster.partitions, [&name](const PartitionView& each) {
    return each.partition.name == name;
  });
  if (!is_known && !absl::EqualsIgnoreCase(name, "ALL"))
    return session.client.EditPartition({EditKind::kUpdate, name, settings});
  for (const PartitionView& each : cluster.partitions) {
    if (is_known && each.partition.name != name) continue;
    PartitionEdit edit{EditKind::kUpdate, each.partition.name, settings};
    for (Setting& setting : edit.settings)
      WEFT_RETURN_IF_ERROR(FixNodes(cluster, each.partition, setting));
    WEFT_RETURN_IF_ERROR(session.client.EditPartition(edit));
  }
  return absl::OkStatus();
}

bool IsSuspendExclusion(const Setting& setting) {
  return absl::StartsWithIgnoreCase(setting.key, "SuspendExc");
}

absl::Status UpdateSuspendExclusions(Session& session, const std::vector<Setting>& settings) {
  for (const Setting& setting : settings)
    WEFT_RETURN_IF_ERROR(
        session.client.Call(methods::kEditSuspendExclusion, Encode(setting), Repeat::kSafe)
            .status());
  return absl::OkStatus();
}

absl::Status CreateOrDelete(EditKind kind, Session& session, const Words& words) {
  // The entity may stand alone, or with its name as the next word.
  Words rest = words;
  if (!rest.empty() && !absl::StrContains(rest.front(), '=')) {
    rest.front() += "=";
    if (rest.size() > 1 && !absl::StrContains(rest[1], '=')) {
      rest.front() += rest[1];
      rest.erase(rest.begin() + 1);
    }
  }
  WEFT_ASSIGN_OR_RETURN(std::vector<Setting> settings, ReadSettings(rest));
  if (const auto name = Take(settings, "ReservationName", 3)) {
    const std::string given =
        Take(settings, "ReservationName", 3).value_or(Take(settings, "Name", 4).value_or(*name));
    return EditReservation(session, {kind, given, std::move(settings)});
  }
  // A partition has a key Nodes, which begins like NodeName.
  const auto name = Take(settings, "PartitionName", 3);
  if (const auto nodes = name ? std::nullopt : Take(settings, "NodeName", 4))
    return SendNodeEdit(session, {kind, *nodes, std::move(settings)});
  if (!name) return Invalid("Invalid entity: give NodeName=, PartitionName= or ReservationName=");
  WEFT_RETURN_IF_ERROR(UnfoldJobDefaults(settings));
  return session.client.EditPartition({kind, *name, std::move(settings)});
}

}  // namespace

absl::Status UpdateEntity(Session& session, const Words& words) {
  WEFT_ASSIGN_OR_RETURN(std::vector<Setting> settings, ReadUpdate(words));
  if (const auto jobs = Take(settings, "JobId", 3))
    return UpdateOwnersJobs(session, {.jobs = SplitJobRefs(*jobs)}, std::move(settings));
  if (const auto step = Take(settings, "StepId", 4)) return UpdateSteps(session, *step, settings);
  // JobName is tested before the other entities, because Partition and Reservation are also keys of
  // a job.
  if (const auto name = Take(settings, "JobName", 4))
    return UpdateOwnersJobs(session, {.names = {*name}}, std::move(settings));
  if (const auto name = Take(settings, "ReservationName", 3))
    return EditReservation(session, {EditKind::kUpdate, *name, std::move(settings)});
  if (const auto nodes = Take(settings, "NodeName", 4))
    return UpdateNodeSettings(session, *nodes, std::move(settings));
  if (const auto name = Take(settings, "PartitionName", 3))
    return WithContext("slurm_update error", UpdatePartitions(session, *name, std::move(settings)));
  if (!settings.empty() && std::ranges::all_of(settings, IsSuspendExclusion))
    return WithContext("slurm_update error", UpdateSuspendExclusions(session, settings));
  return Invalid(
      "No valid entity in update command: give JobId=, StepId=, NodeName=, PartitionName=, "
      "ReservationName= or a SuspendExc key");
}

absl::Status CreateEntity(Session& session, const Words& words) {
  return CreateOrDelete(EditKind::kCreate, session, words);
}

absl::Status DeleteEntity(Session& session, const Words& words) {
  return CreateOrDelete(EditKind::kDelete, session, words);
}

}  // namespace weft
