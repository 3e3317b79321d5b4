#include <algorithm>
#include <array>
#include <map>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "cli/format/job_text.h"
#include "cli/format/json_views.h"
#include "cli/format/node_text.h"
#include "cli/json/cluster.h"
#include "cli/json/jobs.h"
#include "cli/slurm/scontrol/agents.h"
#include "cli/slurm/scontrol/assoc_mgr.h"
#include "cli/slurm/scontrol/reservation_text.h"
#include "cli/slurm/scontrol/session.h"
#include "cli/slurm/scontrol/show.h"
#include "cli/slurm/squeue/steps.h"
#include "os/file.h"
#include "os/process.h"

namespace weft {
namespace {

std::string Joined(const Words& words) { return absl::StrJoin(words, ","); }

// Prints records as they come or, with --json, collects them for one document. `Nested` is the
// record's type in the schemas from v0.0.40 on.
template <typename Nested = std::string>
class RecordPrinter {
 public:
  // For records that only have the flat form.
  RecordPrinter(const Session& session, Text name) : session_(session), name_(name) {}
  RecordPrinter(const Session& session, Text name, const ClusterHeader& header)
      : session_(session),
        name_(name),
        cluster_(header.name),
        now_(header.now),
        is_flat_(session.json.IsFlat(header.interface())) {}

  void Add(absl::FunctionRef<Record()> record, absl::FunctionRef<std::string()> flat,
           Nested nested) {
    found_ = true;
    if (!session_.json.is_wanted) return PrintRecord(record(), session_.one_line);
    is_flat_ ? flat_.push_back(flat()) : nested_.push_back(std::move(nested));
  }

  // Adds a record that is a single line even without --oneliner.
  void AddLine(Text line, const std::vector<Setting>& fields) {
    found_ = true;
    session_.json.is_wanted ? flat_.push_back(PlainJson(fields)) : PrintLine(line);
  }

  // Ends the output. If there were no records, fails with "`kind` NAME not found" if `words` named
  // any, and otherwise prints `none`.
  absl::Status Finish(const Words& words = {}, Text kind = "", Text none = "") const {
    if (!found_ && !words.empty()) return Invalid(kind, " ", Joined(words), " not found");
    if (!session_.json.is_wanted) {
      if (!found_ && !none.empty()) PrintLine(none);
    } else if (is_flat_) {
      PrintJsonList(name_, flat_);
    } else {
      JsonDocument document = session_.json.Begin(cluster_);
      document.Add(name_, nested_);
      document.AddTimesOf(name_, now_);
      session_.json.Print(std::move(document));
    }
    return absl::OkStatus();
  }

  bool found() const { return found_; }

 private:
  const Session& session_;
  Text name_;
  std::string cluster_;
  Time now_;
  bool is_flat_ = true;
  Words flat_;
  std::vector<Nested> nested_;
  bool found_ = false;
};

absl::Status ShowJobs(Session& session, const Words& words) {
  JobQuery query{.filter = {.jobs = SplitJobRefs(Joined(words))},
                 .estimates = true,
                 .skip_hidden = !session.all && words.empty()};
  if (!words.empty()) query.lookback = Lookback::kHistory;
  WEFT_ASSIGN_OR_RETURN(JobListing listing,
                        WithContext("slurm_load_jobs error", session.client.ListJobs(query)));
  if (listing.jobs.empty() && !words.empty())
    return Invalid("slurm_load_jobs error: Invalid job id specified");
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster,
                        session.json.is_wanted ? session.client.Describe() : ClusterView());
  RecordPrinter<JsonJob> printer(session, "jobs", listing.header);
  std::ranges::sort(listing.jobs, {}, [](const JobView& view) { return JobRank(view.job); });
  for (const JobView& view : listing.jobs)
    printer.Add([&] { return JobRecord(view, listing.header, session.details); },
                [&] { return JobJson(view, listing.header); }, {&view, &listing.header, &cluster});
  return printer.Finish({}, "", session.quiet ? "" : "No jobs in the system");
}

absl::Status ShowNodes(Session& session, const Words& words) {
  WEFT_ASSIGN_OR_RETURN(Words names, ExpandHostList(Joined(words)));
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, session.client.Describe());
  const bool shows_all = names.empty();
  for (const NodeView& view : cluster.nodes) {
    if (shows_all && (!view.is_future || session.with_future_nodes))
      names.push_back(view.node.name);
  }
  RecordPrinter<JsonNode> printer(session, "nodes", cluster.header);
  for (const std::string& name : names) {
    const NodeView* found = FindNode(cluster, name);
    if (found == nullptr) return Invalid("Node ", name, " not found");
    const auto index = static_cast<NodeIndex>(found - cluster.nodes.data());
    printer.Add([&] { return NodeRecord(cluster, index, session.details); },
                [&] { return NodeJson(cluster, index); }, {&cluster, index});
  }
  return printer.Finish();
}

absl::Status ShowPartitions(Session& session, const Words& words) {
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, session.client.Describe());
  RecordPrinter<JsonPartition> printer(session, "partitions", cluster.header);
  for (const PartitionView& each : cluster.partitions) {
    if (words.empty() ? !each.visible && !session.all : each.partition.name != Joined(words))
      continue;
    printer.Add([&] { return PartitionRecord(cluster, each.partition); },
                [&] { return PartitionJson(cluster, each.partition); },
                {&cluster, &each.partition});
  }
  return printer.Finish(words, "Partition");
}

absl::Status ShowLicenses(Session& session, const Words& words) {
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, session.client.Describe());
  RecordPrinter<JsonLicense> printer(session, "licenses", cluster.header);
  for (const LicenseView& license : cluster.licenses) {
    if (words.empty() || license.name == Joined(words))
      printer.Add([&] { return LicenseRecord(license); }, [&] { return LicenseJson(license); },
                  {&license});
  }
  return printer.Finish(words, "License", "No licenses configured");
}

absl::Status ShowConfig(Session& session, const Words& words) {
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, session.client.Describe());
  if (words.empty() && !session.json.is_wanted)
    PrintLine("Configuration data as of ", ShowTime(cluster.header.now, "").text);
  RecordPrinter<> printer(session, "config");
  for (const auto& [key, value] : cluster.config) {
    if (words.empty() || absl::EqualsIgnoreCase(key, words.front()))
      printer.AddLine(absl::StrFormat("%-23s = %s", key, Printable(value)),
                      {{"name", key}, {"value", value}});
  }
  return printer.Finish();
}

absl::Status ShowReservations(Session& session, const Words& words) {
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, session.client.Describe());
  RecordPrinter<JsonReservation> printer(session, "reservations", cluster.header);
  for (const Reservation& reservation : cluster.reservations) {
    if (reservation.is_lease || (!words.empty() && reservation.name != Joined(words))) continue;
    printer.Add([&] { return ReservationRecord(cluster, reservation); },
                [&] { return ReservationJson(reservation); }, {&cluster, &reservation});
  }
  return printer.Finish(words, "Reservation", "No reservations in the system");
}

absl::Status ShowSteps(Session& session, const Words& words) {
  const Words wanted = SplitJobRefs(Joined(words));
  JobQuery query{
      .filter = {.states = {JobState::kRunning, JobState::kSuspended, JobState::kCompleting}}};
  for (const std::string& step : wanted)
    query.filter.jobs.push_back(step.substr(0, step.find('.')));
  WEFT_ASSIGN_OR_RETURN(const JobListing listing, session.client.ListJobs(query));
  RecordPrinter<JsonStep> printer(session, "steps", listing.header);
  const std::vector<UsageRow> steps = RunningSteps(listing, wanted);
  for (const UsageRow& step : steps)
    printer.Add([&] { return StepRecord(step); }, [&] { return StepJson(step); }, {&step});
  return printer.Finish(words, "Job step", session.quiet ? "" : "No job steps in the system");
}

absl::Status ShowTopology(Session& session, const Words& words) {
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, session.client.Describe());
  RecordPrinter<> printer(session, "switches");
  const bool has_several = !cluster.switches.empty() &&
                           cluster.switches.front().topology != cluster.switches.back().topology;
  std::map<Text, uint32_t> counts;
  for (const Switch& each : cluster.switches) {
    const uint32_t index = counts[each.topology]++;
    const std::vector<const NodeView*> nodes = NodesOf(cluster, {.nodes = each.nodes});
    const auto named = [&words](const NodeView* view) { return view->node.name == Joined(words); };
    if (!words.empty() && each.name != Joined(words) && each.topology != Joined(words) &&
        std::ranges::none_of(nodes, named))
      continue;
    const std::string topology = has_several ? "Topology=" + each.topology + " " : "";
    if (each.block_size > 0) {
      if (each.level > 0) continue;
      printer.AddLine(absl::StrCat(topology, "BlockName=", each.name, " BlockIndex=", index,
                                   " Nodes=", HostListOf(nodes), " BlockSize=", each.block_size),
                      {{"name", each.name},
                       {"index", absl::StrCat(index)},
                       {"nodes", HostListOf(nodes)},
                       {"size", absl::StrCat(each.block_size)}});
      continue;
    }
    printer.AddLine(
        absl::StrCat(topology, "SwitchName=", each.name, " Level=", each.level,
                     " Nodes=", HostListOf(nodes)),
        {{"name", each.name}, {"level", absl::StrCat(each.level)}, {"nodes", HostListOf(nodes)}});
  }
  return printer.found() ? printer.Finish()
                         : Invalid("No topology information available",
                                   words.empty() ? "" : " for ", Joined(words));
}

// Scripts that start Slurm's daemons look for these two names.
absl::Status ShowDaemons(Session& session, const Words& /*words*/) {
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, session.client.Describe());
  const auto is_here = [](const std::string& name) {
    return name == HostName() || name == ShortHostName();
  };
  Words daemons;
  if (is_here(cluster.controller_host)) daemons.emplace_back("slurmctld");
  if (std::ranges::any_of(cluster.nodes,
                          [&](const NodeView& view) { return is_here(view.node.name); }))
    daemons.emplace_back("slurmd");
  PrintLine(absl::StrJoin(daemons, " "));
  return absl::OkStatus();
}

// The hosts of a list or of a file, or by default those of the current job.
absl::StatusOr<Words> HostsOf(const Words& words) {
  std::string list = words.empty() ? GetVariable("SLURM_JOB_NODELIST").value_or("") : Joined(words);
  if (list == "-") list = "/dev/stdin";
  if (list.starts_with('/')) {
    WEFT_ASSIGN_OR_RETURN(const std::string text, ReadFile(list));
    list = absl::StrJoin(SplitLines(text), ",");
  }
  return list.empty() ? Invalid("host list is empty") : ExpandHostList(list);
}

absl::Status ShowHostNames(Session& session, const Words& words) {
  WEFT_ASSIGN_OR_RETURN(const Words names, HostsOf(words));
  RecordPrinter<> printer(session, "hosts");
  for (const std::string& name : names) printer.AddLine(name, {{"name", name}});
  return printer.Finish();
}

template <bool kSorted>
absl::Status ShowHostList(Session& session, const Words& words) {
  WEFT_ASSIGN_OR_RETURN(Words names, HostsOf(words));
  if (kSorted) std::ranges::sort(names, HostLess);
  RecordPrinter<> printer(session, "hosts");
  printer.AddLine(FoldHostList(names), {{"hostlist", FoldHostList(names)}});
  return printer.Finish();
}

constexpr auto kEntities = std::to_array<Verb>({
    {"jobs", 1, ShowJobs},
    {"jobid", 4, ShowJobs},
    {"nodes", 1, ShowNodes},
    {"nodename", 5, ShowNodes},
    {"partitions", 1, ShowPartitions},
    {"partitionname", 10, ShowPartitions},
    {"licenses", 1, ShowLicenses},
    {"configuration", 1, ShowConfig},
    {"reservations", 1, ShowReservations},
    {"reservationname", 12, ShowReservations},
    {"steps", 1, ShowSteps},
    {"topology", 1, ShowTopology},
    {"daemons", 1, ShowDaemons},
    {"assoc_mgr", 2, ShowAssociationManager},
    {"aliases", 2, ShowAliases},
    {"slurmd", 2, ShowAgent},
    {"hostnames", 5, ShowHostNames},
    {"hostlist", 5, ShowHostList<false>},
    {"hostlistsorted", 9, ShowHostList<true>},
});

}  // namespace

absl::Status Show(Session& session, const Words& words) {
  Words split = words;
  if (!words.empty() && absl::StrContains(words.front(), '='))
    split = absl::StrSplit(words.front(), absl::MaxSplits('=', 1));
  return Dispatch(kEntities, session, split, "invalid entity for keyword show: ");
}

}  // namespace weft
