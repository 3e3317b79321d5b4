#include "os/config_files.h"

#include "os/file.h"

namespace weft {
namespace {

absl::StatusOr<std::vector<SourceFile>> ReadSources(const std::string& pattern) {
  std::vector<SourceFile> files;
  for (const std::string& path : MatchPaths(pattern)) {
    WEFT_ASSIGN_OR_RETURN(std::string text, ReadFile(path));
    files.push_back({path, std::move(text)});
  }
  return files;
}

}  // namespace

LoadedConfig LoadConfigFile(const std::string& path) { return LoadConfig(path, ReadSources); }

}  // namespace weft
