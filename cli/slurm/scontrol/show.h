// `scontrol show`: records of KEY=VALUE words.
#pragma once

#include <string>
#include <vector>

#include "cli/slurm/sacct/fields.h"
#include "model/views.h"

namespace weft {

using Record = std::vector<std::string>;  // The lines of one record.

Record JobRecord(const JobView& view, const ClusterHeader& header, bool details);
Record NodeRecord(const ClusterView& cluster, NodeIndex index, bool details);
Record PartitionRecord(const ClusterView& cluster, const Partition& partition);
Record StepRecord(const UsageRow& step);
Record LicenseRecord(const LicenseView& license);

void PrintRecord(const Record& record, bool one_line);

}  // namespace weft
