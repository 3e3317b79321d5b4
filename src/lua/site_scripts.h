// Tries the Lua scripts of a configuration.
#pragma once

#include <memory>
#include <string>

#include "config/loader.h"
#include "lua/script.h"

namespace weft {

// While a file of this name lies beside slurm.conf, the commands leave out cli_filter.lua. A
// controller that was started without hooks makes it.
inline constexpr Text kNoHooksFile = ".no-hooks";

// The surroundings of a script that the controller or `weft check` loads.
LuaSurroundings SiteSurroundings(const std::string& config_path);

// Loads the script, and fails unless it has the function that a script of its name must have.
absl::Status LoadSiteScript(LuaScript& script, const LuaHost& host);

// Loads each script that `config` uses, and adds what is wrong to its diagnostics. Returns
// job_submit.lua if that has loaded.
std::unique_ptr<LuaScript> CheckSiteScripts(LoadedConfig& config, const std::string& config_path,
                                            const LuaHost& host);

}  // namespace weft
