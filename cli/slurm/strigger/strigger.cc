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
#include "cli/options/partly.h"
#include "cli/options/values.h"
#include "codec/cluster.h"
#include "codec/controller.h"
#include "os/users.h"

namespace weft {
namespace {

struct EventWord {
  char letter;
  Text help;
  Text resource = "node";  // RES_TYPE, for a trigger without a job.
};

constexpr Text kNeverFires =
    "it never fires, since the controller keeps the accounting data itself";

// In the order of TriggerEvent.
constexpr auto kEventWords = std::to_array<EventWord>({
    {'d', "When a node goes down"},
    {'D', "When a node is drained, and has no jobs left"},
    {0, "When a node is drained, and still has jobs"},
    {'I', "When a node has been idle for the offset"},
    {'u', "When a node is no longer down"},
    {'R', "When a node returns to service"},
    {'f', "When the job has ended"},
    {'t', "When the job reaches its time limit, plus the offset"},
    {'r', "When the cluster is reconfigured"},
    {'F', "When a node is set to FAIL"},
    {'a', "When the first SlurmctldHost is gone, and a standby leads", "slurmctld"},
    {'A', "When the first SlurmctldHost is back", "slurmctld"},
    {'b', "When the first SlurmctldHost takes the lead", "slurmctld"},
    {'B', "When another SlurmctldHost is gone", "slurmctld"},
    {'c', "When another SlurmctldHost is back", "slurmctld"},
    {'C', "When another SlurmctldHost takes the lead", "slurmctld"},
    {'e', "When Slurm's accounting buffer is full", "slurmctld"},
    {'g', "When slurmdbd fails", "slurmdbd"},
    {'G', "When slurmdbd is back", "slurmdbd"},
    {'h', "When slurmdbd's database fails", "database"},
    {'H', "When slurmdbd's database is back", "database"},
});

static_assert(kEventWords.size() == kTriggerEventNames.size());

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
  if (request.events.empty()) return Invalid("--set needs an event, such as --down or --fini");
  if (request.trigger.program.empty()) return Invalid("--set needs --program");
  if (request.filter.id != 0 || !request.filter.user.empty())
    return Invalid("--id and --user are for --get and --clear");
  request.trigger.job = request.filter.job;
  for (const TriggerEvent event : request.events) {
    request.trigger.event = event;
    WEFT_RETURN_IF_ERROR(WithContext(
        "slurm_set_trigger",
        client.Call(methods::kSetTrigger, Encode(request.trigger), Repeat::kNever).status()));
    if (event >= TriggerEvent::kAccountingBufferFull)
      Say(absl::StrCat("warning: --", kTriggerEventNames.at(static_cast<size_t>(event)), ": ",
                       kNeverFires));
  }
  return absl::OkStatus();
}

void PrintTrigger(const Trigger& trigger) {
  const bool of_job = trigger.job != kNoJob;
  const auto event = static_cast<size_t>(trigger.event);
  const std::string resource = of_job                  ? absl::StrCat(trigger.job.value())
                               : trigger.nodes.empty() ? "*"
                                                       : trigger.nodes;
  PrintLine(absl::StrFormat("%7d %-9s %7s %-35s %6d %-8s %-5s %s", trigger.id,
                            of_job ? "job" : kEventWords.at(event).resource, Printable(resource),
                            kTriggerEventNames.at(event), trigger.offset.count(),
                            Printable(trigger.user), trigger.permanent ? "PERM" : "",
                            Printable(trigger.program)));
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
      Unsupported("burst_buffer front_end", 0, "", "Weft has no such part"),
  };
}

}  // namespace

int Strigger(const Words& words) {
  StriggerRequest request;
  Options options = StriggerOptions(request);
  for (size_t i = 0; i < kEventWords.size(); ++i) {
    options.push_back({kTriggerEventNames.at(i), kEventWords[i].letter, "", kEventWords[i].help,
                       [&request, i](Text) {
                         request.events.push_back(static_cast<TriggerEvent>(i));
                         return absl::OkStatus();
                       }});
    if (static_cast<TriggerEvent>(i) >= TriggerEvent::kAccountingBufferFull)
      options.back() = Partly(options.back(), kNeverFires);
  }
  AddHelp(
      options,
      {"--set|--get|--clear [OPTION]...",
       "Has the controller run a program when something happens to nodes, jobs or controllers."});
  if (const absl::Status status = ApplyOnlyOptions(options, words, "STRIGGER_"); !status.ok())
    return FailUsage(status);
  return ExitStatus(RunStrigger(request));
}

}  // namespace weft
