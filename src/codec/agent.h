// The messages of agent.proto.
#pragma once

#include "codec/cluster.h"
#include "codec/job.h"
#include "model/orders.h"
#include "weft/v1/agent.pb.h"

namespace weft {

WEFT_DECLARE_CODEC(Hello);
WEFT_DECLARE_CODEC(Report);
WEFT_DECLARE_CODEC(Launch);
WEFT_DECLARE_CODEC(OwnerEntry);
WEFT_DECLARE_CODEC(Order);
WEFT_DECLARE_CODEC(HookLaunch);
WEFT_DECLARE_CODEC(ScratchRules);
WEFT_DECLARE_CODEC(NiceRule);
WEFT_DECLARE_CODEC(IdleGpuRule);
WEFT_DECLARE_CODEC(NodeRules);
WEFT_DECLARE_CODEC(NodeSetup);
WEFT_DECLARE_CODEC(Registration);
WEFT_DECLARE_CODEC(IdleAlert);

}  // namespace weft
