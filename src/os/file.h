// Files and descriptors, with errors that name the path.
#pragma once

#include <sys/types.h>

#include <cerrno>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"

namespace weft {

// "`what`: No such file or directory", from errno.
absl::Status SystemError(Text what, int error = errno);

class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(other.Release()) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  Fd(const Fd&) = delete;
  Fd& operator=(const Fd&) = delete;
  ~Fd() { Close(); }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  int Release() { return std::exchange(fd_, -1); }
  void Close();

 private:
  int fd_ = -1;
};

// Adds O_CLOEXEC.
absl::StatusOr<Fd> Open(const std::string& path, int flags, mode_t mode = 0);

inline constexpr size_t kLargestFile = size_t{256} << 20U;
// Fails with ResourceExhausted past `limit` bytes.
absl::StatusOr<std::string> ReadAll(int fd, size_t limit = kLargestFile);
absl::StatusOr<std::string> ReadFile(const std::string& path, size_t limit = kLargestFile);

absl::Status WriteAll(int fd, Text bytes);
// Creates the file, or empties it first.
absl::Status WriteFile(const std::string& path, Text bytes, mode_t mode);
// A name beside the path, and hidden, so that nothing that lists the directory takes it for a file
// of its own.
std::string DraftOf(const std::string& path);
// A reader sees the old file or all of the new.
absl::Status ReplaceFile(const std::string& path, Text bytes, mode_t mode);

// The same, and it is on the disk when this returns.
absl::Status SaveFile(const std::string& path, Text bytes, mode_t mode);
// Renames a file once it is on the disk, and returns when the new name is too.
absl::Status MoveDurably(const std::string& from, const std::string& to);
// Succeeds if it is there already. Those that are made get exactly `mode`.
absl::Status MakeDirectory(const std::string& path, mode_t mode);
// Makes the missing directories on the way to `path`, under the umask.
absl::Status MakeParents(const std::string& path);
// So that what root makes for a daemon is that daemon's to read.
absl::Status GiveToOwnerOfFolder(const std::string& path);
bool Exists(const std::string& path);
// Of a file that holds one number.
std::optional<int64_t> ReadNumberFile(const std::string& path);
// Those that a path with a '*' matches, sorted; and otherwise the path itself.
std::vector<std::string> MatchPaths(const std::string& path);
// Without "." and "..", sorted.
absl::StatusOr<std::vector<std::string>> ListDirectory(const std::string& path);

// Holds the lock for as long as the descriptor is open. AlreadyExists if another process has it.
absl::StatusOr<Fd> LockFile(const std::string& path);

std::string DirectoryOf(Text path);
std::string BaseName(Text path);
// Relative to the working directory. Follows no links.
std::string AbsolutePath(Text path);
// The directory of the running program.
std::string ProgramDirectory();

}  // namespace weft
