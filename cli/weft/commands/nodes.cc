#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/commands.h"
#include "cli/format/node_text.h"
#include "cli/options/values.h"

namespace weft {
namespace {

Words Describe(const Node& node, const std::string& partition) {
  Words gpus;
  for (const Gres& gres : node.gres) {
    if (gres.name == kGpu)
      gpus.push_back(absl::StrCat(gres.type, gres.type.empty() ? "" : ":", gres.count));
  }
  return {"",
          partition,
          absl::StrJoin(node.features, ","),
          absl::StrCat(node.sockets, ":", node.cores_per_socket, ":", node.threads_per_core),
          absl::StrCat(node.cpus),
          RoundedSize(node.memory),
          absl::StrJoin(gpus, ",")};
}

absl::Status ShowNodeGrid(const Words& partitions, bool with_names) {
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, Client().Describe());
  std::map<Words, std::vector<const NodeView*>> alike;
  std::set<std::string> missing(partitions.begin(), partitions.end());
  for (const auto& [partition, visible] : cluster.partitions) {
    if (partitions.empty() ? !visible : missing.erase(partition.name) == 0) continue;
    for (const NodeView* view : NodesOf(cluster, partition))
      alike[Describe(view->node, partition.name)].push_back(view);
  }
  if (!missing.empty()) return Invalid("there is no partition ", Quoted(*missing.begin()));
  std::vector<Text> headings = {">NODES", "PARTITION", "FEATURES", "S:C:T",
                                ">CPUS",  ">MEMORY",   "GPUS"};
  if (with_names) headings.emplace_back("NODELIST");
  std::vector<Words> rows;
  for (const auto& [facts, nodes] : alike) {
    rows.push_back(facts);
    rows.back().front() = absl::StrCat(nodes.size());
    rows.back().push_back(HostListOf(nodes));
  }
  std::ranges::stable_sort(rows, {},
                           [](const Words& row) { return absl::AsciiStrToLower(row[1]); });
  PrintFitted(headings, rows);
  return absl::OkStatus();
}

}  // namespace

int Nodes(const Words& words) {
  Words partitions;
  bool with_names = false;
  Options options = {
      {"partition", 'p', "NAMES", "Only these partitions", SetList(partitions)},
      {"long", 'l', "", "Name the nodes too", SetFlag(with_names)},
  };
  AddHelp(options,
          {"[OPTION]...", "Lists the hardware of each partition, with identical nodes grouped."},
          'h');
  if (const absl::Status status = ApplyOnlyOptions(options, words, "WEFT_NODES_"); !status.ok())
    return FailUsage(status);
  return ExitStatus(ShowNodeGrid(partitions, with_names));
}

}  // namespace weft
