// The messages of journal.proto.
#pragma once

#include "codec/accounts.h"
#include "codec/cluster.h"
#include "model/change_set.h"
#include "weft/v1/journal.pb.h"

namespace weft {

WEFT_DECLARE_CODEC(StoredSubmission);
WEFT_DECLARE_CODEC(EndedStep);
WEFT_DECLARE_CODEC(UntoldNews);
WEFT_DECLARE_CODEC(ChangeSet);

}  // namespace weft
