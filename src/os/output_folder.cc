#include "os/output_folder.h"

#include <filesystem>
#include <system_error>

#include "os/file.h"

namespace weft {
namespace {

// One spelling for a folder that need not exist: without links, dots or a slash at the end.
std::filesystem::path Canonical(const std::string& folder) {
  std::error_code error;
  const std::filesystem::path path = std::filesystem::weakly_canonical(folder, error);
  return ((error ? std::filesystem::path(folder) : path) / "").lexically_normal();
}

}  // namespace

absl::Status MakeOutputFolder(const std::string& path, const std::string& work_dir) {
  if (!Exists(work_dir)) {
    const int error = errno;
    const std::filesystem::path forbidden = Canonical(work_dir);
    for (size_t slash = path.find('/', 1); slash != std::string::npos;
         slash = path.find('/', slash + 1)) {
      if (Canonical(path.substr(0, slash)) == forbidden)
        return SystemError("cannot enter the working directory " + work_dir, error);
    }
  }
  return WithContext("cannot make the folder for " + path, MakeParents(path));
}

}  // namespace weft
