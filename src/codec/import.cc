#include "codec/import.h"

namespace weft {

WEFT_DEFINE_CODEC(ImportedReservation, name, start, end, settings);
WEFT_DEFINE_CODEC(ImportedNode, name, reason, earlier_reason);
WEFT_DEFINE_CODEC(ImportRecord, cluster, history_until, accounts, usage, reservations, nodes);

}  // namespace weft
