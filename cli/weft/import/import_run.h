// What the parts of one run of `weft import` share.
#pragma once

#include <string>

#include "absl/strings/str_format.h"
#include "cli/client/client.h"
#include "cli/weft/import/slurm_commands.h"
#include "model/import.h"

namespace weft {

struct ImportRun {
  SlurmCommands slurm;
  Client& client;
  bool dry_run = false;
  ImportRecord last;
  ImportRecord next;         // Each part fills in its own members.
  uint32_t next_job_id = 0;  // As it has been reported.
  Words omissions;           // Printed at the end.

  // Notes something that is not carried over.
  template <typename... Parts>
  void Omit(const Parts&... parts) {
    omissions.push_back(absl::StrCat(parts...));
  }
};

// Prints what one part has carried over.
template <typename... Parts>
void PrintImported(Text part, const Parts&... figures) {
  PrintLine(absl::StrFormat("  %-14s", part), figures...);
  Flush();
}

}  // namespace weft
