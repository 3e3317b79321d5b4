#include "core/admin/node_replacement.h"

#include <algorithm>
#include <utility>

#include "query/reserved_nodes.h"

namespace weft {

void NodeReplacement::NoteNodeChange(const State& state) {
  if (std::ranges::any_of(*state.live().reservations, &Reservation::replaces_down))
    due_ = std::min(due_, state.now() + Duration(ran_at_ == state.now() ? 1 : 0));
}

void NodeReplacement::Run(State& state) {
  // While no spare node is free, one may become so whenever a job ends.
  constexpr Duration kRetry(10);
  if (due_ > state.now()) return;
  due_ = kNever;
  ran_at_ = state.now();
  for (size_t i = 0; i < state.live().reservations->size(); ++i) {
    const Reservation& reservation = (*state.live().reservations)[i];
    if (!reservation.replaces_down) continue;
    Replacements replaced = ReplaceFailedNodes(state.live(), reservation, state.now());
    if (!replaced.complete) due_ = state.now() + kRetry;
    if (replaced.nodes == reservation.nodes) continue;
    Reservations all = *state.live().reservations;
    all[i].nodes = std::move(replaced.nodes);
    state.SetReservations(std::move(all));
  }
}

}  // namespace weft
