#include "os/config_files.h"

#include <glob.h>

#include <span>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "os/file.h"

namespace weft {
namespace {

std::vector<std::string> Expand(const std::string& path) {
  if (!absl::StrContains(path, '*') || Exists(path)) return {path};
  glob_t found{};
  const absl::Cleanup release = [&found] { globfree(&found); };
  if (glob(path.c_str(), 0, nullptr, &found) != 0) return {};
  const std::span paths(found.gl_pathv, found.gl_pathc);
  return {paths.begin(), paths.end()};
}

absl::StatusOr<std::vector<SourceFile>> ReadSources(const std::string& pattern) {
  std::vector<SourceFile> files;
  for (const std::string& path : Expand(pattern)) {
    WEFT_ASSIGN_OR_RETURN(std::string text, ReadFile(path));
    files.push_back({path, std::move(text)});
  }
  return files;
}

}  // namespace

LoadedConfig LoadConfigFile(const std::string& path) { return LoadConfig(path, ReadSources); }

}  // namespace weft
