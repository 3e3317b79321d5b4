#include <unistd.h>

#include <algorithm>
#include <array>
#include <iostream>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/format/output_file.h"
#include "cli/format/output_filter.h"
#include "cli/options/partly.h"
#include "cli/options/values.h"
#include "cli/slurm/scontrol/controllers.h"
#include "cli/slurm/scontrol/nodes.h"
#include "cli/slurm/scontrol/session.h"
#include "cli/slurm/scontrol/settings.h"
#include "os/config_files.h"
#include "os/file.h"
#include "os/process.h"
#include "os/users.h"
#include "rpc/channel.h"

namespace weft {

absl::Status Dispatch(std::span<const Verb> verbs, Session& session, const Words& words,
                      Text complaint) {
  const std::string word = words.empty() ? "" : words.front();
  Words names;
  for (const Verb& verb : verbs) {
    if (Abbreviates(word, verb.name, verb.shortest))
      return verb.run(session, {words.begin() + 1, words.end()});
    names.emplace_back(verb.name);
  }
  return Invalid(complaint, word, DidYouMean(word, names));
}

namespace {

absl::Status Control(Session& session, const JobControl& control) {
  WEFT_ASSIGN_OR_RETURN(const std::vector<JobFault> faults, session.client.ControlJobs(control));
  const auto describe = [](std::string* text, const JobFault& fault) {
    // Prints Slurm's leading phrase, then the job, and then any cause.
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

absl::Status UpdateJobs(Session& session, JobFilter filter, std::vector<Setting> settings) {
  if (settings.empty()) return Invalid("No changes specified");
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
  return Control(
      session,
      {.action = JobAction::kUpdate, .filter = std::move(filter), .settings = std::move(settings)});
}

absl::Status Update(Session& session, const Words& words) {
  WEFT_ASSIGN_OR_RETURN(std::vector<Setting> settings, ReadUpdate(words));
  if (const auto jobs = Take(settings, "JobId", 3))
    return UpdateJobs(session, {.jobs = SplitJobRefs(*jobs)}, std::move(settings));
  // JobName is tested before the other entities, because Partition and Reservation are also keys of
  // a job.
  if (const auto name = Take(settings, "JobName", 4))
    return UpdateJobs(session, {.names = {*name}}, std::move(settings));
  if (const auto name = Take(settings, "ReservationName", 3))
    return EditReservation(session, {EditKind::kUpdate, *name, std::move(settings)});
  if (const auto nodes = Take(settings, "NodeName", 4))
    return UpdateNodeSettings(session, *nodes, std::move(settings));
  if (const auto name = Take(settings, "PartitionName", 3)) {
    return WithContext("slurm_update error", session.client.EditPartition(
                                                 {EditKind::kUpdate, *name, std::move(settings)}));
  }
  return Invalid(
      "No valid entity in update command: give JobId=, NodeName=, PartitionName= or "
      "ReservationName=");
}

template <EditKind kKind>
absl::Status CreateOrDelete(Session& session, const Words& words) {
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
    return EditReservation(session, {kKind, given, std::move(settings)});
  }
  // A partition has a key Nodes, which begins like NodeName.
  const auto name = Take(settings, "PartitionName", 3);
  if (const auto nodes = name ? std::nullopt : Take(settings, "NodeName", 4))
    return SendNodeEdit(session, {kKind, *nodes, std::move(settings)});
  if (!name) return Invalid("Invalid entity: give NodeName=, PartitionName= or ReservationName=");
  return session.client.EditPartition({kKind, *name, std::move(settings)});
}

absl::Status Reconfigure(Session& session, const Words& /*words*/) {
  WEFT_ASSIGN_OR_RETURN(const Words notices,
                        WithContext("slurm_reconfigure error", session.client.Reconfigure()));
  // Slurm prints nothing. Under 22.05 Weft has been released with the list of changes in any
  // output.
  const bool lists_changes =
      isatty(STDOUT_FILENO) == 1 ||
      ReadSettingsFile(ConfigPath()).value_or(Settings()).compatibility == Compatibility::k2205;
  for (const std::string& notice : session.quiet ? Words() : notices) {
    if (absl::StrContains(notice, "warning: ")) {
      SayPlain(notice);
    } else if (lists_changes) {
      PrintLine(Printable(notice));
    }
  }
  return absl::OkStatus();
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
    OutputFilter filter = OutputFilter::ForStandardOutput(OutputFilter::Keep::kLines);
    Print(filter.Add(script));
    Print(filter.Finish());
    return absl::OkStatus();
  }
  WEFT_RETURN_IF_ERROR(WritePrivateOutputFile(path, script));
  if (!session.quiet) PrintLine("batch script for job ", words[1], " written to ", path);
  return absl::OkStatus();
}

constexpr auto kVerbs = std::to_array<Verb>({
    {"show", 2, Show,
     "job|step|node|partition|reservation|topology|licenses|config|hostnames|hostlist|"
     "hostlistsorted [NAME] | assoc_mgr [users=] [accounts=] [qos=] [flags=users,assoc,qos]"},
    {"update", 1, Update,
     "JobId=ID KEY=VALUE... | NodeName=HOSTS "
     "[State=DRAIN|DOWN|RESUME|POWER_UP|POWER_DOWN[_ASAP|_FORCE] Reason= ResumeAfter= Comment= "
     "Extra= Features= Weight= NodeAddr=] | "
     "PartitionName=|ReservationName=NAME KEY=VALUE..."},
    {"hold", 4, Act<JobAction::kHold>, "JOBS: keep them from starting"},
    {"uhold", 2, Act<JobAction::kUserHold>, "JOBS: like hold, but their owner may release them"},
    {"release", 3, Act<JobAction::kRelease>, "JOBS"},
    {"requeue", 3, Act<JobAction::kRequeue>, "JOBS: run them again from the start"},
    {"requeuehold", 8, Act<JobAction::kRequeueHold>, "JOBS: requeue them, and hold them"},
    {"suspend", 2, Act<JobAction::kSuspend>, "JOBS: freeze them, and free their cores"},
    {"resume", 3, Act<JobAction::kResume>, "JOBS"},
    {"create", 2, CreateOrDelete<EditKind::kCreate>,
     "NodeName=HOSTS|PartitionName=NAME KEY=VALUE... | reservation [ReservationName=] StartTime= "
     "Duration=|EndTime= Users=|Groups=|Accounts= Nodes=|NodeCnt=|CoreCnt= [PartitionName= "
     "Features= Flags=]"},
    {"delete", 3, CreateOrDelete<EditKind::kDelete>,
     "NodeName=HOSTS | PartitionName=NAME | ReservationName=NAME"},
    {"reboot_nodes", 3, RequestReboot,
     "[ASAP] [nextstate=RESUME|DOWN] [reason=TEXT] HOSTS|ALL: reboot each node once it has no "
     "jobs"},
    {"cancel_reboot", 3, CancelReboot, "HOSTS"},
    {"reconfigure", 3, Reconfigure,
     "Apply the configuration files; if they have an error, nothing changes"},
    {"write", 2, Write, "batch_script JOB [FILE|-]"},
    {"ping", 3, PingControllers, "Say which controllers are up, and how far a standby lags"},
    {"takeover", 8, RequestTakeOver,
     "[INDEX|NAME]: have this SlurmctldHost lead; the default is 1, the first standby"},
    {"setdebug", 4, SetDebugLevel,
     "error|warning|info|debug: set how much the controller logs, until it restarts"},
});

int RunCommand(Session& session, const Words& words) {
  absl::Status status = session.client.CheckCluster(std::exchange(session.clusters, {}));
  if (session.json && !Abbreviates(words.front(), "show", 2) &&
      !Abbreviates(words.front(), "ping", 3))
    status = Invalid("--json works only with show and ping");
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
      {"all", 'a', "", "Include hidden partitions", SetFlag(session.all), "ALL"},
      {"hide", 0, "", "Leave out hidden partitions", SetFlag(session.all, false)},
      {"quiet", 'Q', "", "Print no notices", SetFlag(session.quiet)},
      {"verbose", 'v', "", "Print notices", SetFlag(session.quiet, false)},
      ClustersOption(session.clusters),
      Implied("local federation sibling", 0),
      {"json", 0, "", "Print JSON, with the names that Slurm gives the fields",
       SetFlag(session.json)},
      Unsupported("yaml", 0, "", "use --json"),
  };
  MarkPartly(options, {{"json", kJsonLimit}});
  const auto commands = [] {
    std::string text = "Commands:\n";
    for (const Verb& verb : kVerbs)
      absl::StrAppendFormat(&text, "  %-13s %s\n", verb.name, verb.help);
    return text;
  };
  AddHelp(options,
          {"[OPTION]... [COMMAND]",
           "Shows and changes jobs, nodes and partitions. Without a command it reads them from its "
           "input.",
           commands},
          'h');
  if (const absl::Status status = ApplyVariables(options, "SCONTROL_"); !status.ok())
    return FailUsage(status);
  const auto operands = ApplyOptions(options, words, Operands::kAnywhere);
  if (!operands.ok()) return FailUsage(operands.status());
  if (*operands == Words{"version"} || *operands == Words{"help"})
    return ExitStatus(ApplyOnlyOptions(options, {"--" + operands->front()}, ""));
  return operands->empty() ? RunLines(session) : RunCommand(session, *operands);
}

}  // namespace weft
