#include "lua/site_scripts.h"

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/text.h"
#include "config/script_files.h"
#include "os/file.h"

namespace weft {
namespace {

// Lua's errors begin with "NAME:LINE: ", where the name may be that of another file.
void ReportLoadFailure(const std::string& path, Text message, Diagnostics& diagnostics) {
  if (Text rest = message; absl::ConsumePrefix(&rest, BaseName(path) + ":")) {
    const std::pair<Text, Text> parts = absl::StrSplit(rest, absl::MaxSplits(": ", 1));
    if (const absl::StatusOr<uint32_t> line = ParseCount(parts.first); line.ok())
      return diagnostics.Error({path, static_cast<int>(*line)}, parts.second);
  }
  diagnostics.Error({path}, message);
}

}  // namespace

LuaSurroundings SiteSurroundings(const std::string& config_path) {
  // Slurm's command names are in lib/weft/bin once installed, and beside the daemons in a build.
  return {{"SLURM_CONF=" + AbsolutePath(config_path),
           absl::StrCat("PATH=", ProgramDirectory(), "/../lib/weft/bin:", ProgramDirectory(),
                        ":/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin")}};
}

absl::Status LoadSiteScript(LuaScript& script, const LuaHost& host) {
  WEFT_RETURN_IF_ERROR(script.Load(host));
  const Text needed =
      BaseName(script.file().path) == kJobSubmitFile ? "slurm_job_submit" : "slurm_cli_pre_submit";
  return script.Defines(needed) ? absl::OkStatus() : Refused("it defines no function ", needed);
}

std::unique_ptr<LuaScript> CheckSiteScripts(LoadedConfig& config, const std::string& config_path,
                                            const LuaHost& host) {
  const auto load = [&](const std::optional<SourceFile>& file) -> std::unique_ptr<LuaScript> {
    if (!file) return nullptr;
    auto script =
        std::make_unique<LuaScript>(*file, config.cluster.settings, SiteSurroundings(config_path));
    const absl::Status status = LoadSiteScript(*script, host);
    if (status.ok()) return script;
    ReportLoadFailure(file->path, status.message(), config.diagnostics);
    return nullptr;
  };
  load(config.cluster.cli_filter_script);
  std::unique_ptr<LuaScript> job_submit = load(config.cluster.job_submit_script);
  if (job_submit && !job_submit->Defines("slurm_job_modify"))
    config.diagnostics.Warn({job_submit->file().path},
                            "it defines no function slurm_job_modify, so scontrol update can undo "
                            "what it enforces");
  return job_submit;
}

}  // namespace weft
