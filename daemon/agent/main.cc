// weftd: runs the jobs of one node, or stands in for all the nodes of a cluster.
#include "daemon/agent/agent.h"
#include "daemon/agent/step_service.h"
#include "daemon/startup.h"
#include "rpc/channel.h"

namespace weft {
namespace {

struct Options {
  Host host{.config_path = ConfigPath()};
  std::string spool = "/var/spool/weft";
  std::string node = HostName().substr(0, HostName().find('.'));
  bool stand_in = false;
  bool shut_down = false;
};

absl::Status Serve(Options options) {
  const sigset_t signals = PrepareProcess();
  options.host.config_path = AbsolutePath(options.host.config_path);
  if (!options.stand_in && !options.shut_down) {
    WEFT_ASSIGN_OR_RETURN(options.host.machine, DetectMachine());
  }
  WEFT_ASSIGN_OR_RETURN(auto spool, Spool::Open(AbsolutePath(options.spool), options.host));
  if (options.shut_down) return spool->ShutDown();
  for (const std::string& gap : spool->Unenforced()) spdlog::warn("cannot enforce {}", gap);
  const std::string node = options.stand_in ? "" : options.node;
  Agent agent(*spool, node, SocketBeside(options.host.config_path));
  const std::string socket_path = AgentSocketBeside(options.host.config_path, node);
  WEFT_ASSIGN_OR_RETURN(Fd socket, ListenOn(socket_path, geteuid() == 0 ? 0666 : 0600));
  Listener listener;
  StepService steps(listener, *spool);
  listener.Start(std::move(socket), {&steps});
  agent.Run(signals);
  steps.Close();
  listener.Stop();
  return absl::OkStatus();
}

int Main(int argc, char** argv) {
  Options options;
  CLI::App app("Weft's node agent. Ending it leaves its jobs running.", "weftd");
  app.option_defaults()->always_capture_default();
  app.add_option("--config", options.host.config_path,
                 "slurm.conf, beside which the controller listens");
  app.add_option("--spool", options.spool, "Where running jobs are recorded");
  CLI::Option* node = app.add_option("--node", options.node, "This machine's NodeName");
  app.add_flag("--stand-in", options.stand_in,
               "Run the jobs of every node here, without pinning cores")
      ->excludes(node);
  app.add_option("--client-dir", options.host.client_dir,
                 "Keep this directory on the PATH of jobs that start a login shell");
  app.add_flag("--shut-down", options.shut_down,
               "Stop the spool's jobs, remove its cgroups, and exit");
  AddLogOption(app);
  CLI11_PARSE(app, argc, argv);
  return ExitCode(Serve(std::move(options)));
}

}  // namespace
}  // namespace weft

// NOLINTNEXTLINE(bugprone-exception-escape): only a wrongly declared option would throw.
int main(int argc, char** argv) { return weft::Main(argc, argv); }
