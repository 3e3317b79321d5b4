#include <unistd.h>

#include <array>
#include <iostream>
#include <span>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/commands.h"
#include "cli/format/output_file.h"
#include "cli/options/absent_commands.h"
#include "cli/options/batch_script.h"
#include "cli/options/values.h"
#include "cli/slurm/sacctmgr/archives.h"
#include "cli/slurm/sacctmgr/clean_load.h"
#include "cli/slurm/sacctmgr/confirmation.h"
#include "cli/slurm/sacctmgr/dump.h"
#include "cli/slurm/sacctmgr/edits.h"
#include "cli/slurm/sacctmgr/history.h"
#include "cli/slurm/sacctmgr/job_amendment.h"
#include "cli/slurm/sacctmgr/listing.h"
#include "cli/slurm/sacctmgr/resources.h"
#include "cli/slurm/sacctmgr/statistics.h"
#include "codec/controller.h"
#include "os/config_files.h"
#include "os/file.h"
#include "os/host_paths.h"

namespace weft {
namespace {

struct SacctmgrRequest {
  ReportStyle style;
  bool confirmed = false;
  bool quiet = false;
  bool with_associations = false;
  bool read_only = false;
  JsonStyle json;
};

// Asks first, unless -i was given. `summary` is printed once in either case.
absl::Status ConfirmAndApply(const SacctmgrRequest& request, const std::string& summary,
                             absl::FunctionRef<absl::Status()> apply) {
  if (request.read_only) return Refused("Can't run this command in readonly mode.");
  if (!request.confirmed && !Confirm(summary + "Would you like to commit changes? (N/y): "))
    return Refused("Changes Discarded");
  WEFT_RETURN_IF_ERROR(apply());
  if (request.confirmed && !request.quiet) Print(summary);
  return absl::OkStatus();
}

absl::Status NothingNew(const SacctmgrRequest& request) {
  if (!request.quiet) PrintLine(" Nothing new added.");
  return absl::OkStatus();
}

absl::Status Commit(Client& client, const SacctmgrRequest& request, const AccountEdit& edit) {
  if (edit.changes.empty()) return NothingNew(request);
  const Settings settings = ReadSettingsFile(ConfigPath()).value_or(Settings());
  return ConfirmAndApply(request,
                         settings.interface().confirms_as_slurm
                             ? DescribeEditAsSlurm(edit, settings.cluster_name)
                             : DescribeEdit(edit),
                         [&] { return client.EditAccounts(edit); });
}

absl::Status EditResources(Client& client, const SacctmgrRequest& request,
                           const ManagerCommand& command) {
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, client.Describe());
  WEFT_ASSIGN_OR_RETURN(const ResourceEdit edit, ResourceEditFor(command, cluster));
  if (edit.licenses.empty()) return NothingNew(request);
  return ConfirmAndApply(request, edit.summary, [&] {
    for (const ResourceCount& license : edit.licenses)
      WEFT_RETURN_IF_ERROR(
          client.Call(methods::kEditLicense, Encode(license), Repeat::kSafe).status());
    return absl::OkStatus();
  });
}

// "dump [CLUSTER] [File=PATH]" and "load [File=]PATH [Clean]".
absl::Status Transfer(Client& client, const SacctmgrRequest& request, const Words& words) {
  const bool loads = absl::EqualsIgnoreCase(words.front(), "load");
  std::string path;
  Words clusters;
  bool replaces = false;
  for (const std::string& word : std::span(words).subspan(1)) {
    const bool bare = !absl::StrContains(word, '=');
    if (loads && absl::EqualsIgnoreCase(word, "clean")) {
      replaces = true;
    } else if (absl::StartsWithIgnoreCase(word, "file=") ||
               (bare && (loads || !clusters.empty()))) {
      path = word.substr(word.find('=') + 1);
    } else if (bare || absl::StartsWithIgnoreCase(word, "cluster=")) {
      clusters.push_back(word.substr(word.find('=') + 1));
    } else {
      return Invalid("Unknown option: ", Printable(word));
    }
  }
  WEFT_RETURN_IF_ERROR(client.CheckCluster(clusters));
  if (loads) {
    if (path.empty()) return Invalid("No filename given, specify one with file=");
    WEFT_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
    WEFT_ASSIGN_OR_RETURN(const LoadedDump loaded, ReadDump(path, text));
    for (const std::string& warning : loaded.warnings) SayPlain(warning);
    if (!replaces) return Commit(client, request, loaded.edit);
    WEFT_ASSIGN_OR_RETURN(const AccountListing listing, client.ListAccounts());
    return Commit(client, request, ReplacingEdit(loaded.edit, listing));
  }
  WEFT_ASSIGN_OR_RETURN(const AccountListing listing, client.ListAccounts());
  if (path.empty() && !request.quiet)
    Say(absl::StrCat("No filename given, using ./", listing.cluster, ".cfg"));
  return WriteOutputFile(path.empty() ? listing.cluster + ".cfg" : path, WriteDump(listing));
}

absl::Status AmendJobs(Client& client, const SacctmgrRequest& request, const Words& words) {
  if (request.read_only) return Refused("Can't run this command in readonly mode.");
  WEFT_ASSIGN_OR_RETURN(const JobControl control, ReadJobAmendment(client, words));
  const std::string jobs =
      absl::StrCat("  ", Printable(absl::StrJoin(control.filter.jobs, ",")), "\n");
  if (!request.confirmed &&
      !Confirm(" Modifying jobs...\n" + jobs + "Would you like to commit changes? (N/y): "))
    return Refused("Changes Discarded");
  WEFT_ASSIGN_OR_RETURN(const std::vector<JobFault> faults, client.ControlJobs(control));
  Words lines;
  for (const JobFault& fault : faults)
    lines.push_back(absl::StrCat("job ", fault.job, ": ", fault.message));
  if (!lines.empty()) return Refused(absl::StrJoin(lines, "\n"));
  if (request.confirmed && !request.quiet) Print(" Modified jobs...\n" + jobs);
  return absl::OkStatus();
}

absl::Status DumpOrLoadArchive(Client& client, const SacctmgrRequest& request, const Words& words) {
  WEFT_ASSIGN_OR_RETURN(const ArchiveCommand command, ReadArchiveCommand(client, words));
  return ConfirmAndApply(request, request.confirmed ? "" : command.Warning(),
                         [&] { return RunArchiveCommand(client, command, request.quiet); });
}

// These are for slurmdbd, whose work the controller does.
constexpr auto kDaemonCommands = std::to_array<AbsentCommand>({
    {"reconfigure", Absence::kNoEffect, "scontrol reconfigure applies all of the files"},
    {"rollup", Absence::kNoEffect, "reports are made from the records themselves"},
    {"shutdown", Absence::kRefused,
     "accounting is part of the controller, which scontrol shutdown stops"},
});

absl::Status RunManagerCommand(Client& client, const SacctmgrRequest& request, const Words& words) {
  if (const AbsentCommand* absent = FindAbsentCommand(kDaemonCommands, words))
    return absent->Answer();
  if (!words.empty() && Abbreviates(words.front(), "archive", 3))
    return DumpOrLoadArchive(client, request, words);
  if (ShowsStatistics(words))
    return request.json.is_wanted ? Invalid("that entity has no --json; sdiag has")
                                  : ShowStatistics(client, words);
  if (ClearsStatistics(words))
    return request.read_only
               ? Refused("Can't run this command in readonly mode.")
               : client.Call(methods::kResetStatistics, v1::Empty(), Repeat::kSafe).status();
  if (words.size() == 1 && absl::EqualsIgnoreCase(words.front(), "ping")) {
    WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, client.Describe());
    PrintLine("slurmdbd(primary) at ", cluster.controller_host, " is UP");
    return absl::OkStatus();
  }
  if (!words.empty() && (absl::EqualsIgnoreCase(words.front(), "dump") ||
                         absl::EqualsIgnoreCase(words.front(), "load")))
    return Transfer(client, request, words);
  if (AsksForHistory(words))
    return request.json.is_wanted ? Invalid("that entity has no --json")
                                  : PrintHistory(client, request.style, words);
  if (ModifiesJobs(words)) return AmendJobs(client, request, words);
  WEFT_ASSIGN_OR_RETURN(ManagerCommand command, ParseManagerCommand(words));
  command.with_associations |= request.with_associations;
  WEFT_RETURN_IF_ERROR(client.CheckCluster(command.clusters));
  WEFT_ASSIGN_OR_RETURN(const AccountListing listing, client.ListAccounts());
  if (command.verb == ManagerCommand::Verb::kShow) {
    WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, client.Describe());
    return PrintListing(command, request.style, request.json, listing, cluster);
  }
  if (command.noun == ManagerCommand::Noun::kResource)
    return EditResources(client, request, command);
  WEFT_ASSIGN_OR_RETURN(const AccountEdit edit, EditFor(command, listing));
  return Commit(client, request, edit);
}

std::string DescribeKeysAndDaemonCommands() {
  return DescribeAccountKeys() + DescribeAbsentCommands(kDaemonCommands);
}

int ManagerStatus(const absl::Status& status) {
  const bool is_outcome = absl::StartsWith(status.message(), "Nothing deleted") ||
                          (absl::StartsWith(status.message(), "Nothing modified") &&
                           ConfiguredInterface().confirms_as_slurm);
  if (!absl::IsNotFound(status) || !is_outcome) return ExitStatus(status);
  PrintLine(" ", Printable(status.message()));  // Tools look for it on standard output.
  return 1;
}

int RunManagerLines(Client& client, const SacctmgrRequest& request) {
  int status = 0;
  for (std::string line; Print(isatty(STDIN_FILENO) == 1 ? "sacctmgr: " : ""), Flush(),
                         std::getline(std::cin, line);) {
    const absl::StatusOr<Words> words = SplitQuoted(line);
    if (words.ok() && (*words == Words{"quit"} || *words == Words{"exit"})) break;
    if (!words.ok() || !words->empty())
      status |=
          ManagerStatus(words.ok() ? RunManagerCommand(client, request, *words) : words.status());
  }
  return status;
}

}  // namespace

int Sacctmgr(const Words& words) {
  SacctmgrRequest request;
  Options options = {
      {"immediate", 'i', "", "Make changes without asking", SetFlag(request.confirmed)},
      {"quiet", 'Q', "", "Do not list the changes that are made", SetFlag(request.quiet)},
      {"associations", 's', "", "Show a row for each account of each user",
       SetFlag(request.with_associations)},
      {"readonly", 'r', "", "Refuse every change", SetFlag(request.read_only)},
      VerboseOption(),
  };
  AddJsonOptions(options, request.json);
  AddReportOptions(options, request.style);
  AddHelp(
      options,
      {"[OPTION]... [COMMAND]",
       "Manages accounts, users and QOS. To change what accounts.conf declares, edit that file.\n"
       "Without a command it reads them from its input.\n\n"
       "  add|modify|delete|show resource NAME [Server=] [Count=] [Allowed=PERCENT]\n"
       "  add user NAMES WCKey=KEYS | show wckey | show configuration | ping\n"
       "  add account|qos NAMES [KEY=VALUE]...\n"
       "  add user NAMES Account=NAMES [Partition=NAMES] [KEY=VALUE]...\n"
       "  add|delete coordinator Names=USERS Accounts=NAMES\n"
       "  modify account|user|qos|cluster NAMES [where KEY=VALUE...] set KEY=VALUE...\n"
       "  modify user NAME set NewName=NAME\n"
       "  delete account|qos NAMES | delete user NAMES [Account=NAMES]\n"
       "  show account|user|association|qos|cluster|coordinator|tres [NAMES] [WithAssoc] "
       "[WithCoord] [Tree] [Format=]\n"
       "       [WithSubAccounts] [OnlyDefaults] [WOLimits] [WOPLimits] [WOPInfo] [WithRawQOS] "
       "[WithDeleted]\n"
       "  show instance|problem|reservation|runawayjobs\n"
       "  show transactions [Actor=] [Action=] [Host=] [Accounts=] [Users=] [Start=] [End=] "
       "[Format=]\n"
       "  show event [Nodes=] [States=] [User=] [Reason=] [CondFlags=Open] [Start=] [End=] "
       "[All_Time] [Format=]\n"
       "  modify job JobID=IDS set "
       "AdminComment=|Comment=|DerivedExitCode=|Extra=|NewWCKey=|SystemComment=\n"
       "  dump [File=PATH] | load PATH [Clean]\n"
       "  archive dump [Purge{Job,JobEnv,JobScript,Step,Event,TXN,Usage}After=] [Directory=]\n"
       "       [Jobs] [JobScript] [Steps] [Events] [TXN]\n"
       "  archive load File=PATH\n"
       "  show stats [ave_time|total_time] | clear stats\n\n"
       "A value of -1 removes a limit. A list takes += and -=. RawUsage=SECONDS sets the usage.",
       DescribeKeysAndDaemonCommands},
      'h');
  const auto operands = ApplyOptions(options, words, Operands::kAnywhere);
  if (!operands.ok()) return FailUsage(operands.status());
  if (*operands == Words{"version"} || *operands == Words{"help"})
    return ExitStatus(ApplyOnlyOptions(options, {"--" + operands->front()}, ""));
  Client client;
  return operands->empty() ? RunManagerLines(client, request)
                           : ManagerStatus(RunManagerCommand(client, request, *operands));
}

}  // namespace weft
