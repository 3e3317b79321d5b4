#include "cli/slurm/scontrol/write_config.h"

#include <map>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/calendar.h"
#include "cli/format/node_text.h"
#include "cli/format/output_file.h"
#include "cli/slurm/scontrol/show.h"
#include "os/file.h"
#include "os/host_paths.h"
#include "os/process.h"

namespace weft {
namespace {

// Nodes that differ only in their names share a line.
std::string NodeLinesOf(const ClusterView& cluster) {
  std::map<std::string, std::vector<const NodeView*>> alike;
  for (const NodeView& view : cluster.nodes) {
    const Node& node = view.node;
    std::string keys = absl::StrCat(
        " CPUs=", node.cpus, " Sockets=", node.sockets, " CoresPerSocket=", node.cores_per_socket,
        " ThreadsPerCore=", node.threads_per_core, " RealMemory=", node.memory.value(),
        " TmpDisk=", node.tmp_disk.value(), " Weight=", node.weight);
    if (!node.AvailableFeatures().empty())
      absl::StrAppend(&keys, " Features=", absl::StrJoin(node.AvailableFeatures(), ","));
    if (!node.gres.empty()) absl::StrAppend(&keys, " Gres=", ShowGres(node));
    if (node.reserved_memory > Mib())
      absl::StrAppend(&keys, " MemSpecLimit=", node.reserved_memory.value());
    if (!node.system_cpus.empty())
      absl::StrAppend(&keys, " CpuSpecList=", node.system_cpus.ToRanges());
    if (!view.address.empty()) absl::StrAppend(&keys, " NodeAddr=", view.address);
    if (!node.cpu_binding.empty()) absl::StrAppend(&keys, " CpuBind=", node.cpu_binding);
    if (!node.host_name.empty()) absl::StrAppend(&keys, " NodeHostname=", node.host_name);
    if (view.is_future) keys += " State=FUTURE";
    if (node.is_cloud && !view.is_future) keys += " State=CLOUD";
    alike[keys].push_back(&view);
  }
  std::string text;
  for (const auto& [keys, nodes] : alike)
    absl::StrAppend(&text, "NodeName=", HostListOf(nodes), keys, "\n");
  return text;
}

// What `show partition` says, without its totals and the keys that are not set.
std::string PartitionLineOf(const ClusterView& cluster, const Partition& partition) {
  Words kept;
  const std::string record = absl::StrJoin(PartitionRecord(cluster, partition), " ");
  for (const Text word : absl::StrSplit(record, ' ', absl::SkipEmpty())) {
    const std::pair<Text, Text> parts = absl::StrSplit(word, absl::MaxSplits('=', 1));
    const Text value = parts.second;
    if (absl::StartsWith(parts.first, "Total") || parts.first == "TRES" || value == "(null)" ||
        value == "N/A" || value == "NONE" || value == "UNLIMITED")
      continue;
    std::ranges::copy(parts.first == "JobDefaults" ? SplitList(value) : Words{std::string(word)},
                      std::back_inserter(kept));
  }
  return absl::StrJoin(kept, " ") + "\n";
}

// The lines of a file and of those that it includes, but for those about nodes and partitions.
// NOLINTNEXTLINE(misc-no-recursion): kDeepest bounds the depth.
absl::StatusOr<std::string> ClusterLinesOf(const std::string& path, int depth = 0) {
  constexpr int kDeepest = 16;
  if (depth > kDeepest) return Invalid(path, ": the files include each other");
  WEFT_ASSIGN_OR_RETURN(const std::string file, ReadFile(path));
  std::string text;
  std::string line;
  for (const Text part : SplitLines(file)) {
    absl::StrAppend(&line, absl::StripAsciiWhitespace(part.substr(0, part.find('#'))));
    if (line.ends_with('\\')) {
      line.back() = ' ';
      continue;
    }
    const std::string whole = std::exchange(line, {});
    if (absl::StartsWithIgnoreCase(whole, "Include ")) {
      const std::string named(absl::StripAsciiWhitespace(Text(whole).substr(whole.find(' '))));
      for (const std::string& each : MatchPaths(
               named.starts_with('/') ? named : absl::StrCat(DirectoryOf(path), "/", named))) {
        WEFT_ASSIGN_OR_RETURN(const std::string more, ClusterLinesOf(each, depth + 1));
        text += more;
      }
    } else if (!whole.empty() && !absl::StartsWithIgnoreCase(whole, "NodeName") &&
               !absl::StartsWithIgnoreCase(whole, "PartitionName")) {
      absl::StrAppend(&text, whole, "\n");
    }
  }
  return text;
}

}  // namespace

absl::Status WriteConfig(Session& session, std::string path) {
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, session.client.Describe());
  const std::string now = FormatTime(cluster.header.now, absl::LocalTimeZone());
  if (path.empty())
    path = GetVariable("SLURM_CONF_OUT").value_or(absl::StrCat(ConfigPath(), ".", now));
  WEFT_ASSIGN_OR_RETURN(const std::string settings, ClusterLinesOf(ConfigPath()));
  std::string text = absl::StrCat("# Written by scontrol at ", now, "\n", settings, "\n",
                                  NodeLinesOf(cluster), "\n");
  for (const PartitionView& each : cluster.partitions)
    text += PartitionLineOf(cluster, each.partition);
  WEFT_RETURN_IF_ERROR(WriteOutputFile(path, text));
  if (!session.quiet) PrintLine("Slurm config saved to ", Printable(path));
  return absl::OkStatus();
}

}  // namespace weft
