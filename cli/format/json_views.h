// --json: records under the names that Slurm 22.05's OpenAPI gives their fields. What Weft does not
// have is left out.
#pragma once

#include <string>

#include "cli/slurm/sacct/fields.h"
#include "model/views.h"

namespace weft {

// Each is one object, on one line.
std::string JobJson(const JobView& view, const ClusterHeader& header);
// The job's row is first.
std::string AccountingJson(const std::vector<UsageRow>& rows);
std::string StepJson(const UsageRow& step);
std::string NodeJson(const ClusterView& cluster, NodeIndex index);
std::string PartitionJson(const ClusterView& cluster, const Partition& partition);
std::string ReservationJson(const Reservation& reservation);
std::string LicenseJson(const LicenseView& license);
// Of texts alone.
std::string PlainJson(const std::vector<Setting>& fields);

// The whole document, with the records under `name`.
void PrintJsonList(Text name, const std::vector<std::string>& records);

}  // namespace weft
