// What a job costs in fair share for each second that it runs.
#pragma once

#include "model/cluster.h"

namespace weft {

// The cost is the job's number of CPUs, unless the partition has TRESBillingWeights.
double Billing(const Partition& partition, BillingRule rule, const TresValues& held);

}  // namespace weft
