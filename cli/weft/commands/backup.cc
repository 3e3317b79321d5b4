// weft backup: copies a live controller's state.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "absl/cleanup/cleanup.h"
#include "cli/client/client.h"
#include "cli/commands.h"
#include "cli/options/options.h"
#include "os/file.h"

namespace weft {
namespace {

// An earlier backup at `path` stays until the new one is complete.
absl::Status BackUpTo(const std::string& path) {
  // The backup is renamed into place, which would replace a device or a pipe instead of filling it.
  if (struct stat facts{}; stat(path.c_str(), &facts) == 0 && !S_ISREG(facts.st_mode))
    return Refused(path, " is not a regular file");
  const std::string draft = DraftOf(path);
  unlink(draft.c_str());
  WEFT_ASSIGN_OR_RETURN(const Fd file, Open(draft, O_WRONLY | O_CREAT | O_EXCL, 0600));
  const absl::Cleanup discard = [&draft] { unlink(draft.c_str()); };
  WEFT_RETURN_IF_ERROR(Client().Backup(file.get()));
  return MoveDurably(draft, path);
}

}  // namespace

int Backup(const Words& words) {
  Options options;
  AddHelp(options,
          {"FILE",
           "Copies the controller's state, including every user's scripts, while the cluster keeps "
           "running."},
          'h');
  const auto files = ApplyOptions(options, words, Operands::kAnywhere);
  if (!files.ok()) return FailUsage(files.status());
  return ExitStatus(files->size() == 1 ? BackUpTo(files->front()) : Invalid("name one file"));
}

}  // namespace weft
