#include "config/script_files.h"

#include <array>

namespace weft {
namespace {

void ReadPluginNames(const ConfigField& field, bool& uses_lua) {
  uses_lua = false;
  for (const std::string& name : SplitList(field.value())) {
    if (ConfigField::IsOneOf(name, "lua job_submit/lua cli_filter/lua")) {
      uses_lua = true;
    } else if (!ConfigField::IsOneOf(name, "none cli_filter/none")) {
      field.Say(Severity::kWarning, Printable(name),
                " is not honoured; of Slurm's plugins, only lua is");
    }
  }
}

void ReadLuaMemoryLimit(const ConfigField& field, Settings& settings) {
  constexpr Mib kLeast(16);
  Mib size = kLeast;
  field.Store(ParseSize(field.value()), size);
  if (size < kLeast)
    return field.Say(Severity::kError, FormatSize(size), " is less than ", FormatSize(kLeast));
  settings.lua.memory_limit = size;
}

void ReadLuaTimeLimit(const ConfigField& field, Settings& settings) {
  constexpr uint32_t kMostSeconds = 120;  // Well within the time for which a command waits.
  auto seconds = static_cast<uint32_t>(settings.lua.time_limit.count());
  field.ReadCount(seconds, 1, kMostSeconds);
  settings.lua.time_limit = Duration(seconds);
}

constexpr auto kScriptKeys = std::to_array<HonouredKey<Settings>>({
    {"JobSubmitPlugins",
     [](const ConfigField& f, Settings& s) { ReadPluginNames(f, s.lua.job_submit); }},
    {"CliFilterPlugins",
     [](const ConfigField& f, Settings& s) { ReadPluginNames(f, s.lua.cli_filter); }},
    {"LuaTimeLimit", ReadLuaTimeLimit},
    {"LuaMemoryLimit", ReadLuaMemoryLimit},
});

}  // namespace

std::span<const HonouredKey<Settings>> ScriptKeys() { return kScriptKeys; }

void ReadScriptFiles(const std::string& folder, const FileReader& read, LoadedConfig& config) {
  const auto read_one = [&](Text key, Text name, std::optional<SourceFile>& script) {
    const std::string path = absl::StrCat(folder, name);
    const absl::StatusOr<std::vector<SourceFile>> files = read(path);
    if (!files.ok() && !absl::IsNotFound(files.status()))
      return config.diagnostics.Error({path}, files.status().message());
    if (!files.ok() || files->empty())
      return config.diagnostics.Warn(
          {config.files.front().path}, key, ": there is no ", name,
          " beside this file, so jobs go without its checks and changes");
    script = files->front();
    config.files.push_back(files->front());
  };
  Cluster& cluster = config.cluster;
  if (cluster.settings.lua.job_submit)
    read_one("JobSubmitPlugins", kJobSubmitFile, cluster.job_submit_script);
  if (cluster.settings.lua.cli_filter)
    read_one("CliFilterPlugins", kCliFilterFile, cluster.cli_filter_script);
}

std::shared_ptr<const ConfigText> TextForHosts(const Cluster& cluster) {
  if (!cluster.job_submit_script) return cluster.text;
  auto text = std::make_shared<ConfigText>(*cluster.text);
  std::erase_if(text->reads, [&cluster](const SourceRead& read) {
    return !read.files.empty() && read.files.front() == cluster.job_submit_script;
  });
  return text;
}

}  // namespace weft
