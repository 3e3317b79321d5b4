// `sacctmgr archive dump` and `sacctmgr archive load`
#pragma once

#include <string>
#include <vector>

#include "cli/client/client.h"
#include "cli/client/console.h"

namespace weft {

struct ArchiveCommand {
  std::string file;               // To load. Empty for a dump.
  std::vector<Setting> settings;  // Of a dump, under the keys of slurm.conf.

  // What to say before asking whether to go on.
  std::string Warning() const;
};

absl::StatusOr<ArchiveCommand> ReadArchiveCommand(Client& client, const Words& words);
absl::Status RunArchiveCommand(Client& client, const ArchiveCommand& command, bool quiet);

}  // namespace weft
