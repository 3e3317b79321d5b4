// strigger: sets, lists and clears the programs that the controller runs when something happens.

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/client/console.h"
#include "cli/commands.h"
#include "cli/options/options.h"
#include "cli/options/values.h"
#include "codec/cluster.h"
#include "codec/controller.h"
#include "os/users.h"

namespace weft {
namespace {

struct EventWord {
  Text option;
  char letter;
  Text help;
};

// In the order of TriggerEvent.
constexpr auto kEventWords = std::to_array<EventWord>({
    {"down", 'd', "When a node goes down"},
    {"drained", 'D', "When a node is drained, and has no jobs left"},
    {"draining", 0, "When a node is drained, and still has jobs"},
    {"idle", 'I', "When a node has been idle for the offset"},
    {"up", 'u', "When a node is no longer down"},
    {"resume", 'R', "When a node returns to service"},
    {"fini", 'f', "When the job has ended"},
    {"time", 't', "When the job reaches its time limit, plus the offset"},
    {"reconfig", 'r', "When the cluster is reconfigured"},
    {"fail", 'F', "When a node is set to FAIL"},
});

struct StriggerRequest {
  bool set = false;
  bool get = false;
  bool clear = false;
  bool header = true;
  bool quiet = false;
  std::vector<TriggerEvent> events;
  Trigger trigger;
  TriggerFilter filter;
  std::vector<std::string> clusters;
};

absl::Status SendTrigger(Client& client, StriggerRequest& request) {
  if (request.events.size() != 1) return Invalid("--set needs one event, such as --down or --fini");
  if (request.trigger.program.empty()) return Invalid("--set needs --program");
  if (request.filter.id != 0 || !request.filter.user.empty())
    return Invalid("--id and --user are for --get and --clear");
  request.trigger.event = request.events.front();
  request.trigger.job = request.filter.job;
  return WithContext(
      "slurm_set_trigger",
      client.Call(methods::kSetTrigger, Encode(request.trigger), Repeat::kNever).status());
}

void PrintTrigger(const Trigger& trigger) {
  const bool of_job = trigger.job != kNoJob;
  const std::string resource = of_job                  ? absl::StrCat(trigger.job.value())
                               : trigger.nodes.empty() ? "*"
                                                       : trigger.nodes;
  PrintLine(absl::StrFormat("%7d %-9s %7s %-35s %6d %-8s %-5s %s", trigger.id,
                            of_job ? "job" : "node", Printable(resource),
                            kEventWords.at(static_cast<size_t>(trigger.event)).option,
                            trigger.offset.count(), Printable(trigger.user),
                            trigger.permanent ? "PERM" : "", Printable(trigger.program)));
}

absl::Status PrintTriggers(Client& client, const StriggerRequest& request) {
  WEFT_ASSIGN_OR_RETURN(const v1::Triggers listed,
                        client.Call(methods::kListTriggers, Encode(request.filter), Repeat::kSafe));
  std::vector<Trigger> triggers = Decode<Triggers>(listed).all;
  std::erase_if(triggers, [&request](const Trigger& each) {
    return (!request.events.empty() && std::ranges::count(request.events, each.event) == 0) ||
           (!request.trigger.nodes.empty() && each.nodes != request.trigger.nodes);
  });
  if (request.header && !triggers.empty())
    PrintLine(absl::StrFormat("%7s %-9s %7s %-35s %6s %-8s %-5s %s", "TRIG_ID", "RES_TYPE",
                              "RES_ID", "TYPE", "OFFSET", "USER", "FLAGS", "PROGRAM"));
  for (const Trigger& each : triggers) PrintTrigger(each);
  return absl::OkStatus();
}

absl::Status RunStrigger(StriggerRequest& request) {
  if (int{request.set} + int{request.get} + int{request.clear} != 1)
    return Invalid("You must use exactly one of --set, --get and --clear");
  Client client;
  WEFT_RETURN_IF_ERROR(client.CheckCluster(request.clusters));
  if (request.set) return SendTrigger(client, request);
  if (request.get) return PrintTriggers(client, request);
  if (!request.events.empty() || !request.trigger.nodes.empty())
    return Invalid("--clear takes only --id, --jobid and --user");
  const absl::Status status =
      client.Call(methods::kClearTriggers, Encode(request.filter), Repeat::kNever).status();
  return request.quiet && absl::StartsWith(status.message(), "No such process")
             ? absl::OkStatus()
             : WithContext("slurm_clear_trigger", status);
}

Options StriggerOptions(StriggerRequest& request) {
  return {
      {"set", 0, "", "Set a trigger", SetFlag(request.set)},
      {"get", 0, "", "List the triggers", SetFlag(request.get)},
      {"clear", 0, "", "Clear triggers", SetFlag(request.clear)},
      {"program", 'p', "COMMAND",
       "What to run; it gets the nodes or the job's id as its last argument",
       SetText(request.trigger.program)},
      {"node", 'n', "[HOSTS]", "Watch these nodes, or all", SetText(request.trigger.nodes)},
      {"jobid", 'j', "ID", "Watch this job, or its nodes",
       [&request](Text v) -> absl::Status {
         WEFT_ASSIGN_OR_RETURN(const uint32_t id, ParseCount(v, 1, UINT32_MAX));
         request.filter.job = JobId(id);
         return absl::OkStatus();
       }},
      {"offset", 'o', "SECONDS",
       "Run the program so long after the event; with --time it may be negative",
       [&request](Text v) -> absl::Status {
         WEFT_ASSIGN_OR_RETURN(const int64_t seconds, ParseInteger(v, INT32_MIN, INT32_MAX));
         request.trigger.offset = Duration(seconds);
         return absl::OkStatus();
       }},
      {"flags", 0, "PERM", "Keep the trigger after it has fired",
       [&request](Text v) {
         request.trigger.permanent = true;
         return Abbreviates(v, "PERMANENT", 4) ? absl::OkStatus()
                                               : Invalid(Quoted(v), " is not PERM");
       }},
      {"id", 'i', "ID", "Only this trigger", SetCount(request.filter.id)},
      {"user", 0, "USER", "Only this user's triggers",
       [&request](Text v) -> absl::Status {
         WEFT_ASSIGN_OR_RETURN(const Uid uid, ParseUser(std::string(v)));
         request.filter.user = FindUser(uid).name;
         return absl::OkStatus();
       }},
      {"noheader", 'N', "", "Leave out the heading", SetFlag(request.header, false)},
      {"quiet", 'Q', "", "Do not fail if there is no trigger to clear", SetFlag(request.quiet)},
      ClustersOption(request.clusters),
      Unsupported("primary_slurmctld_failure primary_slurmctld_resumed_operation "
                  "primary_slurmctld_resumed_control "
                  "backup_slurmctld_failure backup_slurmctld_resumed_operation "
                  "backup_slurmctld_assumed_control",
                  0, "", "watch the controllers with scontrol ping, or with /metrics"),
      Unsupported(
          "primary_slurmdbd_failure primary_slurmdbd_resumed_operation primary_database_failure "
          "primary_database_resumed_operation primary_slurmctld_acct_buffer_full burst_buffer "
          "front_end",
          0, "", "Weft has no such part"),
  };
}

}  // namespace

int Strigger(const Words& words) {
  StriggerRequest request;
  Options options = StriggerOptions(request);
  for (size_t i = 0; i < kEventWords.size(); ++i) {
    options.push_back({kEventWords[i].option, kEventWords[i].letter, "", kEventWords[i].help,
                       [&request, i](Text) {
                         request.events.push_back(static_cast<TriggerEvent>(i));
                         return absl::OkStatus();
                       }});
  }
  AddHelp(options,
          {"--set|--get|--clear [OPTION]...",
           "Has the controller run a program when something happens to nodes or to a job."});
  if (const absl::Status status = ApplyOnlyOptions(options, words, "STRIGGER_"); !status.ok())
    return FailUsage(status);
  return ExitStatus(RunStrigger(request));
}

}  // namespace weft
