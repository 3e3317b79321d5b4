// Turns the rows of Slurm's sacct into jobs and steps.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "model/job.h"

namespace weft {

// The value for sacct's --format.
std::string SacctFormat();

// One attempt of a job: the job's own row, and then those of its steps. It points into the output
// that it was split from.
class SacctRecord {
 public:
  static constexpr size_t kColumns = 32;
  using Row = std::array<Text, kColumns>;

  // Splits the output of `sacct --parsable --noheader`. No value may contain the delimiter.
  static absl::StatusOr<std::vector<SacctRecord>> Split(Text output, Text delimiter);

  Text raw_id() const;
  // Each is kNoTime if Slurm does not know it.
  Time submit_time() const;
  Time start_time() const;
  Time end_time() const;

  struct Converted {
    Job job;
    std::vector<Step> steps;
    std::vector<Text> losses;  // What Weft's record cannot say. These are string literals.
  };
  absl::StatusOr<Converted> Convert() const;

 private:
  std::vector<Row> rows_;
};

}  // namespace weft
