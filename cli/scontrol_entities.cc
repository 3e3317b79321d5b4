#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "cli/common/job_text.h"
#include "cli/common/node_text.h"
#include "cli/reservation_text.h"
#include "cli/scontrol_session.h"
#include "cli/scontrol_show.h"
#include "cli/squeue_steps.h"
#include "os/file.h"
#include "os/process.h"

namespace weft {
namespace {

std::string Joined(const Words& words) { return absl::StrJoin(words, ","); }

absl::Status ShowJobs(Session& session, const Words& words) {
  JobQuery query{.filter = {.jobs = SplitJobRefs(Joined(words))},
                 .estimates = true,
                 .skip_hidden = !session.all && words.empty()};
  if (!words.empty()) query.lookback = Lookback::kHistory;
  WEFT_ASSIGN_OR_RETURN(JobListing listing,
                        WithContext("slurm_load_jobs error", session.client.ListJobs(query)));
  if (listing.jobs.empty() && !words.empty())
    return Invalid("slurm_load_jobs error: Invalid job id specified");
  if (listing.jobs.empty() && !session.quiet) PrintLine("No jobs in the system");
  std::ranges::sort(listing.jobs, {}, [](const JobView& view) { return JobRank(view.job); });
  for (const JobView& view : listing.jobs)
    PrintRecord(JobRecord(view, listing.header, session.details), session.one_line);
  return absl::OkStatus();
}

absl::Status ShowNodes(Session& session, const Words& words) {
  WEFT_ASSIGN_OR_RETURN(Words names, ExpandHostList(Joined(words)));
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, session.client.Describe());
  const auto name_of = [](const NodeView& view) -> const std::string& { return view.node.name; };
  if (names.empty()) std::ranges::transform(cluster.nodes, std::back_inserter(names), name_of);
  for (const std::string& name : names) {
    const auto found = std::ranges::lower_bound(cluster.nodes, name, HostLess, name_of);
    if (found == cluster.nodes.end() || found->node.name != name)
      return Invalid("Node ", name, " not found");
    PrintRecord(
        NodeRecord(cluster, static_cast<NodeIndex>(found - cluster.nodes.begin()), session.details),
        session.one_line);
  }
  return absl::OkStatus();
}

absl::Status ShowPartitions(Session& session, const Words& words) {
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, session.client.Describe());
  bool found = false;
  for (const auto& [partition, visible] : cluster.partitions) {
    if (words.empty() ? !visible && !session.all : partition.name != Joined(words)) continue;
    found = true;
    PrintRecord(PartitionRecord(cluster, partition), session.one_line);
  }
  return found || words.empty() ? absl::OkStatus()
                                : Invalid("Partition ", Joined(words), " not found");
}

absl::Status ShowLicenses(Session& session, const Words& words) {
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, session.client.Describe());
  bool found = false;
  for (const LicenseView& license : cluster.licenses) {
    if (!words.empty() && license.name != Joined(words)) continue;
    found = true;
    PrintRecord(LicenseRecord(license), session.one_line);
  }
  if (!found && words.empty()) PrintLine("No licenses configured");
  return found || words.empty() ? absl::OkStatus()
                                : Invalid("License ", Joined(words), " not found");
}

absl::Status ShowConfig(Session& session, const Words& words) {
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, session.client.Describe());
  if (words.empty()) PrintLine("Configuration data as of ", ShowTime(cluster.header.now, "").text);
  for (const auto& [key, value] : cluster.config) {
    if (words.empty() || absl::EqualsIgnoreCase(key, words.front()))
      PrintLine(absl::StrFormat("%-23s = %s", key, Printable(value)));
  }
  return absl::OkStatus();
}

absl::Status ShowReservations(Session& session, const Words& words) {
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, session.client.Describe());
  bool found = false;
  for (const Reservation& reservation : cluster.reservations) {
    if (reservation.is_lease || (!words.empty() && reservation.name != Joined(words))) continue;
    found = true;
    PrintRecord(ReservationRecord(cluster, reservation), session.one_line);
  }
  if (!found && words.empty()) PrintLine("No reservations in the system");
  return found || words.empty() ? absl::OkStatus()
                                : Invalid("Reservation ", Joined(words), " not found");
}

absl::Status ShowSteps(Session& session, const Words& words) {
  const Words wanted = SplitJobRefs(Joined(words));
  JobQuery query{
      .filter = {.states = {JobState::kRunning, JobState::kSuspended, JobState::kCompleting}}};
  for (const std::string& step : wanted)
    query.filter.jobs.push_back(step.substr(0, step.find('.')));
  WEFT_ASSIGN_OR_RETURN(const JobListing listing, session.client.ListJobs(query));
  const std::vector<UsageRow> steps = RunningSteps(listing, wanted);
  for (const UsageRow& step : steps) PrintRecord(StepRecord(step), session.one_line);
  if (steps.empty() && words.empty() && !session.quiet) PrintLine("No job steps in the system");
  return !steps.empty() || words.empty() ? absl::OkStatus()
                                         : Invalid("Job step ", Joined(words), " not found");
}

absl::Status ShowTopology(Session& session, const Words& words) {
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, session.client.Describe());
  bool found = false;
  for (const Switch& each : cluster.switches) {
    const std::vector<const NodeView*> nodes = NodesOf(cluster, {.nodes = each.nodes});
    const auto named = [&words](const NodeView* view) { return view->node.name == Joined(words); };
    if (!words.empty() && each.name != Joined(words) && std::ranges::none_of(nodes, named))
      continue;
    found = true;
    PrintLine("SwitchName=", each.name, " Level=", each.level, " Nodes=", HostListOf(nodes));
  }
  return found ? absl::OkStatus()
               : Invalid("No topology information available", words.empty() ? "" : " for ",
                         Joined(words));
}

// The hosts given, in the file given, or of the current job.
absl::StatusOr<Words> HostsOf(const Words& words) {
  std::string list = words.empty() ? GetVariable("SLURM_JOB_NODELIST").value_or("") : Joined(words);
  if (list.starts_with('/')) {
    WEFT_ASSIGN_OR_RETURN(const std::string text, ReadFile(list));
    list = absl::StrJoin(SplitLines(text), ",");
  }
  return list.empty() ? Invalid("host list is empty") : ExpandHostList(list);
}

absl::Status ShowHostNames(Session& /*session*/, const Words& words) {
  WEFT_ASSIGN_OR_RETURN(const Words names, HostsOf(words));
  for (const std::string& name : names) PrintLine(name);
  return absl::OkStatus();
}

template <bool kSorted>
absl::Status ShowHostList(Session& /*session*/, const Words& words) {
  WEFT_ASSIGN_OR_RETURN(Words names, HostsOf(words));
  if (kSorted) std::ranges::sort(names, HostLess);
  PrintLine(FoldHostList(names));
  return absl::OkStatus();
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
