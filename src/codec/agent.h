// The messages of agent.proto.
#pragma once

#include "codec/job.h"
#include "model/orders.h"
#include "weft/v1/agent.pb.h"

namespace weft {

WEFT_DECLARE_CODEC(Hello);
WEFT_DECLARE_CODEC(Report);
WEFT_DECLARE_CODEC(Launch);
WEFT_DECLARE_CODEC(Order);
WEFT_DECLARE_CODEC(HookLaunch);

}  // namespace weft
