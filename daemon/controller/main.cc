// weftctld: owns the cluster's state, and decides what runs where.
#include <sys/stat.h>

#include "daemon/controller/agent_service.h"
#include "daemon/controller/client_service.h"
#include "daemon/startup.h"
#include "rpc/channel.h"

namespace weft {
namespace {

struct Options {
  std::string config = ConfigPath();
  std::string state = "/var/lib/weft";
  bool only_own_user = false;
  bool no_hooks = false;
};

absl::Status Serve(const Options& options) {
  sigset_t signals = PrepareProcess();
  sigaddset(&signals, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  const std::string config_path = AbsolutePath(options.config);
  WEFT_RETURN_IF_ERROR(MakeParents(AbsolutePath(options.state)));
  umask(S_IRWXG | S_IRWXO);  // The state holds every user's scripts and environments.
  WEFT_RETURN_IF_ERROR(MakeDirectory(options.state, S_IRWXU));
  WEFT_ASSIGN_OR_RETURN(const Fd lock, LockFile(options.state + "/lock"));
  // Early, so that clients wait in its queue while the state loads.
  WEFT_ASSIGN_OR_RETURN(Fd socket,
                        ListenOn(SocketBeside(config_path), options.only_own_user ? 0600 : 0666));
  const std::string database = options.state + "/weft.db";
  WEFT_ASSIGN_OR_RETURN(auto journal, OpenJournal(database));
  Outboxes outboxes;
  Mailer mailer(!options.no_hooks);
  Configurator configurator(config_path, !options.no_hooks);
  WEFT_ASSIGN_OR_RETURN(const auto engine,
                        configurator.StartEngine(std::move(journal), outboxes, mailer));
  Archive archive(database);
  Attendance attendance(*engine);
  Listener listener;
  ClientService clients(listener, *engine, archive, attendance, configurator);
  AgentService agents(listener, *engine, outboxes, archive);
  listener.Start(std::move(socket), {&clients, &agents});
  spdlog::info("listening on {}", SocketBeside(config_path));
  for (int signal = 0; sigwait(&signals, &signal) == 0 && signal == SIGHUP;) {
    const auto applied =
        configurator.Apply(*engine, {.owner = {.user = "SIGHUP"}, .is_admin = true});
    if (!applied.ok()) spdlog::error("{}", std::string(applied.status().message()));
  }
  attendance.Close();
  listener.Stop();
  return absl::OkStatus();
}

int Main(int argc, char** argv) {
  Options options;
  CLI::App app("Weft's controller. Ending it leaves jobs running, and loses none.", "weftctld");
  app.option_defaults()->always_capture_default();
  app.add_option("--config", options.config, "slurm.conf, beside which it listens on weft.sock");
  app.add_option("--state", options.state, "The directory for the database");
  app.add_flag("--only-own-user", options.only_own_user, "Let no other user connect");
  app.add_flag("--no-hooks", options.no_hooks,
               "Run none of the programs that the configuration names");
  AddLogOption(app);
  CLI11_PARSE(app, argc, argv);
  return ExitCode(Serve(options));
}

}  // namespace
}  // namespace weft

// NOLINTNEXTLINE(bugprone-exception-escape): only a wrongly declared option would throw.
int main(int argc, char** argv) { return weft::Main(argc, argv); }
