#include "cli/slurm/scontrol/nodes.h"

#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "cli/slurm/scontrol/settings.h"
#include "codec/cluster.h"
#include "codec/controller.h"

namespace weft {
namespace {

absl::Status SendReboot(Session& session, const RebootRequest& request) {
  return WithContext(
      "scontrol: error: slurm_reboot_nodes",
      session.client.Call(methods::kRebootNodes, Encode(request), Repeat::kNever).status());
}

}  // namespace

absl::Status SendNodeEdit(Session& session, const NodeEdit& edit) {
  WEFT_ASSIGN_OR_RETURN(
      const v1::Notices notices,
      session.client.Call(methods::kEditNodes, Encode(edit),
                          edit.kind == EditKind::kUpdate ? Repeat::kSafe : Repeat::kNever));
  for (const std::string& line : notices.lines()) {
    if (!session.quiet) SayPlain(line);
  }
  return absl::OkStatus();
}

absl::Status UpdateNodeSettings(Session& session, const std::string& nodes,
                                std::vector<Setting> settings) {
  if (settings.empty()) return Invalid("No changes specified");
  NodeUpdate update{nodes, Take(settings, "State", 2).value_or("")};
  if (absl::EqualsIgnoreCase(update.state, "CANCEL_REBOOT"))
    return settings.empty() ? CancelReboot(session, {nodes})
                            : Invalid("CANCEL_REBOOT goes with no other change");
  if (const auto after = Take(settings, "ResumeAfter", 3)) {
    WEFT_ASSIGN_OR_RETURN(
        const int64_t seconds,
        WithContext("Invalid ResumeAfter value", ParseInteger(*after, -1, kLargestCount)));
    update.resume_after = Duration(seconds);
  }
  update.reason = Take(settings, "Reason", 1).value_or("");
  update.comment = Take(settings, "Comment", 3);
  update.extra = Take(settings, "Extra", 2);
  update.instance_id = Take(settings, "InstanceId", 9);
  update.instance_type = Take(settings, "InstanceType", 9);

  NodeEdit edit{EditKind::kUpdate, nodes};
  if (const auto value = Take(settings, "AvailableFeatures", 2))
    edit.settings.push_back({"Features", *value});
  for (const auto& [key, shortest] : {std::pair{"Features", 1},
                                      {"ActiveFeatures", 2},
                                      {"Gres", 1},
                                      {"CpuBind", 3},
                                      {"Weight", 1},
                                      {"NodeHostname", 5},
                                      {"NodeAddr", 5}}) {
    if (const auto value = Take(settings, key, shortest)) edit.settings.push_back({key, *value});
  }
  if (!settings.empty())
    return Invalid("Update of this parameter is not supported: ", settings.front().key,
                   "; change slurm.conf and reconfigure");

  // The address comes first, so that a node that is resumed can be reached.
  absl::Status status = edit.settings.empty() ? absl::OkStatus() : SendNodeEdit(session, edit);
  if (status.ok() && (edit.settings.empty() || !(update.state + update.reason).empty() ||
                      update.HasLabels() || update.resume_after))
    status = session.client.UpdateNodes(update);
  return WithContext("slurm_update error", status);
}

absl::Status RequestReboot(Session& session, const Words& words) {
  RebootRequest request;
  Words nodes;
  for (const std::string& word : words) {
    const std::string value = word.substr(word.find('=') + 1);
    if (absl::EqualsIgnoreCase(word, "ASAP")) {
      request.asap = true;
    } else if (absl::StartsWithIgnoreCase(word, "nextstate=")) {
      request.next_state = value;
    } else if (absl::StartsWithIgnoreCase(word, "reason=")) {
      request.reason = value;
    } else {
      nodes.push_back(word);
    }
  }
  if (nodes.size() != 1)
    return Invalid(
        "Invalid input: use reboot [ASAP] [nextstate=RESUME|DOWN] [reason=TEXT] HOSTS|ALL");
  request.nodes = nodes.front();
  return SendReboot(session, request);
}

absl::Status CancelReboot(Session& session, const Words& words) {
  return SendReboot(session, {.nodes = absl::StrJoin(words, ","), .cancel = true});
}

}  // namespace weft
