// weftctld: owns the cluster's state, and decides what runs where.
#include <sys/stat.h>

#include "absl/cleanup/cleanup.h"
#include "daemon/controller/agent_service.h"
#include "daemon/controller/client_service.h"
#include "daemon/controller/restart.h"
#include "daemon/controller/standby.h"
#include "daemon/startup.h"
#include "rpc/channel.h"

namespace weft {
namespace {

struct Options {
  std::string config = GetVariable("SLURM_CONF").value_or(std::string(kSystemConfig));
  std::string state = std::string(kSystemState);
  std::string name;
  bool only_own_user = false;
  bool no_hooks = false;
};

class Controller {
 public:
  explicit Controller(const Options& options)
      : options_(options),
        config_path_(AbsolutePath(options.config)),
        folder_(AbsolutePath(options.state)),
        configurator_(config_path_, !options.no_hooks) {}

  absl::Status Run() {
    signals_ = PrepareProcess();
    for (const int signal : {SIGHUP, kRestoreSignal}) sigaddset(&signals_, signal);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
    WEFT_RETURN_IF_ERROR(MakeParents(AbsolutePath(options_.state)));
    umask(S_IRWXG | S_IRWXO);  // The state holds every user's scripts and environments.
    WEFT_RETURN_IF_ERROR(MakeDirectory(options_.state, S_IRWXU));
    WEFT_ASSIGN_OR_RETURN(const Fd lock, LockFile(folder_.LockPath()));
    if (Exists(folder_.AuthorityPath()))
      WEFT_RETURN_IF_ERROR(Assign(Authority::Load(folder_.AuthorityPath()), authority_));
    // Early, so that clients wait in its queue while the state loads.
    WEFT_RETURN_IF_ERROR(OpenSocket());
    NotifyReady();
    WEFT_RETURN_IF_ERROR(WithContext("cannot take in the backup", folder_.TakeRestore(Now())));
    WEFT_ASSIGN_OR_RETURN(std::unique_ptr<Journal> journal, folder_.Open());
    if (authority_)
      WEFT_RETURN_IF_ERROR(Assign(configurator_.StartupSettings(*journal), settings_));
    if (settings_.hosts.HasStandby()) WEFT_RETURN_IF_ERROR(AwaitLead(journal));
    if (!journal) return absl::OkStatus();
    // With a standby, an epoch must not be one that a database has reached by itself.
    WEFT_RETURN_IF_ERROR(
        folder_.BeginEpoch(*journal, log_ ? static_cast<uint64_t>(UnixSeconds(Now())) : 0));
    return Lead(std::move(journal));
  }

 private:
  absl::Status OpenSocket() {
    return Assign(ListenOn(SocketBeside(config_path_), options_.only_own_user ? 0600 : 0666),
                  socket_);
  }

  std::string Name(const HostSettings& hosts) const {
    if (!options_.name.empty()) return options_.name;
    if (!log_ && !hosts.controllers.empty()) return hosts.controllers.front().name;
    const std::string full = HostName();
    return !log_ || std::ranges::count(hosts.controllers, full, &ControllerHost::name) > 0
               ? full
               : ShortHostName();
  }

  // Leaves the journal null if the controller is told to end first.
  absl::Status AwaitLead(std::unique_ptr<Journal>& journal) {
    socket_.Close();
    WEFT_ASSIGN_OR_RETURN(std::unique_ptr<Etcd> etcd, Etcd::Connect(settings_.hosts));
    log_.emplace(std::move(etcd), settings_.cluster_name, authority_->KeyFor("log"));
    WEFT_ASSIGN_OR_RETURN(
        journal, StandBy({Name(settings_.hosts), settings_.hosts, folder_, *authority_, *log_},
                         std::move(journal), [this] {
                           const timespec pause{.tv_nsec = 200'000'000};
                           const int signal = sigtimedwait(&signals_, nullptr, &pause);
                           if (signal == kRestoreSignal) Restart("a backup is to be taken in");
                           return signal == SIGTERM || signal == SIGINT;
                         }));
    return OpenSocket();
  }

  absl::Status Lead(std::unique_ptr<Journal> journal) {
    Outboxes outboxes;
    Mailer mailer(!options_.no_hooks);
    // Another controller may have followed the clock since this one last did.
    WEFT_ASSIGN_OR_RETURN(const auto engine,
                          configurator_.StartEngine({std::move(journal), outboxes, mailer,
                                                     log_ ? "" : folder_.PathOf("clock")}));
    ServiceContext services{Name(engine->snapshot()->cluster().settings.hosts),
                            *engine,
                            outboxes,
                            configurator_,
                            authority_ ? &*authority_ : nullptr,
                            Archive(folder_.DatabasePath())};

    Listener local;
    Listener remote;
    ClientService local_clients(local, services);
    ClientService remote_clients(remote, services);
    AgentService local_agents(local, services);
    AgentService remote_agents(remote, services);
    const absl::Cleanup stop = [&] {
      services.keepalive.Close();
      remote.Stop();
      local.Stop();
    };
    if (authority_)
      WEFT_RETURN_IF_ERROR(remote.StartRemote(settings_.hosts.controller_port,
                                              ServerCredentialsOf(authority_->credentials()),
                                              {&remote_clients, &remote_agents}));
    local.Start(std::move(socket_), {&local_clients, &local_agents}, LogWarning);
    spdlog::info("listening on {}{}", SocketBeside(config_path_),
                 authority_ ? absl::StrCat(" and port ", settings_.hosts.controller_port) : "");

    for (int signal = 0;
         sigwait(&signals_, &signal) == 0 && signal != SIGTERM && signal != SIGINT;) {
      if (signal == kRestoreSignal) Restart("a backup is to be taken in");
      services.users.Expire();
      const auto applied =
          configurator_.Apply(*engine, {.owner = {.user = "SIGHUP"}, .is_admin = true});
      if (!applied.ok()) spdlog::error("{}", std::string(applied.status().message()));
    }
    return absl::OkStatus();
  }

  const Options& options_;
  std::string config_path_;
  StateFolder folder_;
  Configurator configurator_;
  sigset_t signals_{};
  Fd socket_;
  std::optional<Authority> authority_;
  Settings settings_;  // Read only where there is an authority.
  std::optional<SharedLog> log_;
};

int Main(int argc, char** argv) {
  Options options;
  CLI::App app("Weft's controller. Ending it leaves jobs running, and loses none.", "weftctld");
  app.option_defaults()->always_capture_default();
  app.add_option("--config", options.config, "slurm.conf, beside which it listens on weft.sock");
  app.add_option("--state", options.state, "The directory for the database");
  app.add_option("--name", options.name,
                 "Which SlurmctldHost this is, if not the one of this host's name");
  app.add_flag("--only-own-user", options.only_own_user, "Let no other user connect");
  app.add_flag("--no-hooks", options.no_hooks,
               "Run none of the programs that the configuration names");
  AddLogOption(app);
  CLI11_PARSE(app, argc, argv);
  return ExitCode(Controller(options).Run());
}

}  // namespace
}  // namespace weft

// NOLINTNEXTLINE(bugprone-exception-escape): only a wrongly declared option would throw.
int main(int argc, char** argv) { return weft::Main(argc, argv); }
