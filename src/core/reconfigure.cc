#include "core/reconfigure.h"

#include <map>

#include "absl/strings/str_join.h"
#include "base/text.h"
#include "config/partition_lines.h"
#include "core/node_control.h"
#include "policy/access.h"

namespace weft {
namespace {

std::string Describe(const PartitionEdit& edit) {
  constexpr std::array<Text, 3> kVerbs = {"update", "create", "delete"};
  std::string text = absl::StrCat("scontrol ", kVerbs.at(static_cast<size_t>(edit.kind)),
                                  " PartitionName=", edit.name);
  for (const Setting& setting : edit.settings)
    absl::StrAppend(&text, " ", setting.key, "=", setting.value);
  return text;
}

absl::Status CheckNoneStranded(const State& state, const Cluster& next) {
  constexpr size_t kMostListed = 10;
  std::map<std::string, std::vector<std::string>> stranded;
  state.live().jobs.ForEach([&](const JobEntry& entry) {
    const Job& job = entry.job;
    for (const std::string& name :
         job.run ? std::vector{job.run->allocation->partition} : job.request->partitions) {
      if (next.FindPartition(name) == nullptr && state.cluster().FindPartition(name) != nullptr) {
        stranded["partition " + name].push_back(job.Label());
      }
    }
    if (!job.run) return;
    for (const NodeAllocation& held : job.run->allocation->nodes) {
      if (!next.FindNode(held.node) && state.cluster().FindNode(held.node))
        stranded["node " + held.node].push_back(job.Label());
    }
  });
  if (stranded.empty()) return absl::OkStatus();
  std::vector<std::string> parts;
  for (auto& [what, jobs] : stranded) {
    const size_t count = jobs.size();
    jobs.resize(std::min(count, kMostListed));
    parts.push_back(absl::StrCat(
        "removing ", what, " would strand ", Plural(static_cast<int64_t>(count), "job"), " (",
        absl::StrJoin(jobs, ", "), count > kMostListed ? ", ..." : "", ")"));
  }
  return Refused(absl::StrJoin(parts, "; "));
}

}  // namespace

absl::StatusOr<std::vector<std::string>> Reconfigure(State& state, const Caller& caller,
                                                     Cluster cluster) {
  WEFT_RETURN_IF_ERROR(RequireAdmin(caller, "reconfigure the cluster"));
  WEFT_RETURN_IF_ERROR(
      WithContext("The configuration is unchanged", CheckNoneStranded(state, cluster)));
  std::vector<std::string> warnings;
  for (const PartitionEdit& edit : state.partition_edits()) {
    warnings.push_back(
        absl::StrCat("warning: the file replaces what was set by: ", Describe(edit)));
  }
  state.SetCluster(std::move(cluster), {});
  ApplyConfiguredMarks(state);
  return warnings;
}

absl::Status EditPartition(State& state, const Caller& caller, const PartitionEdit& edit) {
  WEFT_RETURN_IF_ERROR(RequireAdmin(caller, "change a partition"));
  if (edit.kind > EditKind::kDelete) return Invalid("Invalid request: unknown kind of edit");
  Cluster cluster = state.cluster();
  WEFT_RETURN_IF_ERROR(ApplyPartitionEdit(edit, cluster));
  WEFT_RETURN_IF_ERROR(WithContext("Partition is in use", CheckNoneStranded(state, cluster)));
  std::vector<PartitionEdit> edits = state.partition_edits();
  // An update that sets the same keys again replaces the earlier one, so the list stays short.
  std::erase_if(edits, [&edit](const PartitionEdit& earlier) {
    return edit.kind == EditKind::kUpdate && earlier.kind == edit.kind &&
           earlier.name == edit.name &&
           std::ranges::equal(earlier.settings, edit.settings, {}, &Setting::key, &Setting::key);
  });
  edits.push_back(edit);
  state.SetCluster(std::move(cluster), std::move(edits));
  return absl::OkStatus();
}

std::vector<std::string> ReplayEdits(std::vector<PartitionEdit>& edits, Cluster& cluster) {
  std::vector<std::string> warnings;
  for (PartitionEdit& edit : std::exchange(edits, {})) {
    if (const absl::Status status = ApplyPartitionEdit(edit, cluster); status.ok()) {
      edits.push_back(std::move(edit));
    } else {
      warnings.push_back(
          absl::StrCat("no longer in force: ", Describe(edit), ": ", status.message()));
    }
  }
  return warnings;
}

}  // namespace weft
