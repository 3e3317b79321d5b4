// The methods of ClientService that are about the controllers themselves: their statistics, their
// log, which of them leads, and their shutdown.
#include <spdlog/spdlog.h>

#include <array>

#include "absl/strings/match.h"
#include "base/text.h"
#include "daemon/controller/services/client_service.h"
#include "daemon/shutdown.h"
#include "os/process.h"
#include "policy/access.h"
#include "weft/v1/controller.pb.h"

namespace weft {
namespace {

void AddJobTotals(const Snapshot& live, Time now, v1::ClusterTotals& totals) {
  std::map<JobState, uint64_t> counts = {{JobState::kPending, 0},
                                         {JobState::kRunning, 0},
                                         {JobState::kSuspended, 0},
                                         {JobState::kCompleting, 0}};
  Time eligible_since = now;
  live.jobs.ForEach([&](const JobEntry& entry) {
    const Job& job = entry.job;
    counts[job.state] += std::max(job.array_tasks.size(), 1U);
    if (!job.attempt && job.accrue_time != kNoTime)
      eligible_since = std::min(eligible_since, job.accrue_time);
  });
  for (const auto& [state, count] : counts) {
    v1::JobCount& jobs = *totals.add_jobs();
    jobs.set_state(static_cast<v1::JobState>(state));
    jobs.set_count(count);
  }
  totals.set_longest_wait((now - eligible_since).count());
}

void AddNodeTotals(const Snapshot& live, v1::ClusterTotals& totals) {
  live.nodes.ForEach([&totals](const NodeEntry& node) {
    if (node.record.down) return totals.set_nodes_down(totals.nodes_down() + 1);
    if (node.record.drain) return totals.set_nodes_drained(totals.nodes_drained() + 1);
    if (!node.record.ShouldRespond())
      return totals.set_nodes_powered_down(totals.nodes_powered_down() + 1);
    if (!node.agent) return totals.set_nodes_not_responding(totals.nodes_not_responding() + 1);
    totals.set_nodes_up(totals.nodes_up() + 1);
  });
}

void AddResourceTotals(const Snapshot& live, Time now, v1::ClusterTotals& totals) {
  const auto add = [](v1::ResourceTotal* sum, int64_t allocated, int64_t total) {
    sum->set_allocated(sum->allocated() + allocated);
    sum->set_total(sum->total() + total);
  };
  const Caller sees_all{.is_admin = true};
  for (const NodeView& view : DescribeCluster({live, sees_all, now}).nodes) {
    add(totals.mutable_cpus(), view.used_cpus, view.node.EffectiveCpus());
    add(totals.mutable_memory(), view.used_memory.value(), view.node.memory.value());
    for (const Gres& gres : view.node.gres)
      add(totals.mutable_gpus(), 0, gres.name == kGpu ? gres.count : 0);
    for (const GresAllocation& gres : view.used_gres)
      add(totals.mutable_gpus(), gres.name == kGpu ? gres.count : 0, 0);
  }
}

absl::Status HandleGetStatistics(const ClientCall& call, const v1::Empty& /*request*/,
                                 v1::Statistics& reply) {
  const auto live = call.engine.snapshot();
  const Time now = Now();
  reply = call.engine.statistics().Read();
  reply.set_now(UnixSeconds(now));
  reply.set_queued_events(call.engine.QueueLength());
  const auto [agents, orders] = call.services.outboxes.Count();
  reply.set_agents(agents);
  reply.set_queued_orders(orders);
  WEFT_ASSIGN_OR_RETURN(const uint64_t bytes, call.services.archive.ReadUsedBytes());
  reply.set_database_bytes(bytes);
  if (const Privacy& privacy = live->cluster().settings.privacy;
      (privacy.jobs || privacy.users || privacy.usage) && !IsOperator(call.caller)) {
    auto& users = *reply.mutable_users();
    const auto others = std::remove_if(users.begin(), users.end(), [&](const auto& user) {
      return user.id() != call.caller.owner.uid.value();
    });
    users.erase(others, users.end());
  }
  const std::scoped_lock turn(call.services.listings);
  AddJobTotals(*live, now, *reply.mutable_totals());
  AddNodeTotals(*live, *reply.mutable_totals());
  AddResourceTotals(*live, now, *reply.mutable_totals());
  return absl::OkStatus();
}

absl::Status HandleResetStatistics(const ClientCall& call, const v1::Empty& /*request*/,
                                   v1::Empty& /*reply*/) {
  WEFT_RETURN_IF_ERROR(RequireAdmin(call.caller, "reset the statistics"));
  WEFT_RETURN_IF_ERROR(call.Audit({"Reset Statistics", call.services.name}));
  call.engine.statistics().Reset();
  return absl::OkStatus();
}

absl::Status HandleSetLogLevel(const ClientCall& call, const v1::Name& request,
                               v1::Empty& /*reply*/) {
  using Level = spdlog::level::level_enum;
  // Slurm's levels, in the order of their numbers, and then one that only Weft has.
  constexpr size_t kNumbered = 10;
  constexpr auto kLevels = std::to_array<std::pair<Text, Level>>({{"quiet", Level::off},
                                                                  {"fatal", Level::critical},
                                                                  {"error", Level::err},
                                                                  {"info", Level::info},
                                                                  {"verbose", Level::debug},
                                                                  {"debug", Level::debug},
                                                                  {"debug2", Level::debug},
                                                                  {"debug3", Level::debug},
                                                                  {"debug4", Level::debug},
                                                                  {"debug5", Level::debug},
                                                                  {"warning", Level::warn}});
  WEFT_RETURN_IF_ERROR(RequireAdmin(call.caller, "set the log level"));
  for (size_t number = 0; number < kLevels.size(); ++number) {
    const auto& [name, level] = kLevels.at(number);
    if (!absl::EqualsIgnoreCase(name, request.name()) &&
        (number >= kNumbered || request.name() != absl::StrCat(number)))
      continue;
    const Level before = spdlog::get_level();
    // The change itself is logged whatever the levels.
    spdlog::set_level(Level::info);
    absl::Status audited =
        call.Audit({"Set Log Level", call.services.name, absl::StrCat("Level=", name)});
    spdlog::set_level(audited.ok() ? level : before);
    return audited;
  }
  return Invalid("invalid debug level: ", Printable(request.name().substr(0, 64)),
                 "; use quiet, fatal, error, warning, info, verbose, debug, or 0 to 9");
}

v1::Controllers ControllersOf(const ClientCall& call) {
  const auto live = call.engine.snapshot();
  return call.services.standbys.Describe(live->cluster().settings.hosts, call.services.name,
                                         live->sequence);
}

absl::Status HandleListControllers(const ClientCall& call, const v1::Empty& /*request*/,
                                   v1::Controllers& reply) {
  reply = ControllersOf(call);
  return absl::OkStatus();
}

absl::Status HandleTakeOver(const ClientCall& call, const v1::Name& request, v1::Empty& /*reply*/) {
  constexpr int64_t kLongestLag = 5;
  WEFT_RETURN_IF_ERROR(RequireAdmin(call.caller, "make a standby take over"));
  const std::string& name = request.name();
  const v1::Controllers controllers = ControllersOf(call);
  const auto successor = std::ranges::find(controllers.all(), name, &v1::ControllerStatus::name);
  if (successor == controllers.all().end()) return Invalid(Quoted(name), " is no SlurmctldHost");
  if (successor->leads()) return absl::OkStatus();
  if (!call.services.hand_over)
    return Refused(call.services.name, " was started without a standby, and must be restarted");
  if (!successor->is_up())
    return Refused(name, " is down, so ", call.services.name, " keeps the lead");
  if (!call.services.standbys.HasCaughtUp(name))
    return Refused(name, " has not caught up since it was started, so ", call.services.name,
                   " keeps the lead");
  if (successor->lag() > kLongestLag)
    return Refused(name, " is ", successor->lag(), " seconds behind, and may be at most ",
                   kLongestLag, ", so ", call.services.name, " keeps the lead");
  WEFT_RETURN_IF_ERROR(call.Audit({"Take Over", name, "From=" + call.services.name}));
  return call.services.hand_over(name);
}

// Warns of the agents that would not get the order, or would not know it.
void WarnOfUntoldAgents(const Snapshot& live, v1::Notices& reply) {
  constexpr uint32_t kFirstThatShutsDown = 2;  // Of the protocols.
  std::vector<NodeIndex> untold;
  for (NodeIndex index = 0; index < live.cluster().nodes.size(); ++index) {
    const NodeEntry& node = live.node(index);
    if (node.agent ? node.agent->protocol < kFirstThatShutsDown : node.record.ShouldRespond())
      untold.push_back(index);
  }
  if (!untold.empty())
    reply.add_lines(
        absl::StrCat("warning: the agents of ", live.cluster().HostList(untold),
                     " are not connected, or are of an earlier release, and are not stopped"));
}

absl::Status HandleShutDown(const ClientCall& call, const v1::ShutdownRequest& request,
                            v1::Notices& reply) {
  WEFT_RETURN_IF_ERROR(RequireAdmin(call.caller, "shut the daemons down"));
  if (request.dumps_core() && request.stops_agents())
    return Invalid("Invalid request: only the controller can end with a core file");
  WEFT_RETURN_IF_ERROR(call.Audit({request.dumps_core() ? "Abort" : "Shut Down", call.services.name,
                                   request.stops_agents() ? "With the agents" : ""}));
  if (request.stops_agents()) WarnOfUntoldAgents(*call.engine.snapshot(), reply);
  const v1::Controllers controllers = ControllersOf(call);
  for (const v1::ControllerStatus& each : controllers.all()) {
    if (!each.is_up() && !request.dumps_core())
      reply.add_lines(absl::StrCat("warning: the controller ", each.name(),
                                   " does not report, and is not stopped"));
  }
  call.services.shutdown = request.dumps_core()     ? Shutdown::kAbort
                           : request.stops_agents() ? Shutdown::kControllersAndAgents
                                                    : Shutdown::kControllers;
  ShutDownAsTold();
  return absl::OkStatus();
}

}  // namespace

void ClientService::AddDiagnosticMethods() {
  Add(methods::kGetStatistics, Needs::kAnyone, HandleGetStatistics);
  Add(methods::kResetStatistics, Needs::kUser, HandleResetStatistics);
  Add(methods::kSetLogLevel, Needs::kUser, HandleSetLogLevel);
  Add(methods::kListControllers, Needs::kAnyone, HandleListControllers);
  Add(methods::kTakeOver, Needs::kUser, HandleTakeOver);
  Add(methods::kShutDown, Needs::kUser, HandleShutDown);
}

}  // namespace weft
