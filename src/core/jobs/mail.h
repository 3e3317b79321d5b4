// Mail about a job, for the events that its --mail-type names.
#pragma once

#include "state/state.h"

namespace weft {

// Without ARRAY_TASKS, an array gets one mail for its first start and one for its last end.
// Whether one address, or several between commas, can be handed to the mail program as an argument
// and end up in a header. The mailer checks this too, since a stored job may predate the rule.
bool IsMailAddress(Text text);

void MailBegin(State& state, const Job& job);
// To be called after the ended job has been Put.
void MailEnd(State& state, const Job& job);
void MailRequeue(State& state, const Job& job);
void MailProgress(State& state, const Job& job, uint32_t percent);
void MailIdleGpus(State& state, const Job& job);
void MailInvalidDependency(State& state, const Job& job);

}  // namespace weft
