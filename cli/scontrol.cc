#include <algorithm>
#include <array>
#include <iostream>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/common/client.h"
#include "cli/common/job_text.h"
#include "cli/scontrol_show.h"
#include "os/file.h"
#include "os/process.h"

namespace weft {
namespace {

struct Session {
  Client client;
  std::vector<std::string> clusters;
  bool all = false;
  bool details = false;
  bool one_line = false;
  bool quiet = false;
};

// A word that may be cut short, and what to do with the words after it.
struct Verb {
  Text name;
  size_t shortest;
  absl::Status (*run)(Session&, const Words&);
  Text help;
};

absl::Status Dispatch(std::span<const Verb> verbs, Session& session, const Words& words,
                      Text complaint) {
  const std::string word = words.empty() ? "" : words.front();
  Words names;
  for (const Verb& verb : verbs) {
    if (word.size() >= verb.shortest && absl::StartsWithIgnoreCase(verb.name, word))
      return verb.run(session, {words.begin() + 1, words.end()});
    names.emplace_back(verb.name);
  }
  return Invalid(complaint, word, DidYouMean(word, names));
}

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

absl::Status ShowReservations(Session& /*session*/, const Words& words) {
  if (!words.empty()) return Invalid("Reservation ", Joined(words), " not found");
  PrintLine("No reservations in the system");
  return absl::OkStatus();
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
    {"hostnames", 5, ShowHostNames},
    {"hostlist", 5, ShowHostList<false>},
    {"hostlistsorted", 9, ShowHostList<true>},
});

absl::Status Show(Session& session, const Words& words) {
  Words split = words;
  if (!words.empty() && absl::StrContains(words.front(), '='))
    split = absl::StrSplit(words.front(), absl::MaxSplits('=', 1));
  return Dispatch(kEntities, session, split, "invalid entity for keyword show: ");
}

absl::Status Control(Session& session, const JobControl& control) {
  WEFT_ASSIGN_OR_RETURN(const std::vector<JobFault> faults, session.client.ControlJobs(control));
  const auto describe = [](std::string* text, const JobFault& fault) {
    // Slurm's phrase, the job, and then any cause.
    const std::pair<Text, Text> parts = absl::StrSplit(fault.message, absl::MaxSplits(": ", 1));
    absl::StrAppend(text, parts.first, " for job ", fault.job, parts.second.empty() ? "" : ": ",
                    parts.second);
  };
  return faults.empty() ? absl::OkStatus() : Refused(absl::StrJoin(faults, "\n", describe));
}

template <JobAction kAction>
absl::Status Act(Session& session, const Words& words) {
  JobControl control{.action = kAction};
  for (const std::string& word : words) {
    const size_t equals = word.find('=');
    const Text key = equals == std::string::npos ? "" : Text(word).substr(0, equals);
    const std::string value = word.substr(equals + 1);
    if (absl::EqualsIgnoreCase(key, "JobName") || absl::EqualsIgnoreCase(key, "Name")) {
      control.filter.names.push_back(value);
    } else {
      WEFT_RETURN_IF_ERROR(
          AddJobs(control.filter.jobs)(absl::StartsWithIgnoreCase("JobId", key) ? value : word));
    }
  }
  return Control(session, control);
}

absl::StatusOr<std::vector<Setting>> ReadSettings(const Words& words) {
  std::vector<Setting> settings;
  for (const std::string& word : words) {
    const size_t equals = word.find('=');
    if (equals == std::string::npos)
      return Invalid("Invalid input: ", Quoted(word), " is not KEY=VALUE");
    Setting& setting =
        settings.emplace_back(Setting{word.substr(0, equals), word.substr(equals + 1)});
    if (setting.key.ends_with('+') || setting.key.ends_with('-')) {  // TimeLimit+=10
      setting.value.insert(0, 1, setting.key.back());
      setting.key.pop_back();
    }
  }
  return settings;
}

// Removes the setting whose key is a prefix of `name`, and returns its value.
std::optional<std::string> Take(std::vector<Setting>& settings, Text name, size_t shortest) {
  const auto found = std::ranges::find_if(settings, [&](const Setting& setting) {
    return setting.key.size() >= shortest && absl::StartsWithIgnoreCase(name, setting.key);
  });
  if (found == settings.end()) return std::nullopt;
  std::string value = found->value;
  settings.erase(found);
  return value;
}

absl::Status UpdateJobs(Session& session, JobFilter filter, std::vector<Setting> settings) {
  if (settings.empty()) return Invalid("No changes specified");
  // The controller may be in another time zone.
  for (Setting& setting : settings) {
    for (const Text key : {"StartTime", "EligibleTime", "EndTime", "Deadline"}) {
      if (!absl::EqualsIgnoreCase(key, setting.key)) continue;
      WEFT_ASSIGN_OR_RETURN(const Time time,
                            WithContext(absl::StrCat("Invalid ", key, " value"),
                                        ReadTime(setting.value, Outlook::kFuture)));
      setting.value = absl::StrCat("uts", UnixSeconds(time));
    }
  }
  return Control(
      session,
      {.action = JobAction::kUpdate, .filter = std::move(filter), .settings = std::move(settings)});
}

absl::Status Update(Session& session, const Words& words) {
  WEFT_ASSIGN_OR_RETURN(std::vector<Setting> settings, ReadSettings(words));
  if (const auto jobs = Take(settings, "JobId", 3))
    return UpdateJobs(session, {.jobs = SplitJobRefs(*jobs)}, std::move(settings));
  if (const auto nodes = Take(settings, "NodeName", 4)) {
    const NodeUpdate update{*nodes, Take(settings, "State", 2).value_or(""),
                            Take(settings, "Reason", 1).value_or("")};
    if (!settings.empty()) {
      return Invalid("Update of this parameter is not supported: ", settings.front().key,
                     "; change slurm.conf and reconfigure");
    }
    return WithContext("slurm_update error", session.client.UpdateNodes(update));
  }
  if (const auto name = Take(settings, "PartitionName", 3)) {
    return WithContext("slurm_update error", session.client.EditPartition(
                                                 {EditKind::kUpdate, *name, std::move(settings)}));
  }
  if (const auto name = Take(settings, "JobName", 4))
    return UpdateJobs(session, {.names = {*name}}, std::move(settings));
  return Invalid("No valid entity in update command: give JobId=, NodeName= or PartitionName=");
}

template <EditKind kKind>
absl::Status EditPartition(Session& session, const Words& words) {
  const bool bare = words.size() == 2 && !absl::StrContains(words.front(), '=');
  WEFT_ASSIGN_OR_RETURN(std::vector<Setting> settings,
                        ReadSettings(bare ? Words{words[0] + "=" + words[1]} : words));
  const auto name = Take(settings, "PartitionName", 3);
  if (!name)
    return Invalid(
        "Invalid entity: only a partition can be created or deleted, with PartitionName=");
  return session.client.EditPartition({kKind, *name, std::move(settings)});
}

absl::Status Reconfigure(Session& session, const Words& /*words*/) {
  WEFT_ASSIGN_OR_RETURN(const Words notices,
                        WithContext("slurm_reconfigure error", session.client.Reconfigure()));
  for (const std::string& notice : notices) {
    if (!session.quiet) SayPlain(notice);
  }
  return absl::OkStatus();
}

absl::Status Ping(Session& session, const Words& /*words*/) {
  session.client.SetPatience({});
  const auto cluster = session.client.Describe();
  PrintLine("Slurmctld(primary) at ", cluster.ok() ? cluster->controller_host : HostName(), " is ",
            cluster.ok() ? "UP" : "DOWN");
  return cluster.status();
}

absl::Status Write(Session& session, const Words& words) {
  if (words.size() < 2 || words.size() > 3 ||
      !absl::StartsWithIgnoreCase("batch_script", words[0])) {
    return Invalid("Invalid input: use write batch_script JOB [FILE]");
  }
  WEFT_ASSIGN_OR_RETURN(const JobRef job, ParseJobRef(words[1]));
  WEFT_ASSIGN_OR_RETURN(const std::string script,
                        WithContext("job script retrieval failed", session.client.GetScript(job)));
  const std::string path = words.size() == 3 ? words[2] : absl::StrCat("slurm-", words[1], ".sh");
  if (path == "-") {
    Print(script);
    return absl::OkStatus();
  }
  WEFT_RETURN_IF_ERROR(WriteFile(path, script, 0600));
  if (!session.quiet) PrintLine("batch script for job ", words[1], " written to ", path);
  return absl::OkStatus();
}

constexpr auto kVerbs = std::to_array<Verb>({
    {"show", 2, Show,
     "job|node|partition|licenses|config|hostnames|hostlist|hostlistsorted [NAME]"},
    {"update", 1, Update,
     "JobId=ID KEY=VALUE... | NodeName=HOSTS State=DRAIN|DOWN|RESUME Reason=TEXT | "
     "PartitionName=NAME KEY=VALUE..."},
    {"hold", 4, Act<JobAction::kHold>, "JOBS: keep them from starting"},
    {"uhold", 2, Act<JobAction::kUserHold>, "JOBS: the same, but their owner may release them"},
    {"release", 3, Act<JobAction::kRelease>, "JOBS"},
    {"requeue", 3, Act<JobAction::kRequeue>, "JOBS: run them again from the start"},
    {"requeuehold", 8, Act<JobAction::kRequeueHold>, "JOBS: the same, once released"},
    {"suspend", 2, Act<JobAction::kSuspend>, "JOBS: freeze them, and free their cores"},
    {"resume", 3, Act<JobAction::kResume>, "JOBS"},
    {"create", 2, EditPartition<EditKind::kCreate>, "PartitionName=NAME KEY=VALUE..."},
    {"delete", 3, EditPartition<EditKind::kDelete>, "PartitionName=NAME"},
    {"reconfigure", 3, Reconfigure, "Apply the configuration files, or refuse them whole"},
    {"write", 2, Write, "batch_script JOB [FILE|-]"},
    {"ping", 3, Ping, "Say whether the controller answers"},
});

int RunCommand(Session& session, const Words& words) {
  absl::Status status = session.client.CheckCluster(std::exchange(session.clusters, {}));
  if (status.ok()) status = Dispatch(kVerbs, session, words, "invalid keyword: ");
  if (!status.ok()) SayPlain(status.message());
  return status.ok() ? 0 : 1;
}

int RunLines(Session& session) {
  int status = 0;
  for (std::string line; Flush(), std::getline(std::cin, line);) {
    const Words words = absl::StrSplit(line, absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
    if (words == Words{"quit"} || words == Words{"exit"}) break;
    if (!words.empty()) status |= RunCommand(session, words);
  }
  return status;
}

}  // namespace

int Scontrol(const Words& words) {
  Session session;
  Options options = {
      {"details", 'd', "", "Show the cores, memory and GPUs held on each node",
       SetFlag(session.details)},
      {"oneliner", 'o', "", "Show each record on one line", SetFlag(session.one_line)},
      {"all", 'a', "", "Include hidden partitions", SetFlag(session.all)},
      {"hide", 0, "", "Leave them out", SetFlag(session.all, false)},
      {"quiet", 'Q', "", "Print no notices", SetFlag(session.quiet)},
      {"verbose", 'v', "", "Print them", SetFlag(session.quiet, false)},
      ClustersOption(session.clusters),
      Implied("local federation sibling", 0),
      Unsupported("json", 0, "", "use --oneliner"),
      Unsupported("yaml", 0, "", "use --oneliner"),
  };
  const auto commands = [] {
    std::string text = "Commands:\n";
    for (const Verb& verb : kVerbs)
      absl::StrAppendFormat(&text, "  %-12s %s\n", verb.name, verb.help);
    return text;
  };
  AddHelp(options,
          {"[OPTION]... [COMMAND]",
           "Shows and changes jobs, nodes and partitions. Without a command it reads them from its "
           "input.",
           commands},
          'h');
  const auto operands = ApplyOptions(options, words, Operands::kAnywhere);
  if (!operands.ok()) return FailUsage(operands.status());
  if (*operands == Words{"version"} || *operands == Words{"help"})
    return ExitStatus(ApplyOnlyOptions(options, {"--" + operands->front()}, ""));
  return operands->empty() ? RunLines(session) : RunCommand(session, *operands);
}

}  // namespace weft
