#include <algorithm>

#include "cli/client/client.h"
#include "cli/commands.h"
#include "cli/options/values.h"
#include "codec/controller.h"
#include "os/users.h"

namespace weft {
namespace {

// "held", or "draining:N" while N jobs of other users, which started before the node lease, still
// run on its nodes.
absl::StatusOr<std::string> StateOf(Client& client, const Reservation& lease) {
  WEFT_ASSIGN_OR_RETURN(
      const JobListing listing,
      client.ListJobs(
          {.filter = {.states = {JobState::kRunning, JobState::kSuspended, JobState::kCompleting},
                      .nodes = lease.HostList()}}));
  const auto others = std::ranges::count_if(listing.jobs, [&lease](const JobView& view) {
    return view.job.spec->owner.user != lease.users.front();
  });
  return others == 0 ? "held" : absl::StrCat("draining:", others);
}

absl::Status ListLeases(Client& client) {
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, client.Describe());
  std::vector<Words> rows;
  for (const Reservation& lease : cluster.reservations) {
    if (!lease.is_lease) continue;
    WEFT_ASSIGN_OR_RETURN(const std::string state, StateOf(client, lease));
    rows.push_back({lease.HostList(), lease.users.front(), ShowTime(lease.start, "").text, state,
                    lease.comment});
  }
  PrintFitted({"NODES", "HOLDER", "SINCE", "STATE", "COMMENT"}, rows);
  return absl::OkStatus();
}

absl::Status SendLeaseEdit(Client& client, const LeaseEdit& edit) {
  return client.Call(methods::kEditLease, Encode(edit), Repeat::kNever).status();
}

absl::Status RunLeaseCommand(const Words& words, const std::string& comment) {
  Client client;
  if (words.size() == 3 && words[0] == "add") {
    WEFT_ASSIGN_OR_RETURN(const Uid uid, ParseUser(words[2]));
    return SendLeaseEdit(client, {words[1], FindUser(uid).name, comment});
  }
  if (!comment.empty()) return Invalid("only `add` takes a comment");
  if (words.size() == 2 && words[0] == "end") return SendLeaseEdit(client, {words[1]});
  return words.empty() || words == Words{"list"}
             ? ListLeases(client)
             : Invalid("use `list`, `add NODES USER` or `end NODES`");
}

}  // namespace

int Lease(const Words& words) {
  std::string comment;
  Options options = {{"comment", 'c', "TEXT", "What the nodes are lent for", SetText(comment)}};
  AddHelp(options,
          {"[list | add NODES USER | end NODES]",
           "Lends whole nodes to one user until they are handed back. Jobs that already run there "
           "may finish;\nonly that user's jobs can start there."},
          'h');
  const auto operands = ApplyOptions(options, words, Operands::kAnywhere);
  return operands.ok() ? ExitStatus(RunLeaseCommand(*operands, comment))
                       : FailUsage(operands.status());
}

}  // namespace weft
