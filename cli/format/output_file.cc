#include "cli/format/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "os/file.h"

namespace weft {
namespace {

constexpr int kFlags = O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_NOCTTY;

}  // namespace

absl::Status WriteOutputFile(const std::string& path, Text bytes) {
  WEFT_ASSIGN_OR_RETURN(const Fd file, Open(path, kFlags, DEFFILEMODE));
  return WithContext(path, WriteAll(file.get(), bytes));
}

absl::Status WritePrivateOutputFile(const std::string& path, Text bytes) {
  WEFT_ASSIGN_OR_RETURN(const Fd file, Open(path, kFlags, S_IRUSR | S_IWUSR));
  struct stat facts{};
  if (fstat(file.get(), &facts) != 0 ||
      (S_ISREG(facts.st_mode) && fchmod(file.get(), facts.st_mode & S_IRWXU) != 0))
    return SystemError(path);
  return WithContext(path, WriteAll(file.get(), bytes));
}

}  // namespace weft
