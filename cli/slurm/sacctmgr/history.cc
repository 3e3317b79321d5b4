#include "cli/slurm/sacctmgr/history.h"

#include <algorithm>
#include <array>
#include <set>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "cli/options/values.h"
#include "codec/controller.h"
#include "os/process.h"

namespace weft {
namespace {

// The words after the entity. A listing takes those that it knows, and the rest are refused.
class HistoryConditions {
 public:
  explicit HistoryConditions(const Words& words) {
    for (const std::string& word : std::span(words).subspan(2)) {
      const std::pair<Text, Text> parts = absl::StrSplit(word, absl::MaxSplits('=', 1));
      if (!absl::EqualsIgnoreCase(word, "where"))
        left_.push_back({std::string(parts.first), std::string(parts.second)});
    }
  }

  // The values of each word whose key abbreviates `name`.
  Words Take(Text name, size_t shortest) {
    Words values;
    std::erase_if(left_, [&](const Setting& each) {
      if (!Abbreviates(each.key, name, shortest)) return false;
      values.push_back(each.value);
      return true;
    });
    return values;
  }

  Words TakeList(Text name, size_t shortest) {
    Words items;
    for (const std::string& value : Take(name, shortest))
      std::ranges::move(SplitList(value), std::back_inserter(items));
    return items;
  }

  absl::Status TakeTime(Text name, size_t shortest, Time& time) {
    for (const std::string& value : Take(name, shortest))
      WEFT_RETURN_IF_ERROR(WithContext(name, Assign(ReadTime(value, Outlook::kPast), time)));
    return absl::OkStatus();
  }

  absl::Status CheckNoneLeft() const {
    return left_.empty() ? absl::OkStatus()
                         : Invalid("Unknown condition: ", Printable(left_.front().key));
  }

 private:
  std::vector<Setting> left_;
};

struct TransactionRow {
  const AuditRecord& record;
  const std::string& cluster;
};

// clang-format off
constexpr auto kTransactionFields = std::to_array<Field<TransactionRow>>({
    {{0, "TimeStamp Time", "Time", 19}, [](const TransactionRow& r) { return ShowTime(r.record.time, "Unknown"); }},
    {{0, "Action", "Action", 20}, [](const TransactionRow& r) -> Cell { return r.record.action; }},
    {{0, "Actor", "Actor", 10}, [](const TransactionRow& r) -> Cell { return r.record.actor; }},
    {{0, "Where", "Where", 20}, [](const TransactionRow& r) -> Cell { return r.record.where; }},
    {{0, "Info", "Info", 20}, [](const TransactionRow& r) -> Cell { return r.record.info; }},
    {{0, "Host", "Host", 15}, [](const TransactionRow& r) -> Cell { return r.record.host; }},
    {{0, "UID", "UID", 6}, [](const TransactionRow& r) -> Cell { return r.record.uid.value(); }},
    {{0, "Cluster", "Cluster", 10}, [](const TransactionRow& r) -> Cell { return r.cluster; }},
});
// clang-format on

// Whether the record is about one of the named accounts or users. `key` is "Account" or "User".
bool TransactionConcerns(const AuditRecord& record, Text key, const Words& names) {
  const bool lists_them = absl::EndsWith(record.action, absl::StrCat(" ", key, "s"));
  const std::string prefix = absl::StrCat(key, "=");
  for (const std::string* text : {&record.where, &record.info}) {
    for (Text word : absl::StrSplit(*text, absl::ByAnyChar(" ,"))) {
      if ((absl::ConsumePrefix(&word, prefix) || (lists_them && text == &record.where)) &&
          std::ranges::any_of(names,
                              [word](Text name) { return absl::EqualsIgnoreCase(name, word); }))
        return true;
    }
  }
  return names.empty();
}

absl::Status PrintTransactions(Client& client, const ReportStyle& style,
                               HistoryConditions conditions, const std::string& cluster) {
  AuditQuery query;
  const Words accounts = conditions.TakeList("Accounts", 3);
  const Words users = conditions.TakeList("Users", 1);
  query.actions = conditions.TakeList("Actions", 4);
  query.actors = conditions.TakeList("Actors", 4);
  query.hosts = conditions.TakeList("Hosts", 1);
  WEFT_RETURN_IF_ERROR(conditions.TakeTime("Start", 1, query.since));
  WEFT_RETURN_IF_ERROR(conditions.TakeTime("End", 1, query.until));
  WEFT_RETURN_IF_ERROR(conditions.CheckNoneLeft());
  WEFT_ASSIGN_OR_RETURN(
      const ReportPrinter printer,
      ReportPrinter::Make(style, "Time,Action,Actor,Where,Info", NamesOf(kTransactionFields)));
  for (std::optional<AuditQuery> next = query; next;) {
    WEFT_ASSIGN_OR_RETURN(const v1::AuditPage reply,
                          client.Call(methods::kListTransactions, Encode(*next), Repeat::kSafe));
    if (next->after == 0) printer.PrintHeader();
    const auto page = Decode<AuditPage>(reply);
    for (const AuditRecord& record : page.records) {
      if (TransactionConcerns(record, "Account", accounts) &&
          TransactionConcerns(record, "User", users))
        printer.PrintRow(
            [&](size_t field) { return kTransactionFields.at(field).get({record, cluster}); });
    }
    next = page.next;
  }
  return absl::OkStatus();
}

struct NodeEventRow {
  const Outage& event;
  const ClusterHeader& header;
};

// clang-format off
constexpr auto kNodeEventFields = std::to_array<Field<NodeEventRow>>({
    {{0, "Cluster", "Cluster", 10}, [](const NodeEventRow& r) -> Cell { return r.header.name; }},
    {{0, "ClusterNodes", "Cluster Nodes", 20}, [](const NodeEventRow& /*r*/) -> Cell { return ""; }},  // Only the events of a cluster have them.
    {{0, "Duration", "Duration", 13}, [](const NodeEventRow& r) -> Cell { return FormatClock((r.event.end == kNoTime ? r.header.now : r.event.end) - r.event.start); }},
    {{0, "End TimeEnd", "TimeEnd", 19}, [](const NodeEventRow& r) { return ShowTime(r.event.end, "Unknown"); }},
    {{0, "Event", "Event", 7}, [](const NodeEventRow& /*r*/) -> Cell { return "Node"; }},
    {{0, "NodeName", "NodeName", -15}, [](const NodeEventRow& r) -> Cell { return r.event.node; }},
    {{0, "Reason", "Reason", 30}, [](const NodeEventRow& r) -> Cell { return r.event.reason; }},
    {{0, "Start TimeStart", "TimeStart", 19}, [](const NodeEventRow& r) { return ShowTime(r.event.start, "Unknown"); }},
    {{0, "State", "State", 6}, [](const NodeEventRow& r) -> Cell { return r.event.state; }},
    {{0, "TRES", "TRES", 20}, [](const NodeEventRow& r) -> Cell { return FormatTresCounts(r.event.tres); }},
    {{0, "User", "User", 10}, [](const NodeEventRow& r) -> Cell { return absl::StrCat(r.event.user, "(", r.event.uid.value(), ")"); }},
});
// clang-format on

struct NodeEventFilter {
  UsageQuery period;
  std::set<std::string> nodes;
  Words states;
  Words users;
  Words reasons;
  bool only_open = false;

  bool Matches(const Outage& event) const {
    const auto allows = [](const Words& names, const std::string& name) {
      return names.empty() || std::ranges::count(names, name) > 0;
    };
    return (nodes.empty() || nodes.contains(event.node)) && allows(states, event.state) &&
           allows(users, event.user) && allows(reasons, event.reason) &&
           (!only_open || event.end == kNoTime);
  }
};

absl::Status TakeEventKinds(HistoryConditions& conditions, NodeEventFilter& filter) {
  for (const std::string& kind : conditions.TakeList("Events", 2)) {
    if (!Abbreviates(kind, "Nodes"))
      return Invalid("Event=", Printable(kind), " is not supported: only nodes have events");
  }
  for (const std::string& flag : conditions.TakeList("CondFlags", 2)) {
    if (!absl::EqualsIgnoreCase(flag, "Open"))
      return Invalid("CondFlags: ", Quoted(flag), " is not Open");
    filter.only_open = true;
  }
  for (const std::string& word : conditions.TakeList("States", 4)) {
    const bool drains = Abbreviates(word, "DRAINED", 2) || Abbreviates(word, "DRAINING", 2);
    if (!drains && !Abbreviates(word, "DOWN", 2))
      return Invalid("States: ", Quoted(word), " is not DRAIN or DOWN");
    filter.states.emplace_back(drains ? "DRAIN" : "DOWN");
  }
  return absl::OkStatus();
}

absl::StatusOr<NodeEventFilter> ReadNodeEventFilter(HistoryConditions conditions) {
  NodeEventFilter filter{.period = {.until = kNever}};
  WEFT_RETURN_IF_ERROR(TakeEventKinds(conditions, filter));
  for (const std::string& list : conditions.Take("Nodes", 1)) {
    WEFT_ASSIGN_OR_RETURN(const Words names, WithContext("Nodes", ExpandHostList(list)));
    filter.nodes.insert(names.begin(), names.end());
  }
  filter.users = conditions.TakeList("Users", 1);
  filter.reasons = conditions.TakeList("Reasons", 1);
  WEFT_RETURN_IF_ERROR(conditions.TakeTime("Start", 4, filter.period.since));
  WEFT_RETURN_IF_ERROR(conditions.TakeTime("End", 1, filter.period.until));
  conditions.Take("All_Clusters", 5);  // There is only this one.
  // As in Slurm, the default is since yesterday began, but with States= only what holds now.
  if (conditions.Take("All_Time", 5).empty() && filter.period.since == kNoTime) {
    WEFT_ASSIGN_OR_RETURN(const Time today, ReadTime("00:00", Outlook::kPast));
    filter.period.since = today - std::chrono::days(1);
    filter.only_open |= !filter.states.empty();
  }
  WEFT_RETURN_IF_ERROR(conditions.CheckNoneLeft());
  return filter;
}

absl::Status PrintNodeEvents(Client& client, const ReportStyle& style, HistoryConditions conditions,
                             const ClusterHeader& header) {
  WEFT_ASSIGN_OR_RETURN(const NodeEventFilter filter, ReadNodeEventFilter(std::move(conditions)));
  WEFT_ASSIGN_OR_RETURN(const ReportPrinter printer,
                        ReportPrinter::Make(style, "Cluster,NodeName,Start,End,State,Reason,User",
                                            NamesOf(kNodeEventFields)));
  WEFT_ASSIGN_OR_RETURN(const v1::Outages reply, client.Call(methods::kListNodeEvents,
                                                             Encode(filter.period), Repeat::kSafe));
  printer.PrintHeader();
  for (const v1::Outage& message : reply.outages()) {
    if (const auto event = Decode<Outage>(message); filter.Matches(event))
      printer.PrintRow(
          [&](size_t field) { return kNodeEventFields.at(field).get({event, header}); });
  }
  return absl::OkStatus();
}

}  // namespace

bool AsksForHistory(const Words& words) {
  return words.size() >= 2 && (Abbreviates(words[0], "show") || Abbreviates(words[0], "list")) &&
         (Abbreviates(words[1], "events") || Abbreviates(words[1], "transactions", 3) ||
          absl::EqualsIgnoreCase(words[1], "txn"));
}

absl::Status PrintHistory(Client& client, ReportStyle style, const Words& words) {
  HistoryConditions conditions(words);
  for (const std::string& format : conditions.Take("Format", 1))
    absl::StrAppend(&style.format, format, ",");
  WEFT_RETURN_IF_ERROR(client.CheckCluster(conditions.TakeList("Clusters", 2)));
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, client.Describe());
  return Abbreviates(words[1], "events")
             ? PrintNodeEvents(client, style, std::move(conditions), cluster.header)
             : PrintTransactions(client, style, std::move(conditions), cluster.header.name);
}

}  // namespace weft
