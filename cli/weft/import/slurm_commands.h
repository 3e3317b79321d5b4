// Runs Slurm's commands, and reads what they print.
#pragma once

#include <string>
#include <vector>

#include "cli/client/console.h"
#include "os/file.h"

namespace weft {

class SlurmCommands {
 public:
  // Refuses a folder that lacks Slurm's commands, or has Weft's.
  static absl::StatusOr<SlurmCommands> Find(const std::string& config, const std::string& folder);

  // Returns the standard output, with times as seconds since 1970. The command gets none of the
  // caller's variables that would change its format, and reads times as UTC. Fails with
  // ResourceExhausted if the output has more than `limit` bytes.
  absl::StatusOr<std::string> Run(Words command, size_t limit = kLargestFile) const;

 private:
  std::string folder_;
  std::vector<std::string> environment_;
};

// The records of `scontrol -o show`, which begin with `first_key` at the start of a line.
std::vector<Text> SplitSlurmRecords(Text output, Text first_key);
// All that follows the first "KEY=" of a record. Empty if there is none.
Text SlurmTextAfter(Text record, Text key);
// The same up to the next blank. Slurm's words for no value become empty.
Text SlurmValue(Text record, Text key);

}  // namespace weft
