#include <unistd.h>

#include <algorithm>
#include <array>
#include <iostream>
#include <system_error>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/format/error_numbers.h"
#include "cli/format/output_file.h"
#include "cli/format/output_filter.h"
#include "cli/options/absent_commands.h"
#include "cli/options/partly.h"
#include "cli/options/values.h"
#include "cli/slurm/scontrol/agents.h"
#include "cli/slurm/scontrol/controllers.h"
#include "cli/slurm/scontrol/edits.h"
#include "cli/slurm/scontrol/jobs.h"
#include "cli/slurm/scontrol/nodes.h"
#include "cli/slurm/scontrol/session.h"
#include "cli/slurm/scontrol/write_config.h"
#include "os/config_files.h"
#include "os/file.h"
#include "os/host_paths.h"
#include "os/process.h"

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

namespace {

template <JobAction kAction>
absl::Status Act(Session& session, const Words& words) {
  JobControl control{.action = kAction};
  for (const std::string& word : words) {
    const size_t equals = word.find('=');
    const Text key = equals == std::string::npos ? "" : Text(word).substr(0, equals);
    const std::string value = word.substr(equals + 1);
    const bool requeues = kAction == JobAction::kRequeue || kAction == JobAction::kRequeueHold;
    if (requeues && absl::EqualsIgnoreCase(word, "Incomplete")) {
      WEFT_ASSIGN_OR_RETURN(control.filter.states, ParseStates("all"));
      std::erase(control.filter.states, JobState::kCompleted);
    } else if (kAction == JobAction::kRequeueHold && absl::EqualsIgnoreCase(key, "State")) {
      control.special_exit =
          absl::EqualsIgnoreCase(value, "SpecialExit") || absl::EqualsIgnoreCase(value, "SE");
      if (!control.special_exit)
        return Invalid("Invalid state specified: only SpecialExit can be set");
    } else if (absl::EqualsIgnoreCase(key, "JobName") || absl::EqualsIgnoreCase(key, "Name")) {
      control.filter.names.push_back(value);
    } else {
      WEFT_RETURN_IF_ERROR(
          AddJobs(control.filter.jobs)(absl::StartsWithIgnoreCase("JobId", key) ? value : word));
    }
  }
  // The states alone must not come to mean all jobs.
  if (control.filter.jobs.empty() && control.filter.names.empty())
    return Invalid("No job identification provided");
  return Control(session, control);
}

absl::Status Reconfigure(Session& session, const Words& /*words*/) {
  WEFT_ASSIGN_OR_RETURN(const Words notices,
                        WithContext("slurm_reconfigure error", session.client.Reconfigure()));
  // Slurm prints nothing. Under 22.05 Weft has been released with the list of changes in any
  // output.
  const bool lists_changes =
      isatty(STDOUT_FILENO) == 1 || ConfiguredInterface().reconfigure_lists_changes;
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
  if (!words.empty() && words.size() <= 2 && Abbreviates(words[0], "config"))
    return WriteConfig(session, words.size() == 2 ? words[1] : "");
  if (words.size() < 2 || words.size() > 3 ||
      !absl::StartsWithIgnoreCase("batch_script", words[0])) {
    return Invalid("Invalid input: use write batch_script JOB [FILE], or write config [FILE]");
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

absl::Status SetPower(Session& session, const Words& words) {
  const bool is_down = !words.empty() && absl::EqualsIgnoreCase(words.front(), "down");
  if (words.size() < 2 || words.size() > (is_down ? 3 : 2) ||
      (!is_down && !absl::EqualsIgnoreCase(words.front(), "up")))
    return Invalid("Invalid input: use power up HOSTS, or power down [asap|force] HOSTS");
  return UpdateNodeSettings(
      session, words.back(),
      {{"State", absl::StrCat("POWER_", absl::AsciiStrToUpper(
                                            absl::StrJoin(words.begin(), words.end() - 1, "_")))}});
}

absl::Status PrintErrorPhrase(Session& /*session*/, const Words& words) {
  if (words.size() != 1) return Invalid("Invalid input: use errnumstr NUMBER");
  WEFT_ASSIGN_OR_RETURN(const uint32_t given, ParseCount(words.front(), 0, INT32_MAX));
  const auto number = static_cast<int32_t>(given);
  const auto known = std::ranges::find(ErrorNumbers(), number, &ErrorNumber::number);
  PrintLine(known != ErrorNumbers().end() ? std::string(known->phrase)
                                          : std::generic_category().message(number));
  return absl::OkStatus();
}

constexpr auto kVerbs = std::to_array<Verb>({
    {"show", 2, Show,
     "job|step|node|partition|reservation|topology|licenses|config|daemons|aliases|slurmd|"
     "hostnames|hostlist|"
     "hostlistsorted [NAME] | assoc_mgr [users=] [accounts=] [qos=] [flags=users,assoc,qos]"},
    {"update", 1, UpdateEntity,
     "JobId=ID KEY=VALUE... | StepId=JOB[.STEP] TimeLimit= | NodeName=HOSTS "
     "[State=DRAIN|DOWN|FAIL|FUTURE|NoResp|RESUME|POWER_UP|POWER_DOWN[_ASAP|_FORCE] Reason= "
     "ResumeAfter= "
     "Comment= Extra= Features= ActiveFeatures= Gres= CpuBind= Weight= NodeAddr= InstanceId= "
     "InstanceType=] | PartitionName=|ReservationName=NAME KEY=VALUE... | "
     "SuspendExcNodes|SuspendExcParts|SuspendExcStates[+|-]=LIST"},
    {"hold", 4, Act<JobAction::kHold>, "JOBS: keep them from starting"},
    {"uhold", 2, Act<JobAction::kUserHold>, "JOBS: like hold, but their owner may release them"},
    {"release", 3, Act<JobAction::kRelease>, "JOBS"},
    {"requeue", 3, Act<JobAction::kRequeue>,
     "[Incomplete] JOBS: run them again from the start; with Incomplete, not those that completed"},
    {"requeuehold", 8, Act<JobAction::kRequeueHold>,
     "[Incomplete] [State=SpecialExit] JOBS: requeue them, and hold them"},
    {"suspend", 2, Act<JobAction::kSuspend>, "JOBS: freeze them, and free their cores"},
    {"resume", 3, Act<JobAction::kResume>, "JOBS"},
    {"create", 2, CreateEntity,
     "NodeName=HOSTS|PartitionName=NAME KEY=VALUE... | reservation [ReservationName=] StartTime= "
     "Duration=|EndTime= Users=|Groups=|Accounts= Nodes=|NodeCnt=|CoreCnt= [PartitionName= "
     "Features= Flags=]"},
    {"delete", 3, DeleteEntity, "NodeName=HOSTS | PartitionName=NAME | ReservationName=NAME"},
    {"reboot_nodes", 3, RequestReboot,
     "[ASAP] [nextstate=RESUME|DOWN] [reason=TEXT] HOSTS|ALL: reboot each node once it has no "
     "jobs"},
    {"cancel_reboot", 3, CancelReboot, "HOSTS"},
    {"reconfigure", 3, Reconfigure,
     "Apply the configuration files; if they have an error, nothing changes"},
    {"write", 2, Write,
     "batch_script JOB [FILE|-] | config [FILE]: the configuration in force, as one file"},
    {"top", 3, MoveToTop, "JOBS: put them before their owner's other waiting jobs"},
    {"notify", 1, NotifyJob, "JOB TEXT: write a line to a running job's output"},
    {"completing", 2, ListCompleting,
     "List the jobs that are ending, and the nodes that they wait for"},
    {"wait_job", 2, AwaitNodes, "JOB: return once its nodes have booted"},
    {"listpids", 1, ListProcesses, "[JOB[.STEP] [NODE]]: list the processes of jobs on this node"},
    {"listjobs", 5, ListJobsOnNode, "[NODE]: list the jobs on this node"},
    {"liststeps", 5, ListStepsOnNode, "[NODE]: list the steps on this node"},
    {"pidinfo", 3, DescribePid, "PID: say which job a process of this node belongs to"},
    {"token", 3, PrintUserToken,
     "[username=NAME] [lifespan=SECONDS]: print a token for slurmrestd | revoke: void all such "
     "tokens"},
    {"power", 2, SetPower, "up HOSTS | down [asap|force] HOSTS"},
    {"getaddrs", 8, PrintAddresses, "HOSTS: print the address and port of each node's agent"},
    {"errnumstr", 9, PrintErrorPhrase, "NUMBER: print the text of an error's number"},
    {"ping", 3, PingControllers, "Say which controllers are up, and how far a standby lags"},
    {"takeover", 8, RequestTakeOver,
     "[INDEX|NAME]: have this SlurmctldHost lead; the default is 1, the first standby"},
    {"setdebug", 4, SetDebugLevel,
     "error|warning|info|debug: set how much the controller logs, until it restarts"},
    {"shutdown", 8, ShutDownDaemons,
     "[slurmctld]: stop the controllers and the agents, or only the controllers; jobs run on"},
    {"abort", 5, AbortController, "Have the controller that leads end with a core file"},
});

constexpr auto kAbsentVerbs = std::to_array<AbsentCommand>({
    {"setdebugflags", Absence::kNoEffect, "the log has only a level; see setdebug"},
    {"schedloglevel", Absence::kNoEffect,
     "there is no log of the scheduler; weft why explains its decisions"},
    {"fsdampeningfactor", Absence::kNoEffect,
     "fair shares come from Fair Tree, which has no such factor"},
    {"callerid", Absence::kRefused, "a login joins its user's job without tracing the connection"},
    {"cluster", Absence::kRefused, "there is one cluster"},
    {"show bbstat", Absence::kRefused, "there are no burst buffers"},
    {"show burstbuffer", Absence::kRefused, "there are no burst buffers"},
    {"show dwstat", Absence::kRefused, "there are no burst buffers"},
    {"show federation", Absence::kRefused, "there is one cluster"},
    {"show frontend", Absence::kRefused, "there are no front-end nodes"},
});

int RunCommand(Session& session, const Words& words) {
  absl::Status status = session.client.CheckCluster(std::exchange(session.clusters, {}));
  if (session.json.is_wanted && !Abbreviates(words.front(), "show", 2) &&
      !Abbreviates(words.front(), "ping", 3))
    status = Invalid("--json works only with show and ping");
  if (status.ok()) {
    const AbsentCommand* absent = FindAbsentCommand(kAbsentVerbs, words);
    status = absent != nullptr ? absent->Answer()
                               : Dispatch(kVerbs, session, words, "invalid keyword: ");
  }
  if (!status.ok()) SayPlain(status.message());
  return status.ok() ? 0 : 1;
}

// Among the commands that scontrol reads from its input, these stand for the options of that name.
constexpr auto kOptionWords =
    std::to_array<Text>({"all", "details", "hide", "oneliner", "quiet", "verbose"});

int RunLines(Session& session, const Options& options) {
  int status = 0;
  Words words;
  for (std::string line; Flush(), std::getline(std::cin, line);) {
    Words typed = absl::StrSplit(line, absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
    if (typed.empty()) continue;
    if (typed != Words{"!!"}) words = std::move(typed);  // "!!" repeats the last command.
    if (words == Words{"quit"} || words == Words{"exit"}) break;
    if (words == Words{"version"}) {
      PrintLine(VersionLine());
    } else if (words.size() == 1 && std::ranges::count(kOptionWords, words.front()) > 0) {
      status |= ExitStatus(ApplyOnlyOptions(options, {"--" + words.front()}, ""));
    } else if (!words.empty()) {
      status |= RunCommand(session, words);
    }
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
      {"future", 'F', "", "Include the nodes in the state FUTURE",
       SetFlag(session.with_future_nodes), "FUTURE"},
  };
  AddJsonOptions(options, session.json);
  const auto commands = [] {
    std::string text = "Commands:\n";
    for (const Verb& verb : kVerbs)
      absl::StrAppendFormat(&text, "  %-13s %s\n", verb.name, verb.help);
    return text + DescribeAbsentCommands(kAbsentVerbs);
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
  return operands->empty() ? RunLines(session, options) : RunCommand(session, *operands);
}

}  // namespace weft
