// weft who: who holds which cores, memory and GPUs now.
#include <algorithm>

#include "absl/strings/str_join.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/commands.h"
#include "cli/format/table.h"
#include "cli/options/options.h"
#include "cli/options/values.h"

namespace weft {
namespace {

std::string GpusOf(const NodeAllocation& held) {
  Words items;
  for (const GresAllocation& gres : held.gres) {
    if (gres.name != kGpu && gres.name != kShard) continue;
    gres.devices.ForEach([&](uint32_t number) {
      const Device* device = FindDevice(held.devices, kGpu, number);
      items.push_back(absl::StrCat(
          gres.name == kShard ? Plural(gres.count, "shard") + " of " : "", gres.type,
          gres.type.empty() ? "" : ":",
          device != nullptr && device->IsMigInstance() ? device->uuid : absl::StrCat(number)));
    });
  }
  return absl::StrJoin(items, ",");
}

absl::Status ShowUsers(JobFilter filter) {
  WEFT_ASSIGN_OR_RETURN(const Words named, ExpandHostList(filter.nodes));
  filter.states = {JobState::kRunning, JobState::kSuspended, JobState::kCompleting};
  WEFT_ASSIGN_OR_RETURN(const JobListing listing, Client().ListJobs({.filter = std::move(filter)}));
  std::vector<Words> rows;
  for (const JobView& view : listing.jobs) {
    const Job& job = view.job;
    const std::shared_ptr<const Allocation> still_held = job.attempt->HeldAllocation();
    for (const NodeAllocation& held : still_held->nodes) {
      if (!named.empty() && std::ranges::count(named, held.node) == 0) continue;
      rows.push_back({held.node, job.Label(), job.spec->owner.user,
                      job.state == JobState::kSuspended ? "-" : held.cpus.ToRanges(),
                      held.memory == Mib() ? "-" : FormatSize(held.memory),
                      job.time_limit >= kUnlimited
                          ? "UNLIMITED"
                          : FormatCompact(std::max(job.time_limit - job.Elapsed(listing.header.now),
                                                   Duration())),
                      GpusOf(held)});
    }
  }
  std::ranges::stable_sort(
      rows, [](const Words& a, const Words& b) { return HostLess(a.front(), b.front()); });
  PrintFitted({"NODE", ">JOB", "USER", "CPUS", ">MEMORY", ">TIME_LEFT", "GPUS"}, rows);
  return absl::OkStatus();
}

}  // namespace

int Who(const Words& words) {
  JobFilter filter;
  Options options = {{"nodelist", 'w', "HOSTS", "Only these nodes", SetText(filter.nodes)},
                     {"user", 'u', "USERS", "Only these users", SetUsers(filter.users)}};
  AddHelp(options, {"[OPTION]...", "Lists who holds which cores, memory and GPUs on each node."},
          'h');
  if (const absl::Status status = ApplyOnlyOptions(options, words, "WEFT_WHO_"); !status.ok())
    return FailUsage(status);
  return ExitStatus(ShowUsers(std::move(filter)));
}

}  // namespace weft
