// The conditions of sacct that the controller's query lacks.
#pragma once

#include <cstdint>

#include "cli/options/options.h"
#include "cli/slurm/sacct/fields.h"

namespace weft {

struct Selection {
  struct Range {
    int64_t least = 0;
    int64_t most = INT64_MAX;
    bool Contains(int64_t value) const { return least <= value && value <= most; }
  };

  Range nodes;
  Range cpus;
  std::optional<Duration> shortest_limit;
  std::optional<Duration> longest_limit;
  Words constraints;
  Words reasons;
  Words flags;
  std::vector<uint32_t> associations;

  bool Selects(const JobView& view) const;
};

Options SelectionOptions(Selection& selection);

// Gives the query the start or the end that sacct assumes where none was given.
absl::Status SettleWindow(JobQuery& query);

}  // namespace weft
