#include "pmi/rank_tracker.h"

#include <algorithm>
#include <utility>

namespace weft {

void RankTracker::OnInit(uint32_t rank) {
  Rank& state = ranks_[rank];
  // With MPI sessions, a program may initialize more than once before it finalizes.
  if (state.ended || std::exchange(state.in_program, true)) return;
  ++running_in_program_;
  most_programs_begun_ = std::max(most_programs_begun_, ++state.programs_begun);
}

void RankTracker::OnFinalize(uint32_t rank) {
  Rank& state = ranks_[rank];
  if (!state.ended && std::exchange(state.in_program, false)) --running_in_program_;
}

void RankTracker::OnTaskEnded(uint32_t rank) {
  Rank& state = ranks_[rank];
  if (std::exchange(state.ended, true)) return;
  if (state.in_program) {
    --running_in_program_;
    ended_in_program_ = ended_in_program_.value_or(rank);
  }
  if (!ended_earliest_ || state.programs_begun < ranks_[*ended_earliest_].programs_begun)
    ended_earliest_ = rank;
}

std::optional<RankTracker::EarlyExit> RankTracker::FindEarlyExit() const {
  if (running_in_program_ == 0) return std::nullopt;
  if (ended_in_program_) return EarlyExit{*ended_in_program_, true};
  if (ended_earliest_ && ranks_[*ended_earliest_].programs_begun < most_programs_begun_)
    return EarlyExit{*ended_earliest_, false};
  return std::nullopt;
}

}  // namespace weft
