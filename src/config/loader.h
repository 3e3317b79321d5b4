// Reads slurm.conf and the files beside it into a Cluster.
#pragma once

#include <string>
#include <vector>

#include "config/diagnostics.h"
#include "config/reader.h"
#include "model/cluster.h"
#include "model/node_edits.h"

namespace weft {

struct LoadedConfig {
  Cluster cluster;  // Incomplete unless ok().
  Diagnostics diagnostics;
  std::vector<SourceFile> files;  // Every file that was read, slurm.conf first.
  std::vector<Inclusion> inclusions;

  bool ok() const { return diagnostics.Count(Severity::kError) == 0; }
};

// Continues after an error, so that one pass reports them all.
LoadedConfig LoadConfig(const std::string& path, const FileReader& read);

// Loads from the text of the files that an earlier load read.
LoadedConfig LoadConfig(const ConfigText& text, const NodeEdits& edits = {});

}  // namespace weft
