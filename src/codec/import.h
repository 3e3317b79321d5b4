// The messages of import.proto.
#pragma once

#include "codec/accounts.h"
#include "codec/cluster.h"
#include "model/import.h"
#include "weft/v1/import.pb.h"

namespace weft {

WEFT_DECLARE_CODEC(ImportedReservation);
WEFT_DECLARE_CODEC(ImportedNode);
WEFT_DECLARE_CODEC(ImportRecord);

}  // namespace weft
