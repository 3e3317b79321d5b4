#include <array>
#include <span>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/commands.h"
#include "cli/format/output_file.h"
#include "cli/options/values.h"
#include "cli/slurm/sacctmgr/dump.h"
#include "cli/slurm/sacctmgr/edits.h"
#include "cli/slurm/sacctmgr/history.h"
#include "cli/slurm/sacctmgr/job_comments.h"
#include "cli/slurm/sacctmgr/listing.h"
#include "os/file.h"

namespace weft {
namespace {

struct SacctmgrRequest {
  ReportStyle style;
  bool confirmed = false;
  bool quiet = false;
  bool with_associations = false;
};

absl::Status Commit(Client& client, const SacctmgrRequest& request, const AccountEdit& edit) {
  constexpr auto kVerbs =
      std::to_array<Text>({" Adding ", " Modifying ", " Deleting ", " Setting "});
  if (edit.changes.empty()) {
    if (!request.quiet) PrintLine(" Nothing new added.");
    return absl::OkStatus();
  }
  std::string summary;
  for (const auto& [kind, entity] : edit.changes) {
    absl::StrAppend(&summary, kVerbs.at(static_cast<size_t>(kind)), Printable(entity.Label()));
    for (const Attribute& attribute : entity.attributes)
      absl::StrAppend(&summary, " ", attribute.key, "=", Printable(attribute.value));
    summary += "\n";
  }
  if (!request.confirmed && !Confirm(summary + "Would you like to commit changes? (N/y): "))
    return Refused("Changes Discarded");
  WEFT_RETURN_IF_ERROR(client.EditAccounts(edit));
  if (request.confirmed && !request.quiet) Print(summary);
  return absl::OkStatus();
}

// "dump [CLUSTER] [File=PATH]" and "load [File=]PATH".
absl::Status Transfer(Client& client, const SacctmgrRequest& request, const Words& words) {
  const bool loads = absl::EqualsIgnoreCase(words.front(), "load");
  std::string path;
  Words clusters;
  for (const std::string& word : std::span(words).subspan(1)) {
    const bool bare = !absl::StrContains(word, '=');
    if (absl::EqualsIgnoreCase(word, "clean"))
      return Invalid("clean is not supported: a load adds and changes, and deletes nothing");
    if (absl::StartsWithIgnoreCase(word, "file=") || (bare && (loads || !clusters.empty()))) {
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
    return Commit(client, request, loaded.edit);
  }
  WEFT_ASSIGN_OR_RETURN(const AccountListing listing, client.ListAccounts());
  if (path.empty() && !request.quiet)
    Say(absl::StrCat("No filename given, using ./", listing.cluster, ".cfg"));
  return WriteOutputFile(path.empty() ? listing.cluster + ".cfg" : path, WriteDump(listing));
}

absl::Status AmendJobs(Client& client, const SacctmgrRequest& request, const Words& words) {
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

absl::Status RunManagerCommand(const SacctmgrRequest& request, const Words& words) {
  Client client;
  if (!words.empty() && (absl::EqualsIgnoreCase(words.front(), "dump") ||
                         absl::EqualsIgnoreCase(words.front(), "load")))
    return Transfer(client, request, words);
  if (AsksForHistory(words)) return PrintHistory(client, request.style, words);
  if (ModifiesJobs(words)) return AmendJobs(client, request, words);
  WEFT_ASSIGN_OR_RETURN(ManagerCommand command, ParseManagerCommand(words));
  command.with_associations |= request.with_associations;
  WEFT_RETURN_IF_ERROR(client.CheckCluster(command.clusters));
  WEFT_ASSIGN_OR_RETURN(const AccountListing listing, client.ListAccounts());
  if (command.verb == ManagerCommand::Verb::kShow) {
    WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, client.Describe());
    return PrintListing(command, request.style, listing, cluster);
  }
  WEFT_ASSIGN_OR_RETURN(const AccountEdit edit, EditFor(command, listing));
  return Commit(client, request, edit);
}

}  // namespace

int Sacctmgr(const Words& words) {
  SacctmgrRequest request;
  Options options = {
      {"immediate", 'i', "", "Make changes without asking", SetFlag(request.confirmed)},
      {"quiet", 'Q', "", "Do not list the changes that are made", SetFlag(request.quiet)},
      {"associations", 's', "", "Show a row for each account of each user",
       SetFlag(request.with_associations)},
  };
  AddReportOptions(options, request.style);
  AddHelp(
      options,
      {"[OPTION]... COMMAND",
       "Manages accounts, users and QOS. To change what accounts.conf declares, edit that file.\n\n"
       "  add account|qos NAMES [KEY=VALUE]...\n"
       "  add user NAMES Account=NAMES [Partition=NAMES] [KEY=VALUE]...\n"
       "  add|delete coordinator Names=USERS Accounts=NAMES\n"
       "  modify account|user|qos|cluster NAMES [where KEY=VALUE...] set KEY=VALUE...\n"
       "  delete account|qos NAMES | delete user NAMES [Account=NAMES]\n"
       "  show account|user|association|qos|cluster|coordinator|tres [NAMES] [WithAssoc] "
       "[WithCoord] [Tree] [Format=]\n"
       "  show transactions [Actor=] [Action=] [Host=] [Accounts=] [Users=] [Start=] [End=] "
       "[Format=]\n"
       "  show event [Nodes=] [States=] [User=] [Reason=] [CondFlags=Open] [Start=] [End=] "
       "[All_Time] [Format=]\n"
       "  modify job JobID=IDS set AdminComment=TEXT|Comment=TEXT\n"
       "  dump [File=PATH] | load PATH\n\n"
       "A value of -1 removes a limit. A list takes += and -=. RawUsage=SECONDS sets the usage.",
       DescribeAccountKeys},
      'h');
  const auto operands = ApplyOptions(options, words, Operands::kAnywhere);
  if (!operands.ok()) return FailUsage(operands.status());
  const absl::Status status = RunManagerCommand(request, *operands);
  if (!absl::IsNotFound(status) || !absl::StartsWith(status.message(), "Nothing deleted"))
    return ExitStatus(status);
  PrintLine(" ", Printable(status.message()));  // Tools look for it on standard output.
  return 1;
}

}  // namespace weft
