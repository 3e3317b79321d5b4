// Reads the configuration files, at start-up and for `scontrol reconfigure`.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "config/loader.h"
#include "daemon/controller/engine.h"
#include "daemon/controller/submit_rules.h"
#include "os/process.h"

namespace weft {

class Configurator {
 public:
  // Without `hooks`, the programs that the files name are not run.
  Configurator(std::string path, bool hooks) : path_(std::move(path)), hooks_(hooks) {}

  // If the files have errors or would strand jobs, the engine starts on the stored configuration,
  // which is the last one that was in force.
  absl::StatusOr<std::unique_ptr<Engine>> StartEngine(EngineContext context);
  // The settings of the files, or of the stored configuration if the files have errors.
  absl::StatusOr<Settings> StartupSettings(Journal& journal) const;

  // Both return lines for the administrator: warnings, and what changes. Preview changes nothing.
  absl::StatusOr<std::vector<std::string>> Apply(Engine& engine, const Caller& caller,
                                                 Edits edits = Edits::kUndo);
  static absl::StatusOr<std::vector<std::string>> Preview(const Snapshot& live,
                                                          const Caller& caller,
                                                          const ConfigText& text);

  // Returns warnings about the edited nodes.
  absl::StatusOr<std::vector<std::string>> EditNodes(Engine& engine, const Caller& caller,
                                                     const NodeEdit& edit);
  // Replaces the licences of the last import. Returns a line for each that the files give another
  // count.
  absl::StatusOr<std::vector<std::string>> ImportLicenses(
      Engine& engine, const Caller& caller, const std::vector<ResourceCount>& licenses,
      bool dry_run);
  // For `sacctmgr add resource`. A negative count removes the licence.
  absl::Status EditLicense(Engine& engine, const Caller& caller, const ResourceCount& license);
  // For `scontrol update SuspendExcNodes=` and its like.
  absl::Status EditSuspendExclusion(Engine& engine, const Caller& caller, const Setting& change);
  // Why the files were not applied at start-up. Empty if they were, or have been since.
  std::string StartupError();
  // Null unless a job_submit.lua is in force.
  std::shared_ptr<SubmitRules> submit_rules();
  const std::string& path() const { return path_; }
  Time started_at() const { return started_at_; }

 private:
  // Sets this machine's time zone, and removes the site's programs if hooks are off.
  Cluster AdaptToHost(Cluster cluster) const;

  // Puts the cluster's job_submit.lua in force, or none. `loaded` may be null.
  void UseSubmitRules(const Cluster& cluster, std::unique_ptr<LuaScript> loaded);
  // Adds the scripts' faults to the diagnostics. Returns job_submit.lua if it has loaded.
  std::unique_ptr<LuaScript> TryScripts(LoadedConfig& config) const;

  std::string path_;
  bool hooks_;
  std::mutex applying_;  // Held so that older files never replace newer ones.
  std::mutex startup_error_mutex_;
  std::string startup_error_;
  std::mutex submit_rules_mutex_;
  std::shared_ptr<SubmitRules> submit_rules_;
  Time started_at_ = Now();
};

}  // namespace weft
