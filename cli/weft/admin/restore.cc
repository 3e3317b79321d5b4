#include "cli/weft/admin/restore.h"

#include <unistd.h>

#include <filesystem>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/strip.h"
#include "cli/client/console.h"
#include "cli/weft/admin/default_folders.h"
#include "os/file.h"
#include "os/process.h"
#include "store/state_folder.h"

namespace weft {

absl::Status RestoreState(const std::string& backup, const std::string& state) {
  const StateFolder folder(AbsolutePath(state));
  const bool is_new = !IsStateFolder(state);
  const std::string draft = DraftOf(folder.RestorePath());
  WEFT_RETURN_IF_ERROR(MakeParents(AbsolutePath(state)));
  WEFT_RETURN_IF_ERROR(MakeDirectory(state, 0700));
  unlink(draft.c_str());
  const absl::Cleanup discard = [&draft] { unlink(draft.c_str()); };
  std::error_code error;
  if (!std::filesystem::copy_file(backup, draft, error)) return SystemError(backup, error.value());
  std::filesystem::permissions(
      draft, std::filesystem::perms::owner_read | std::filesystem::perms::owner_write, error);
  if (const absl::Status sound = CheckDatabase(draft); !sound.ok())
    return Invalid(backup, " is not a valid backup, so nothing was changed: ",
                   absl::StripPrefix(sound.message(), draft + ": "));
  WEFT_RETURN_IF_ERROR(GiveToOwnerOfFolder(draft));
  WEFT_RETURN_IF_ERROR(MoveDurably(draft, folder.RestorePath()));

  const pid_t controller = LockHolder(folder.LockPath());
  if (controller != 0 &&
      (kill(controller, kRestoreSignal) != 0 ||
       !WaitUntil(std::chrono::minutes(10),
                  [&] { return !Exists(folder.RestorePath()) || IsDying(controller); }) ||
       Exists(folder.RestorePath())))
    return Refused("the controller has not loaded ", folder.RestorePath(), "; see its log");
  PrintLine(controller == 0 ? "The controller will load the backup when it starts."
                            : "The controller has loaded the backup.",
            " Jobs that were waiting are held, since they may have run after the backup was made.");
  if (is_new)
    WarnOnTerminal(
        {absl::StrCat("no controller has used ", AbsolutePath(state),
                      " yet; only one that is started with that folder gets the backup")});
  return absl::OkStatus();
}

}  // namespace weft
