// What a job costs in fair share for each second that it runs.
#pragma once

#include "model/cluster.h"

namespace weft {

// Its CPUs, unless the partition has TRESBillingWeights.
double Billing(const Partition& partition, BillingRule rule, const TresValues& held);

}  // namespace weft
