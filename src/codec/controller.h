// The messages of controller.proto.
#pragma once

#include "codec/accounts.h"
#include "codec/cluster.h"
#include "model/explanation.h"
#include "model/steps.h"
#include "model/views.h"
#include "weft/v1/controller.pb.h"

namespace weft {

WEFT_DECLARE_CODEC(Submission);
WEFT_DECLARE_CODEC(Receipt);
WEFT_DECLARE_CODEC(JobFilter);
WEFT_DECLARE_CODEC(JobControl);
WEFT_DECLARE_CODEC(JobFault);
WEFT_DECLARE_CODEC(JobQuery);
WEFT_DECLARE_CODEC(JobView);

WEFT_DECLARE_CODEC(NodeUpdate);
WEFT_DECLARE_CODEC(RebootRequest);
WEFT_DECLARE_CODEC(StepRequest);
WEFT_DECLARE_CODEC(StepGrant);
WEFT_DECLARE_CODEC(PriorityView);
WEFT_DECLARE_CODEC(ReservationEdit);
WEFT_INLINE_CODEC(LeaseEdit, nodes, user, comment);
WEFT_DECLARE_CODEC(Finding);
WEFT_DECLARE_CODEC(Explanation);
WEFT_DECLARE_CODEC(WatchRequest);

}  // namespace weft
