#include "cli/slurm/sreport/job_reports.h"

#include <algorithm>

namespace weft {

TresValues SecondsHeld(const Job& job, Time since, Time until) {
  TresValues seconds;
  if (!job.attempt) return seconds;
  const Duration held = std::min(HasEnded(job.state) ? job.end_time : until, until) -
                        std::max(job.attempt->start_time, since);
  AddTres(seconds, TresOf(*job.attempt->allocation),
          static_cast<double>(std::max(held, Duration()).count()));
  return seconds;
}

std::string ReportedWcKey(const Job& job) {
  return job.spec->wckey.empty() ? "*" : job.spec->wckey;
}

Words SizeHeadings(const std::vector<uint32_t>& bounds) {
  Words headings;
  uint32_t least = 0;
  for (const uint32_t bound : bounds)
    headings.push_back(absl::StrCat(std::exchange(least, bound), "-", bound - 1, " CPUs"));
  headings.push_back(absl::StrCat(">= ", least, " CPUs"));
  return headings;
}

std::map<std::string, std::vector<double>> SumBySize(
    const JobListing& listing, const SizeQuery& query,
    absl::FunctionRef<std::string(const Job&)> row_of) {
  std::map<std::string, std::vector<double>> rows;
  for (const JobView& view : listing.jobs) {
    const Job& job = view.job;
    const std::string name =
        job.attempt && job.attempt->start_time <= query.until ? row_of(job) : "";
    if (name.empty()) continue;
    std::vector<double>& sums = rows.try_emplace(name, query.bounds.size() + 1).first->second;
    const auto size = std::ranges::upper_bound(query.bounds, job.attempt->allocation->Cpus()) -
                      query.bounds.begin();
    sums[static_cast<size_t>(size)] +=
        query.counts_jobs ? 1 : ValueOf(SecondsHeld(job, query.since, query.until), kCpuTres);
  }
  return rows;
}

}  // namespace weft
