// Reduces jobs and outages to what reports of usage need.
#pragma once

#include <vector>

#include "model/job.h"
#include "model/purge.h"
#include "model/usage.h"

namespace weft {

// The job's wait and its run, as far as it has had them.
std::vector<UsageSpan> SpansOf(const Job& job, Time now);
UsageSpan SpanOf(const Outage& outage);

// Sums up the spans that differ only in their amounts, or that lie within the same quarter of an
// hour. That changes no report whose period begins and ends on a quarter, in any time zone.
void MergeSpans(std::vector<UsageSpan>& spans);

}  // namespace weft
