#include "core/admin/node_replacement.h"

#include <algorithm>
#include <utility>

#include "query/reserved_nodes.h"

namespace weft {

void NodeReplacement::RunSoon(Time now) {
  due_ = std::min(due_, now + Duration(ran_at_ == now ? 1 : 0));
}

void NodeReplacement::NoteNodeChange(const State& state) {
  if (std::ranges::any_of(*state.live().reservations, &Reservation::ReplacesNodes))
    RunSoon(state.now());
}

void NodeReplacement::NoteJobStart(const State& state) {
  if (std::ranges::any_of(*state.live().reservations, &Reservation::replaces_busy))
    RunSoon(state.now());
}

void NodeReplacement::Run(State& state) {
  // While no spare node is free, one may become so whenever a job ends.
  constexpr Duration kRetry(10);
  if (due_ > state.now()) return;
  due_ = kNever;
  ran_at_ = state.now();
  for (size_t i = 0; i < state.live().reservations->size(); ++i) {
    const Reservation& reservation = (*state.live().reservations)[i];
    if (!reservation.ReplacesNodes()) continue;
    // Jobs from outside may be on its nodes when it begins.
    if (reservation.replaces_busy && reservation.start > state.now())
      due_ = std::min(due_, reservation.start);
    Replacements replaced = ReplaceUnavailableNodes(state.live(), reservation, state.now());
    if (!replaced.complete) due_ = std::min(due_, state.now() + kRetry);
    if (replaced.nodes == reservation.nodes) continue;
    Reservations all = *state.live().reservations;
    all[i].nodes = std::move(replaced.nodes);
    state.SetReservations(std::move(all));
  }
}

}  // namespace weft
