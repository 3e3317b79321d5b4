// Notices when the ranks of an MPI program are left waiting for a task that has ended.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace weft {

// PMI and PMIx both report when a rank calls MPI_Init and MPI_Finalize. A task may run several MPI
// programs one after another, or none. Every `rank` must be less than the number of tasks.
class RankTracker {
 public:
  struct EarlyExit {
    uint32_t rank;
    bool initialized;  // True if it missed MPI_Finalize, and false if it missed MPI_Init.
    bool operator==(const EarlyExit&) const = default;
  };

  explicit RankTracker(size_t tasks) : ranks_(tasks) {}

  void OnInit(uint32_t rank);
  void OnFinalize(uint32_t rank);
  void OnTaskEnded(uint32_t rank);

  // A task that has ended without finishing the MPI program that another task is still in.
  std::optional<EarlyExit> FindEarlyExit() const;

 private:
  struct Rank {
    uint32_t programs_begun = 0;
    bool in_program = false;
    bool ended = false;
  };

  std::vector<Rank> ranks_;
  size_t running_in_program_ = 0;
  uint32_t most_programs_begun_ = 0;
  std::optional<uint32_t> ended_in_program_;  // The first task that ended inside a program.
  std::optional<uint32_t> ended_earliest_;    // The ended task that began the fewest programs.
};

}  // namespace weft
