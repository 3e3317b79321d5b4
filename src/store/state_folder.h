// The controller's folder.
//
//   weft.db           The state.
//   epoch             The last epoch that began. With it, a missing or older database is seen as
//   damage. authority.pem     From `weft init`. restore.db        A backup that is to be taken in.
//   weft.db.replaced  The database that a backup, or a copy from the leader, last replaced.
#pragma once

#include <csignal>
#include <memory>
#include <string>

#include "store/journal.h"

namespace weft {

inline constexpr Text kSystemState = "/var/lib/weft";
// Tells a running controller that restore.db is there.
inline constexpr int kRestoreSignal = SIGUSR1;

class StateFolder {
 public:
  explicit StateFolder(std::string path) : path_(std::move(path)) {}

  std::string PathOf(Text name) const { return absl::StrCat(path_, "/", name); }
  std::string DatabasePath() const { return PathOf("weft.db"); }
  std::string AuthorityPath() const { return PathOf("authority.pem"); }
  std::string RestorePath() const { return PathOf("restore.db"); }
  std::string LockPath() const { return PathOf("lock"); }

  // Only the holder of the folder's lock may call the methods below. A database is created only in
  // a folder that has never had one.
  absl::StatusOr<std::unique_ptr<Journal>> Open() const;
  // Commits an empty batch with the next epoch, or with `least` if that is later.
  absl::Status BeginEpoch(Journal& journal, uint64_t least = 0) const;
  // Moves this file into the place of the database. No connection to either may be open.
  absl::Status Replace(const std::string& database) const;
  // Replaces the database with restore.db, if that exists.
  absl::Status TakeRestore(Time now) const;

 private:
  absl::Status NoteEpoch(uint64_t epoch) const;

  std::string path_;
};

// Reads all of a file, and fails unless it is a sound state of Weft's. An older format is migrated.
absl::Status CheckDatabase(const std::string& path);

}  // namespace weft
