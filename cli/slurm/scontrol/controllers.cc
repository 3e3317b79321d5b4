#include "cli/slurm/scontrol/controllers.h"

#include <unistd.h>

#include <algorithm>

#include "base/calendar.h"
#include "base/text.h"
#include "cli/format/json.h"
#include "cli/format/json_views.h"
#include "cli/json/cluster.h"
#include "cli/slurm/scontrol/settings.h"
#include "os/config_files.h"
#include "os/host_paths.h"
#include "os/process.h"
#include "os/users.h"
#include "weft/v1/controller.pb.h"

namespace weft {
namespace {

absl::StatusOr<v1::Controllers> AskForControllers(Client& client) {
  auto listed = client.Call(methods::kListControllers, v1::Empty(), Repeat::kSafe);
  if (!absl::IsUnimplemented(listed.status())) return listed;
  // A controller of the previous release knows only itself.
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, client.Describe());
  v1::Controllers controllers;
  v1::ControllerStatus& leader = *controllers.add_all();
  leader.set_name(cluster.controller_host);
  leader.set_leads(true);
  leader.set_is_up(true);
  return controllers;
}

// The controllers that this host's slurm.conf names, for when none answers.
v1::Controllers ConfiguredControllers() {
  HostSettings hosts = ReadSettingsFile(ConfigPath()).value_or(Settings()).hosts;
  std::erase_if(hosts.controllers, [](const ControllerHost& host) { return host.name.empty(); });
  if (hosts.controllers.empty()) hosts.controllers.push_back({HostName()});
  if (!hosts.HasStandby()) hosts.controllers.resize(1);
  v1::Controllers controllers;
  for (const ControllerHost& host : hosts.controllers) controllers.add_all()->set_name(host.name);
  return controllers;
}

std::string DescribeStandby(const v1::ControllerStatus& standby) {
  if (standby.heard_at() == 0) return "has not reported to it";
  const std::string lag = standby.lag_batches() == 0
                              ? "is up to date"
                              : absl::StrCat("lags by ", standby.lag_batches(),
                                             standby.lag_batches() == 1 ? " batch (" : " batches (",
                                             standby.lag(), " s)");
  return standby.is_up()
             ? lag
             : absl::StrCat(lag, ", and last reported at ",
                            FormatTime(FromUnixSeconds(standby.heard_at()), absl::LocalTimeZone()));
}

// The leader comes first.
void PrintPings(const v1::Controllers& controllers) {
  std::string leader;
  for (const bool leads : {true, false}) {
    for (int index = 0; index < controllers.all_size(); ++index) {
      const v1::ControllerStatus& each = controllers.all(index);
      if (each.leads() != leads) continue;
      if (leads) leader = each.name();
      PrintLine("Slurmctld(", ControllerMode(controllers, index), ") at ", Printable(each.name()),
                " is ", each.is_up() ? "UP" : "DOWN");
    }
  }
  for (const v1::ControllerStatus& each : controllers.all()) {
    if (!leader.empty() && !each.leads())
      PrintLine(
          Printable(absl::StrCat(leader, " leads; ", each.name(), " ", DescribeStandby(each))));
  }
}

void PrintPingsAsJson(const v1::Controllers& controllers) {
  Words records;
  for (int index = 0; index < controllers.all_size(); ++index) {
    const v1::ControllerStatus& each = controllers.all(index);
    Json record = {{"hostname", each.name()},    {"pinged", each.is_up() ? "UP" : "DOWN"},
                   {"responding", each.is_up()}, {"mode", ControllerMode(controllers, index)},
                   {"primary", index == 0},      {"leads", each.leads()}};
    if (each.heard_at() != 0)
      record.update({{"last_report", each.heard_at()},
                     {"lag_batches", each.lag_batches()},
                     {"lag_seconds", each.lag()}});
    records.push_back(Dump(record));
  }
  PrintJsonList("pings", records);
}

// `word` is an index into the list of SlurmctldHost, or a name.
absl::StatusOr<std::string> FindSuccessor(const v1::Controllers& controllers,
                                          const std::string& word) {
  if (controllers.all_size() < 2)
    return Refused("there is no standby: that takes a second SlurmctldHost, and EtcdServers");
  const absl::StatusOr<uint32_t> index = ParseCount(word);
  if (!index.ok()) return word;
  if (std::cmp_greater_equal(*index, controllers.all_size()))
    return Invalid("invalid backup controller index (", *index, "): the last is ",
                   controllers.all_size() - 1);
  return controllers.all(static_cast<int>(*index)).name();
}

absl::Status TakeOverAndWait(Session& session, const std::string& word) {
  constexpr Duration kPatience(60);
  WEFT_ASSIGN_OR_RETURN(const v1::Controllers controllers, AskForControllers(session.client));
  v1::Name successor;
  WEFT_ASSIGN_OR_RETURN(*successor.mutable_name(), FindSuccessor(controllers, word));
  WEFT_RETURN_IF_ERROR(session.client.Call(methods::kTakeOver, successor, Repeat::kSafe).status());
  const bool leads = WaitUntil(kPatience, [&] {
    const absl::StatusOr<v1::Controllers> now = AskForControllers(session.client);
    return now.ok() && std::ranges::any_of(now->all(), [&](const v1::ControllerStatus& each) {
             return each.leads() && each.name() == successor.name();
           });
  });
  if (!leads)
    return Refused(successor.name(), " does not lead after ", kPatience.count(),
                   " seconds; see its log, and scontrol ping");
  if (!session.quiet) PrintLine(Printable(successor.name()), " leads");
  return absl::OkStatus();
}

absl::Status RequestShutdown(Client& client, const v1::ShutdownRequest& request) {
  WEFT_ASSIGN_OR_RETURN(const v1::Notices notices,
                        WithContext("slurm_shutdown error",
                                    client.Call(methods::kShutDown, request, Repeat::kNever)));
  for (const std::string& line : notices.lines()) Say(line);
  return absl::OkStatus();
}

}  // namespace

std::string ControllerMode(const v1::Controllers& controllers, int index) {
  if (index == 0) return "primary";
  return controllers.all_size() > 2 ? absl::StrCat("backup", index) : "backup";
}

absl::Status PingControllers(Session& session, const Words& /*words*/) {
  session.client.SetPatience({});
  const absl::StatusOr<v1::Controllers> answer = AskForControllers(session.client);
  const v1::Controllers controllers = answer.ok() ? *answer : ConfiguredControllers();
  const Settings settings = ReadSettingsFile(ConfigPath()).value_or(Settings());
  if (!session.json.is_wanted) {
    PrintPings(controllers);
  } else if (session.json.IsFlat(settings.interface())) {
    PrintPingsAsJson(controllers);
  } else {
    session.json.Print(settings.cluster_name, "pings", JsonPingsOf(controllers));
  }
  return answer.status();
}

absl::Status RequestTakeOver(Session& session, const Words& words) {
  if (words.size() > 1) return Invalid("too many arguments for keyword:takeover");
  return WithContext("slurm_takeover error",
                     TakeOverAndWait(session, words.empty() ? "1" : words.front()));
}

absl::Status ShutDownDaemons(Session& session, const Words& words) {
  constexpr Duration kPatience(30);
  if (words.size() > 1) return Invalid("too many arguments for keyword:shutdown");
  if (!words.empty() && !Abbreviates(words[0], "slurmctld", 7) &&
      !Abbreviates(words[0], "controller"))
    return Invalid("invalid shutdown argument:", Printable(words[0]));
  v1::ShutdownRequest request;
  request.set_stops_agents(words.empty());
  WEFT_RETURN_IF_ERROR(RequestShutdown(session.client, request));
  session.client.SetPatience({});
  if (WaitUntil(kPatience, [&session] { return !AskForControllers(session.client).ok(); }))
    return absl::OkStatus();
  return Refused("a controller still answers after ", kPatience.count(),
                 " seconds; something may have started it again");
}

absl::Status AbortController(Session& session, const Words& words) {
  if (!words.empty()) return Invalid("too many arguments for keyword:abort");
  v1::ShutdownRequest request;
  request.set_dumps_core(true);
  return RequestShutdown(session.client, request);
}
absl::Status SetDebugLevel(Session& session, const Words& words) {
  if (words.empty()) return Invalid("too few arguments for keyword:setdebug");
  if (words.size() > 1)
    return Invalid("setdebug takes only a level, and not ", Quoted(words[1]),
                   ": an agent's level is set with weftd --log-level");
  v1::Name level;
  level.set_name(words.front());
  const absl::Status status =
      session.client.Call(methods::kSetLogLevel, level, Repeat::kSafe).status();
  return absl::IsInvalidArgument(status) ? status
                                         : WithContext("slurm_set_debug_level error", status);
}

absl::Status PrintUserToken(Session& session, const Words& words) {
  if (words == Words{"revoke"})
    return session.client.Call(methods::kRevokeUserTokens, v1::Empty(), Repeat::kSafe).status();
  WEFT_ASSIGN_OR_RETURN(std::vector<Setting> settings, ReadSettings(words));
  const std::string lifespan = Take(settings, "lifespan", 1).value_or("1800");
  const bool is_endless =
      absl::EqualsIgnoreCase(lifespan, "infinite") || absl::EqualsIgnoreCase(lifespan, "unlimited");
  WEFT_ASSIGN_OR_RETURN(
      const int64_t seconds,
      is_endless ? INT32_MAX
                 : WithContext("Invalid lifespan", ParseInteger(lifespan, 1, INT32_MAX)));
  WEFT_ASSIGN_OR_RETURN(const Uid user,
                        ParseUser(Take(settings, "username", 1).value_or(absl::StrCat(getuid()))));
  if (!settings.empty())
    return Invalid("Invalid option: ", Quoted(settings.front().key),
                   " is not username or lifespan");
  v1::UserTokenRequest request;
  request.set_user(user.value());
  request.set_lifetime(seconds);
  WEFT_ASSIGN_OR_RETURN(
      const v1::Name token,
      WithContext("Error fetching token",
                  session.client.Call(methods::kMakeUserToken, request, Repeat::kSafe)));
  PrintLine("SLURM_JWT=", token.name());
  return absl::OkStatus();
}

}  // namespace weft
