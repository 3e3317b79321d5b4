#include "cli/slurm/sacctmgr/cluster_listings.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "cli/json/tres.h"
#include "cli/options/values.h"
#include "cli/slurm/sacctmgr/listing.h"
#include "cli/slurm/scontrol/reservation_text.h"
#include "os/users.h"

namespace weft {
namespace {

void PrintCells(const ReportPrinter& printer, const Words& cells) {
  printer.PrintRow([&cells](size_t field) { return cells[field]; });
}

absl::Status RefuseConditions(const ManagerCommand& command) {
  return command.conditions.empty()
             ? absl::OkStatus()
             : Invalid("Unknown condition: ", Printable(command.conditions.front().key));
}

}  // namespace

absl::StatusOr<std::vector<JsonTres>> SelectedTres(const ManagerCommand& command,
                                                   const ClusterHeader& header) {
  Words types;
  for (const auto& [key, value] : command.conditions) {
    if (!Abbreviates(key, "Types")) return Invalid("Unknown condition: ", Printable(key));
    types = SplitList(absl::AsciiStrToLower(value));
  }
  std::vector<JsonTres> all = TrackedJsonTres(header);
  std::erase_if(all, [&](const JsonTres& tres) {
    return !Allows(types, std::string(tres.Type())) ||
           !Allows(command.resources, absl::AsciiStrToLower(tres.Subtype())) ||
           !Allows(command.ids, absl::StrCat(tres.Id()));
  });
  return all;
}

absl::Status PrintTres(const ManagerCommand& command, const ReportStyle& style,
                       const ClusterHeader& header) {
  WEFT_ASSIGN_OR_RETURN(const std::vector<JsonTres> selected, SelectedTres(command, header));
  WEFT_ASSIGN_OR_RETURN(
      const ReportPrinter printer,
      ReportPrinter::Make(style, header.interface().has_later_fields ? "Type,Name,ID" : "Type,Name",
                          {{0, "Type", "Type", 8}, {0, "Name", "Name", 15}, {0, "ID", "ID", 6}}));
  printer.PrintHeader();
  for (const JsonTres& tres : selected)
    PrintCells(printer,
               {std::string(tres.Type()), std::string(tres.Subtype()), absl::StrCat(tres.Id())});
  return absl::OkStatus();
}

absl::Status PrintWcKeys(const ManagerCommand& command, const ReportStyle& style,
                         const AccountListing& listing) {
  WEFT_ASSIGN_OR_RETURN(const ReportPrinter printer,
                        ReportPrinter::Make(style, "WCKey,Cluster,User",
                                            {{0, "WCKey Name", "WCKey", 10},
                                             {0, "Cluster", "Cluster", 10},
                                             {0, "User", "User", 10}}));
  printer.PrintHeader();
  for (const Entity& user : listing.accounts.entities) {
    WEFT_ASSIGN_OR_RETURN(const bool selected,
                          user.kind == EntityKind::kUser ? command.Selects(user) : false);
    for (const std::string& key : selected ? WcKeysOf(user) : Words()) {
      if (Allows(command.resources, key)) PrintCells(printer, {key, listing.cluster, user.name});
    }
  }
  return absl::OkStatus();
}

void PrintAccountingConfig(const ClusterView& cluster) {
  PrintLine("Configuration data as of ", ShowTime(cluster.header.now, "").text);
  for (const auto& [key, value] : cluster.config) {
    const auto begins_key = [name = Text(key)](Text start) {
      return absl::StartsWith(name, start);
    };
    if (std::ranges::any_of(std::array<Text, 8>{"Accounting", "Archive", "Auth", "ClusterName",
                                                "PrivateData", "Purge", "SLURM_", "TrackWCKey"},
                            begins_key))
      PrintLine(absl::StrFormat("%-22s = %s", key, Printable(value)));
  }
}

absl::Status PrintProblems(const ManagerCommand& command, const ReportStyle& style,
                           const AccountListing& listing) {
  WEFT_RETURN_IF_ERROR(RefuseConditions(command));
  WEFT_ASSIGN_OR_RETURN(const ReportPrinter printer,
                        ReportPrinter::Make(style, "Cluster,Account,User,Problem",
                                            {{0, "Cluster", "Cluster", 10},
                                             {0, "Account", "Account", 10},
                                             {0, "User", "User", 10},
                                             {0, "Problem", "Problem", 40}}));
  std::set<Text> parents;
  std::set<Text> members;
  for (const ShareView& view : listing.associations) {
    const bool is_member = view.entity.kind == EntityKind::kMember;
    parents.insert(is_member ? view.entity.account : view.entity.Value("Parent"));
    if (is_member) members.insert(view.entity.name);
  }
  printer.PrintHeader();
  for (const Entity& entity : listing.accounts.entities) {
    const std::string& name = entity.name;
    if (entity.kind == EntityKind::kAccount && command.users.empty() &&
        Allows(command.accounts, name) && !parents.contains(name))
      PrintCells(printer, {listing.cluster, name, "", "Account has no users"});
    if (entity.kind != EntityKind::kUser || !command.accounts.empty() ||
        !Allows(command.users, name))
      continue;
    if (!ParseUser(name).ok()) PrintCells(printer, {"", "", name, "User does not have a uid"});
    if (!members.contains(name)) PrintCells(printer, {"", "", name, "User has no associations"});
  }
  return absl::OkStatus();
}

absl::Status PrintStoredReservations(const ManagerCommand& command, const ReportStyle& style,
                                     const ClusterView& cluster) {
  WEFT_RETURN_IF_ERROR(RefuseConditions(command));
  WEFT_ASSIGN_OR_RETURN(const ReportPrinter printer,
                        ReportPrinter::Make(style, "Cluster,Name,TRES,Start,End",
                                            {{0, "Cluster", "Cluster", 10},
                                             {0, "Name", "Name", 15},
                                             {0, "TRES", "TRES", 30},
                                             {0, "Start TimeStart", "TimeStart", 19},
                                             {0, "End TimeEnd", "TimeEnd", 19},
                                             {0, "NodeName", "NodeName", 15},
                                             {0, "Flags", "Flags", 20}}));
  printer.PrintHeader();
  for (const Reservation& each : cluster.reservations) {
    if (!each.is_lease && Allows(command.resources, each.name))
      PrintCells(printer, {cluster.header.name, each.name, ReservedTres(cluster, each),
                           ShowTime(each.start, "").text, ShowTime(each.end, "").text,
                           each.HostList(), ReservationFlags(each)});
  }
  return absl::OkStatus();
}

absl::Status PrintInstances(const ManagerCommand& command, const ReportStyle& style,
                            const ClusterView& cluster) {
  const std::vector<FieldName> fields = {{0, "Cluster", "Cluster", 10},
                                         {0, "NodeName Nodes", "NodeName", -15},
                                         {0, "Start TimeStart", "TimeStart", 19},
                                         {0, "End TimeEnd", "TimeEnd", 19},
                                         {0, "InstanceId", "InstanceId", 20},
                                         {0, "InstanceType", "InstanceType", 20},
                                         {0, "Extra", "Extra", 20}};
  std::map<Text, Words> wanted;
  for (const auto& [typed, value] : command.conditions) {
    constexpr auto kKeys = std::to_array<Text>({"Nodes", "InstanceId", "InstanceType", "Extra"});
    const auto* key = std::ranges::find_if(
        kKeys, [word = Text(typed)](Text name) { return Abbreviates(word, name); });
    if (key == kKeys.end()) return Invalid("Unknown condition: ", Printable(typed));
    WEFT_ASSIGN_OR_RETURN(wanted[*key], *key == "Nodes" ? ExpandHostList(value) : SplitList(value));
  }
  WEFT_ASSIGN_OR_RETURN(
      const ReportPrinter printer,
      ReportPrinter::Make(style, "Cluster,NodeName,Start,End,InstanceId,InstanceType,Extra",
                          fields));
  printer.PrintHeader();
  for (const NodeView& view : cluster.nodes) {
    const NodeStatus& status = view.status;
    if (status.IsInstance() && Allows(wanted["Nodes"], view.node.name) &&
        Allows(wanted["InstanceId"], status.instance_id) &&
        Allows(wanted["InstanceType"], status.instance_type) &&
        Allows(wanted["Extra"], status.extra))
      PrintCells(printer, {cluster.header.name, view.node.name,
                           ShowTime(view.vitals.boot_time, "Unknown").text, "Unknown",
                           status.instance_id, status.instance_type, status.extra});
  }
  return absl::OkStatus();
}

}  // namespace weft
