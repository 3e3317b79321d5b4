#include "daemon/controller/controller.h"

#include <spdlog/spdlog.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "daemon/controller/purger.h"
#include "daemon/controller/restart.h"
#include "daemon/controller/services/agent_service.h"
#include "daemon/controller/services/client_service.h"
#include "daemon/controller/standby.h"
#include "os/file.h"
#include "os/periodic.h"
#include "os/process.h"
#include "rpc/channel.h"

namespace weft {
namespace {

// The controller sends this to itself once it has named a successor.
constexpr int kHandOverSignal = SIGUSR2;

void TellTriggersOfControllers(ServiceContext& services) {
  if (std::ranges::none_of(services.engine.snapshot()->triggers->all, IsOfControllers,
                           &Trigger::event))
    return;
  std::vector<ControllerSighting> all = services.SightControllers();
  if (services.standbys.HasWaitedForReports() ||
      std::ranges::all_of(all, &ControllerSighting::is_up))
    services.engine.Post([all = std::move(all)](Core& core) { core.NoteControllers(all); });
}

// A service starts with a soft limit of zero on core files.
[[noreturn]] void AbortWithCoreFile() {
  rlimit limit{};
  getrlimit(RLIMIT_CORE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_CORE, &limit);
  std::abort();
}

// Tells the other daemons, before this one stops listening.
void PassOnShutdown(ServiceContext& services) {
  constexpr Duration kPatience(10);
  const Shutdown asked = services.shutdown;
  if (asked == Shutdown::kNone) return;
  // Leaves the reply a second to reach the administrator, since one of those daemons may relay it.
  std::this_thread::sleep_for(Duration(1));
  if (asked == Shutdown::kAbort) AbortWithCoreFile();
  const bool stops_agents = asked == Shutdown::kControllersAndAgents;
  services.standbys.OrderShutdown();
  if (stops_agents)
    services.outboxes.DeliverToAll(
        {.kind = OrderKind::kShutDown, .epoch = services.engine.epoch()});
  const auto agents_left = [&] { return stops_agents ? services.outboxes.Count().first : 0; };
  WaitUntil(kPatience,
            [&] { return agents_left() == 0 && services.standbys.HaveHeardOfShutdown(); });
  if (const size_t left = agents_left(); left > 0)
    spdlog::warn("agents that have not shut down: {}", left);
}

class Controller {
 public:
  Controller(const ControllerOptions& options, const sigset_t& stop_signals)
      : options_(options),
        config_path_(AbsolutePath(options.config)),
        folder_(AbsolutePath(options.state)),
        configurator_(config_path_, !options.no_hooks),
        stop_signals_(stop_signals),
        signals_(stop_signals) {}

  absl::Status Run(const std::function<void()>& on_listening) {
    for (const int signal : {SIGHUP, kRestoreSignal, kHandOverSignal}) sigaddset(&signals_, signal);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
    WEFT_RETURN_IF_ERROR(MakeParents(AbsolutePath(options_.state)));
    umask(S_IRWXG | S_IRWXO);  // The state holds every user's scripts and environments.
    WEFT_RETURN_IF_ERROR(MakeDirectory(options_.state, S_IRWXU));
    WEFT_ASSIGN_OR_RETURN(const Fd lock, LockFile(folder_.LockPath()));
    if (Exists(folder_.AuthorityPath()))
      WEFT_RETURN_IF_ERROR(Assign(Authority::Load(folder_.AuthorityPath()), authority_));
    // The socket is opened early, so that clients wait in its backlog while the state loads.
    WEFT_RETURN_IF_ERROR(OpenSocket());
    on_listening();
    WEFT_RETURN_IF_ERROR(WithContext("cannot take in the backup", folder_.TakeRestore(Now())));
    WEFT_ASSIGN_OR_RETURN(std::unique_ptr<Journal> journal, folder_.Open());
    if (authority_)
      WEFT_RETURN_IF_ERROR(Assign(configurator_.StartupSettings(*journal), settings_));
    if (settings_.hosts.HasStandby()) WEFT_RETURN_IF_ERROR(AwaitLead(journal));
    if (!journal) return absl::OkStatus();
    // With a standby, the new epoch is at least the current Unix time. That keeps it apart from any
    // epoch that either database counted up to without a standby.
    WEFT_RETURN_IF_ERROR(
        folder_.BeginEpoch(*journal, log_ ? static_cast<uint64_t>(UnixSeconds(Now())) : 0));
    WEFT_RETURN_IF_ERROR(Lead(std::move(journal)));
    if (hands_over_) Restart("it has given up the lead, as asked");
    return absl::OkStatus();
  }

 private:
  bool IsStop(int signal) const { return sigismember(&stop_signals_, signal) == 1; }

  absl::StatusOr<Fd> Listen() const {
    return ListenOn(SocketBeside(config_path_), options_.only_own_user ? 0600 : 0666);
  }
  absl::Status OpenSocket() { return Assign(Listen(), socket_); }

  absl::Status HandOver(const std::string& successor) {
    WEFT_RETURN_IF_ERROR(log_->NameSuccessor(successor));
    return kill(getpid(), kHandOverSignal) == 0 ? absl::OkStatus() : SystemError("kill");
  }

  // The name that this controller goes by. With a standby it must be one of the SlurmctldHosts.
  std::string OwnName(const HostSettings& hosts) const {
    if (!options_.name.empty()) return options_.name;
    if (!log_ && !hosts.controllers.empty()) return hosts.controllers.front().name;
    const std::string full = HostName();
    return !log_ || std::ranges::count(hosts.controllers, full, &ControllerHost::name) > 0
               ? full
               : ShortHostName();
  }

  // Stands by until this controller leads. Leaves `journal` null if a stop signal comes first.
  absl::Status AwaitLead(std::unique_ptr<Journal>& journal) {
    socket_.Close();
    WEFT_ASSIGN_OR_RETURN(std::unique_ptr<Etcd> etcd, Etcd::Connect(settings_.hosts));
    log_.emplace(std::move(etcd), settings_.cluster_name, authority_->KeyFor("log"));
    WEFT_ASSIGN_OR_RETURN(journal, StandBy({OwnName(settings_.hosts), settings_.hosts, folder_,
                                            *authority_, *log_, [this] { return Listen(); }},
                                           std::move(journal), [this] {
                                             const timespec pause{.tv_nsec = 200'000'000};
                                             const int signal =
                                                 sigtimedwait(&signals_, nullptr, &pause);
                                             if (signal == kRestoreSignal)
                                               Restart("a backup is to be taken in");
                                             return IsStop(signal);
                                           }));
    return OpenSocket();
  }

  absl::Status Lead(std::unique_ptr<Journal> journal) {
    Outboxes outboxes;
    Mailer mailer(!options_.no_hooks);
    // With a standby no clock offset is kept, because the other controller may already have shifted
    // the stored times for a clock step.
    WEFT_ASSIGN_OR_RETURN(const auto engine,
                          configurator_.StartEngine({std::move(journal), outboxes, mailer,
                                                     log_ ? "" : folder_.PathOf("clock"),
                                                     config_path_, !options_.no_hooks}));
    ServiceContext services{OwnName(engine->snapshot()->cluster().settings.hosts),
                            *engine,
                            outboxes,
                            configurator_,
                            authority_ ? &*authority_ : nullptr,
                            Archive(folder_.DatabasePath())};

    if (log_) services.hand_over = [this](const std::string& name) { return HandOver(name); };
    Purger purger(services, folder_);
    services.purge_now = [&purger](const Settings& settings) { return purger.SweepNow(settings); };
    const Periodic controller_watch(kTriggerInterval,
                                    [&services] { TellTriggersOfControllers(services); });

    constexpr int kQueueThreads = 3;
    Listener local(kQueueThreads);
    Listener remote(kQueueThreads);
    ClientService local_clients(local, services);
    ClientService remote_clients(remote, services);
    AgentService local_agents(local, services);
    AgentService remote_agents(remote, services);
    const absl::Cleanup stop = [&] {
      services.stopping = true;
      remote.Stop();
      local.Stop();
    };
    if (authority_) {
      WEFT_RETURN_IF_ERROR(remote.StartRemote(settings_.hosts.controller_port,
                                              ServerCredentialsOf(authority_->credentials()),
                                              {&remote_clients, &remote_agents}));
      remote_clients.AwaitCalls();
      remote_agents.AwaitAgents();
    }
    local.Start(std::move(socket_), {&local_clients, &local_agents},
                [](const std::string& text) { spdlog::warn("{}", text); });
    local_clients.AwaitCalls();
    local_agents.AwaitAgents();
    spdlog::info("listening on {}{}", SocketBeside(config_path_),
                 authority_ ? absl::StrCat(" and port ", settings_.hosts.controller_port) : "");

    for (int signal = 0; sigwait(&signals_, &signal) == 0 && !IsStop(signal);) {
      if (signal == kRestoreSignal) Restart("a backup is to be taken in");
      if (signal == kHandOverSignal) {
        hands_over_ = log_.has_value();
        if (hands_over_) break;
        continue;
      }
      services.users.Expire();
      const auto applied =
          configurator_.Apply(*engine, {.owner = {.user = "SIGHUP"}, .is_admin = true});
      if (!applied.ok()) spdlog::error("{}", std::string(applied.status().message()));
    }
    PassOnShutdown(services);
    return absl::OkStatus();
  }

  const ControllerOptions& options_;
  std::string config_path_;
  StateFolder folder_;
  Configurator configurator_;
  sigset_t stop_signals_;
  sigset_t signals_;  // The stop signals, SIGHUP, kRestoreSignal and kHandOverSignal.
  bool hands_over_ = false;
  Fd socket_;
  std::optional<Authority> authority_;
  Settings settings_;             // Loaded only if there is an authority.
  std::optional<SharedLog> log_;  // Set only if there is a standby.
};

}  // namespace

absl::Status RunController(const ControllerOptions& options, const sigset_t& stop_signals,
                           const std::function<void()>& on_listening) {
  return Controller(options, stop_signals).Run(on_listening);
}

}  // namespace weft
