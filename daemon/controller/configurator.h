// Reads the configuration's files, at start-up and when asked to.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "config/loader.h"
#include "daemon/controller/engine.h"

namespace weft {

class Configurator {
 public:
  // Without `hooks`, the programs that the files name are not run.
  Configurator(std::string path, bool hooks) : path_(std::move(path)), hooks_(hooks) {}

  // On the last configuration that was in force, if the files are wrong or would strand jobs.
  absl::StatusOr<std::unique_ptr<Engine>> StartEngine(EngineContext services);
  // Those of the files, or if those are wrong, of the last configuration that was in force.
  absl::StatusOr<Settings> StartupSettings(Journal& journal) const;

  // These return what changes, and any warnings.
  absl::StatusOr<std::vector<std::string>> Apply(Engine& engine, const Caller& caller,
                                                 Edits edits = Edits::kUndo);
  static absl::StatusOr<std::vector<std::string>> Preview(const Snapshot& live,
                                                          const Caller& caller,
                                                          const ConfigText& text);

  // Why the files were not taken at start-up, until they are. Otherwise empty.
  std::string Complaint();

 private:
  Cluster Localise(Cluster cluster) const;

  std::string path_;
  bool hooks_;
  std::mutex applying_;  // So that an older reading never replaces a newer one.
  std::mutex complaint_mutex_;
  std::string complaint_;
};

}  // namespace weft
