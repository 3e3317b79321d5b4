#include "cli/slurm/sbcast/broadcast.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "cli/client/child.h"
#include "os/file.h"
#include "os/host_paths.h"
#include "os/process.h"
#include "os/program.h"

namespace weft {
namespace {

// Takes the target.
constexpr Text kCheckAbsent =
    R"([ ! -e "$1" ] || { echo "$SLURMD_NODENAME: $1: File exists" >&2; exit 1; })";

// Takes the target, and the file's size, mode, and times of access and change. Nodes may share the
// folder, so each has a draft of its own.
constexpr Text kReceive = R"sh(draft=$(mktemp "$1.XXXXXX") || exit
trap 'rm -f "$draft"' EXIT
cat >"$draft" && [ "$(wc -c <"$draft")" = "$2" ] && chmod "$3" "$draft" &&
  { [ -z "$4" ] || { touch -a -d "@$4" "$draft" && touch -m -d "@$5" "$draft"; }; } && mv -fT "$draft" "$1")sh";

absl::Status RunOnEachNode(const Broadcast& broadcast, Text script, const Words& arguments,
                           int input) {
  Words command = {ProgramDirectory() + "/weft", "srun",      "--quiet",
                   "--job-name=sbcast",          "--chdir=/", "--ntasks-per-node=1"};
  if (broadcast.job.empty()) {
    command.insert(command.end(), {"--no-allocate", "--mpi=none"});
  } else {
    command.insert(command.end(), {"--x-helper", "--jobid=" + broadcast.job});
  }
  if (!broadcast.nodes.empty()) command.push_back("--nodelist=" + broadcast.nodes);
  command.insert(command.end(), {"/bin/sh", "-c", std::string(script), "sbcast"});
  command.insert(command.end(), arguments.begin(), arguments.end());
  WEFT_ASSIGN_OR_RETURN(
      const int status,
      RunChild(command, {"PATH=/usr/bin:/bin", "SLURM_CONF=" + ConfigPath()}, input));
  return status == 0 ? absl::OkStatus()
                     : Refused("cannot write ", arguments.front(), " on every node");
}

absl::Status RunWithoutInput(const Broadcast& broadcast, Text script, const std::string& path) {
  WEFT_ASSIGN_OR_RETURN(const Fd nothing, Open("/dev/null", O_RDONLY));
  return RunOnEachNode(broadcast, script, {path}, nothing.get());
}

absl::Status SendFile(const Broadcast& broadcast, const std::string& source,
                      const std::string& target) {
  WEFT_ASSIGN_OR_RETURN(const Fd file, WithContext("Can't open", Open(source, O_RDONLY)));
  struct stat facts = {};
  if (fstat(file.get(), &facts) != 0 || !S_ISREG(facts.st_mode))
    return Invalid(source, " is not a regular file");
  if (!broadcast.force) WEFT_RETURN_IF_ERROR(RunWithoutInput(broadcast, kCheckAbsent, target));
  Words arguments = {target, absl::StrCat(facts.st_size),
                     absl::StrFormat("%o", facts.st_mode & ACCESSPERMS)};
  if (broadcast.preserve_times)
    arguments.insert(arguments.end(), {absl::StrCat(facts.st_atime), absl::StrCat(facts.st_mtime)});
  return RunOnEachNode(broadcast, kReceive, arguments, file.get());
}

// ldd prints "NAME => PATH (ADDRESS)" for each library. For a script it fails, and prints none.
Words LibrariesOf(const Broadcast& broadcast) {
  std::string listing;
  RunProgram(
      {{"/usr/bin/ldd", AbsolutePath(broadcast.source)}, AllVariables()}, [] { return false; },
      listing)
      .IgnoreError();
  Words libraries;
  for (const Text line : SplitLines(listing)) {
    const size_t arrow = line.find("=> /");
    if (arrow == Text::npos) continue;
    const Text path = line.substr(arrow + 3, line.rfind(" (") - arrow - 3);
    if (std::ranges::none_of(broadcast.excluded_folders, [path](const std::string& folder) {
          return absl::StartsWith(path, folder + "/");
        }))
      libraries.emplace_back(path);
  }
  return libraries;
}

}  // namespace

Options LibraryOptions(Broadcast& broadcast, Text exclude_name, Words& warnings) {
  return {{"send-libs", 0, "[yes|no]", "Also copy the program's shared libraries, to DEST_libs",
           [&broadcast](Text v) {
             return Assign(ParseYesNo(v.empty() ? "yes" : v), broadcast.send_libraries);
           },
           "SEND_LIBS"},
          {exclude_name, 0, "FOLDERS|NONE",
           "Leave out the libraries in these folders, in place of the system's",
           SetList(broadcast.excluded_folders),
           exclude_name == "exclude" ? "EXCLUDE" : "BCAST_EXCLUDE"},
          Noted("compress", exclude_name == "exclude" ? 'C' : 0, "[TYPE]",
                "files are sent as they are", warnings, "COMPRESS")};
}

absl::Status Send(const Broadcast& broadcast) {
  WEFT_RETURN_IF_ERROR(SendFile(broadcast, broadcast.source, broadcast.target));
  if (!broadcast.send_libraries) return absl::OkStatus();
  WEFT_RETURN_IF_ERROR(RunWithoutInput(broadcast, R"(mkdir -p "$1")", broadcast.LibraryFolder()));
  for (const std::string& library : LibrariesOf(broadcast))
    WEFT_RETURN_IF_ERROR(SendFile(broadcast, library,
                                  absl::StrCat(broadcast.LibraryFolder(), "/", BaseName(library))));
  return absl::OkStatus();
}

}  // namespace weft
