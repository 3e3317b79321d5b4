#include "cli/weft/import/nodes.h"

#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/hostlist.h"
#include "base/text.h"

namespace weft {
namespace {

struct SlurmNodeState {
  bool down = false;
  bool drained = false;
  std::string reason;
};

// Slurm follows the reason with " [USER@TIME]", and that with the node's comment.
std::string ReasonOfSlurmNode(Text record) {
  const Text rest = SlurmTextAfter(record, "Reason");
  for (size_t open = rest.find(" ["); open != Text::npos; open = rest.find(" [", open + 1)) {
    const Text inside = rest.substr(open + 2, rest.find(']', open) - open - 2);
    const size_t at = inside.rfind('@');
    if (at != Text::npos && !absl::StrContains(inside, ' ') &&
        ParseInteger(inside.substr(at + 1), 0, INT64_MAX).ok())
      return std::string(rest.substr(0, open));
  }
  return rest.empty() ? "out of service in Slurm" : std::string(rest);
}

SlurmNodeState StateOfSlurmNode(Text record) {
  SlurmNodeState state{.reason = ReasonOfSlurmNode(record).substr(0, kMaxTextBytes)};
  for (const Text word : absl::StrSplit(SlurmValue(record, "State"), absl::ByAnyChar("+*"))) {
    state.down |= word == "DOWN";
    state.drained |= word == "DRAIN" || word == "FAIL";
  }
  // Weft finds out for itself whether a node responds, and Slurm's daemon may just have been
  // stopped.
  if (state.reason == "Not responding") state.down = false;
  return state;
}

class NodeStateImporter {
 public:
  NodeStateImporter(ImportRun& run, const ClusterView& cluster) : run_(run) {
    for (const NodeView& view : cluster.nodes) ours_[view.node.name] = &view;
    for (const ImportedNode& node : run.last.nodes) last_[node.name] = &node;
  }

  absl::Status Import(const std::string& name, const SlurmNodeState& theirs) {
    const bool is_out = theirs.down || theirs.drained;
    if (is_out && absl::StrContains(absl::AsciiStrToLower(theirs.reason), "weft"))
      return absl::OkStatus();
    if (!ours_.contains(name)) {
      unknown_.push_back(name);
      return absl::OkStatus();
    }
    const NodeView& ours = *ours_.at(name);
    const ImportedNode* last = last_.contains(name) ? last_.at(name) : nullptr;
    const bool is_as_imported = last != nullptr && ours.status.state != NodeState::kInService &&
                                ours.status.reason == last->reason;
    if (!is_out) return is_as_imported ? PutBack(*last) : absl::OkStatus();
    if (last != nullptr && last->reason == theirs.reason) {
      run_.next.nodes.push_back(*last);
      return absl::OkStatus();
    }
    run_.next.nodes.push_back(
        {name, theirs.reason, is_as_imported ? last->earlier_reason : EarlierReason(ours)});
    ++taken_out_;
    // Setting a node down would end the jobs that Weft runs there.
    const bool sets_down = theirs.down && !theirs.drained && ours.used_cpus == 0;
    return Update({name, sets_down ? "DOWN" : "DRAIN", theirs.reason});
  }

  void Report() const {
    PrintImported("Nodes", taken_out_, " taken out of service, ", put_back_,
                  " put back as they were");
    if (!unknown_.empty())
      run_.Omit("the nodes ", FoldHostList(unknown_), ", which Weft's configuration lacks");
  }

 private:
  // Being down for want of an agent is no state to go back to.
  static std::string EarlierReason(const NodeView& ours) {
    const bool has_no_agent =
        ours.status.state == NodeState::kDown && ours.status.set_by == "weftctld";
    if (ours.status.state == NodeState::kInService || has_no_agent) return "";
    return ours.status.reason.empty() ? "drained" : ours.status.reason;
  }

  // Slurm has resumed the node. If Weft had kept it drained for Slurm's use, it is so again.
  absl::Status PutBack(const ImportedNode& last) {
    ++put_back_;
    return Update(
        {last.name, last.earlier_reason.empty() ? "RESUME" : "DRAIN", last.earlier_reason});
  }

  absl::Status Update(const NodeUpdate& update) const {
    return run_.dry_run ? absl::OkStatus()
                        : WithContext("node " + update.nodes, run_.client.UpdateNodes(update));
  }

  ImportRun& run_;
  std::map<std::string, const NodeView*> ours_;
  std::map<std::string, const ImportedNode*> last_;
  Words unknown_;
  int64_t taken_out_ = 0;
  int64_t put_back_ = 0;
};

}  // namespace

absl::Status ImportNodeStates(ImportRun& run) {
  WEFT_ASSIGN_OR_RETURN(const std::string output,
                        run.slurm.Run({"scontrol", "-o", "--all", "show", "node"}));
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, run.client.Describe());
  NodeStateImporter importer(run, cluster);
  for (const Text record : SplitSlurmRecords(output, "NodeName"))
    WEFT_RETURN_IF_ERROR(
        importer.Import(std::string(SlurmValue(record, "NodeName")), StateOfSlurmNode(record)));
  importer.Report();
  return absl::OkStatus();
}

}  // namespace weft
