// Records for --json, with the field names of Slurm 22.05's OpenAPI. Fields that Weft does not have
// are left out.
#pragma once

#include <string>

#include "cli/slurm/sacct/fields.h"
#include "model/views.h"

namespace weft {

// Each of these functions returns one object, on one line.
std::string JobJson(const JobView& view, const ClusterHeader& header);
// `rows` holds the job's row, and then those of its steps.
std::string AccountingJson(const std::vector<UsageRow>& rows);
std::string StepJson(const UsageRow& step);
std::string NodeJson(const ClusterView& cluster, NodeIndex index);
std::string PartitionJson(const ClusterView& cluster, const Partition& partition);
std::string ReservationJson(const Reservation& reservation);
std::string LicenseJson(const LicenseView& license);
// An object whose values are all strings.
std::string PlainJson(const std::vector<Setting>& fields);

// Prints the whole document, with the records under `name`.
void PrintJsonList(Text name, const std::vector<std::string>& records);

}  // namespace weft
