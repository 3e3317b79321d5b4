#include "cli/slurm/sacctmgr/archives.h"

#include <array>
#include <span>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "cli/options/options.h"
#include "codec/controller.h"
#include "os/file.h"

namespace weft {
namespace {

absl::Status ReadDumpWord(Client& client, const std::string& word, ArchiveCommand& command) {
  constexpr auto kKinds = std::to_array<Text>({"Events", "Jobs", "JobScript", "Steps", "TXN"});
  const auto [key, value] =
      std::pair<std::string, std::string>(absl::StrSplit(word, absl::MaxSplits('=', 1)));
  if (Abbreviates(key, "Clusters")) return client.CheckCluster(SplitList(value));
  if (Abbreviates(key, "Script", 2))
    return Refused(
        "Script is not supported: archives have one format, which weft archive prints as JSON");
  if (Abbreviates(key, "Suspend", 2) || Abbreviates(key, "PurgeSuspendAfter", 7) ||
      Abbreviates(key, "Reservations") || Abbreviates(key, "PurgeResvAfter", 6)) {
    Say(absl::StrCat("warning: ", key, " has no effect: there are no such records"));
    return absl::OkStatus();
  }
  const auto* kind =
      std::ranges::find_if(kKinds, [&word](Text each) { return Abbreviates(word, each); });
  if (kind != kKinds.end()) {
    command.settings.push_back({absl::StrCat("Archive", *kind), "yes"});
  } else if (Abbreviates(key, "Directory", 2) && !value.empty()) {
    command.settings.push_back({"ArchiveDir", AbsolutePath(value)});
  } else if (absl::StartsWithIgnoreCase(key, "Purge")) {
    command.settings.push_back({key, value});
  } else {
    return Invalid("Unknown condition: ", Printable(word));
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::Notices> CallForArchive(Client& client, const ArchiveCommand& command) {
  // Either may take long, and does no harm if it is repeated.
  if (command.file.empty()) {
    v1::PurgeRequest request;
    codec::Put(command.settings, *request.mutable_settings());
    return client.Call(methods::kPurgeRecords, request, Repeat::kForever);
  }
  v1::Name path;
  path.set_name(command.file);
  return client.Call(methods::kLoadArchive, path, Repeat::kForever);
}

}  // namespace

std::string ArchiveCommand::Warning() const {
  return file.empty()
             ? " This deletes old records for good, apart from the kinds that are archived.\n"
             : absl::StrCat(" This adds the jobs of ", Printable(file),
                            " to the cluster's history.\n");
}

absl::StatusOr<ArchiveCommand> ReadArchiveCommand(Client& client, const Words& words) {
  ArchiveCommand command;
  const Text verb = words.size() > 1 ? words[1] : Text();
  if (Abbreviates(verb, "dump")) {
    for (const std::string& word : std::span(words).subspan(2))
      WEFT_RETURN_IF_ERROR(ReadDumpWord(client, word, command));
    return command;
  }
  if (!Abbreviates(verb, "load"))
    return Invalid("No valid entity in archive command: give dump or load");
  if (words.size() > 3) return Invalid("Unknown condition: ", Printable(words[3]));
  const std::string file = words.size() == 3 ? words[2] : "";
  if (absl::StartsWithIgnoreCase(file, "Insert="))
    return Refused("Insert is not supported: the database takes no SQL from outside");
  command.file = absl::StartsWithIgnoreCase(file, "File=") ? file.substr(file.find('=') + 1) : file;
  if (command.file.empty()) return Invalid("No filename given, specify one with file=");
  command.file = AbsolutePath(command.file);
  return command;
}

absl::Status RunArchiveCommand(Client& client, const ArchiveCommand& command, bool quiet) {
  // The call itself would wait for ever for a controller that is down.
  WEFT_RETURN_IF_ERROR(client.Describe().status());
  WEFT_ASSIGN_OR_RETURN(const v1::Notices notices, CallForArchive(client, command));
  if (quiet) return absl::OkStatus();
  for (const std::string& line : notices.lines()) PrintLine(" ", Printable(line));
  if (notices.lines().empty()) PrintLine(" No record is that old.");
  return absl::OkStatus();
}

}  // namespace weft
