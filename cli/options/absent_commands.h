// Command words of scontrol and sacctmgr that Slurm has and Weft lacks.
#pragma once

#include <span>
#include <string>

#include "cli/client/console.h"

namespace weft {

enum class Absence : uint8_t {
  kNoEffect,  // A script can go on without the command, so it only warns.
  kRefused,
};

struct AbsentCommand {
  Text words;
  Absence absence;
  Text why;

  // Prints the warning, or returns the refusal.
  absl::Status Answer() const;
};

// The one with which `words` begin, or null.
const AbsentCommand* FindAbsentCommand(std::span<const AbsentCommand> commands, const Words& words);

// For --help.
std::string DescribeAbsentCommands(std::span<const AbsentCommand> commands);

}  // namespace weft
