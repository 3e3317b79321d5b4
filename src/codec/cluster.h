// The messages of cluster.proto.
#pragma once

#include "codec/job.h"
#include "model/node_edits.h"
#include "model/trigger.h"
#include "model/views.h"
#include "weft/v1/cluster.pb.h"

namespace weft {

WEFT_DECLARE_CODEC(Gres);
WEFT_DECLARE_CODEC(Node);
WEFT_DECLARE_CODEC(NodeStatus);
WEFT_DECLARE_CODEC(NodeVitals);
WEFT_DECLARE_CODEC(NodeView);
WEFT_DECLARE_CODEC(JobDefaults);
WEFT_DECLARE_CODEC(Partition);
WEFT_DECLARE_CODEC(PartitionView);
WEFT_DECLARE_CODEC(LicenseView);
WEFT_DECLARE_CODEC(Setting);
WEFT_DECLARE_CODEC(StepDefaults);
WEFT_DECLARE_CODEC(ClusterHeader);
WEFT_DECLARE_CODEC(ClusterView);
WEFT_DECLARE_CODEC(PartitionEdit);
WEFT_DECLARE_CODEC(NodeEdit);
WEFT_DECLARE_CODEC(Trigger);
WEFT_DECLARE_CODEC(Triggers);
WEFT_DECLARE_CODEC(TriggerFilter);
WEFT_DECLARE_CODEC(PriorityParts);
WEFT_DECLARE_CODEC(PrioritySettings);
WEFT_DECLARE_CODEC(Switch);
WEFT_DECLARE_CODEC(ReservedNode);
WEFT_DECLARE_CODEC(Reservation);
WEFT_DECLARE_CODEC(SourceFile);
WEFT_DECLARE_CODEC(SourceRead);
WEFT_DECLARE_CODEC(ConfigText);
WEFT_DECLARE_CODEC(DetectedGpu);
WEFT_DECLARE_CODEC(HostRecord);
WEFT_DECLARE_CODEC(ReusableToken);
WEFT_DECLARE_CODEC(Hosts);

}  // namespace weft
