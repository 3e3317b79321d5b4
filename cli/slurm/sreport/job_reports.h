// The reports that are made from the records of single jobs, and so reach back only as far as
// those.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/client/console.h"
#include "model/views.h"

namespace weft {

// What a job has held between the two times, in seconds.
TresValues SecondsHeld(const Job& job, Time since, Time until);

// The name under which a job's WCKey is reported.
std::string ReportedWcKey(const Job& job);
// The headings for the sizes that these bounds separate, as in "0-49 CPUs" and ">= 50 CPUs".
Words SizeHeadings(const std::vector<uint32_t>& bounds);

struct SizeQuery {
  Time since;
  Time until;
  std::vector<uint32_t> bounds;
  bool counts_jobs = false;  // Otherwise it sums CPU-seconds.
};

// For each name that `row_of` gives, one figure for each size. A job whose name is empty is left
// out.
std::map<std::string, std::vector<double>> SumBySize(
    const JobListing& listing, const SizeQuery& query,
    absl::FunctionRef<std::string(const Job&)> row_of);

}  // namespace weft
