// weft-admin: the subcommands of `weft` that are too heavy to link into every sbatch.
#include <CLI/CLI.hpp>

#include "cli/admin/check.h"
#include "cli/admin/local_cluster.h"
#include "cli/admin/membership.h"
#include "cli/admin/restore.h"
#include "cli/common/console.h"
#include "os/process.h"
#include "rpc/channel.h"
#include "store/state_folder.h"

namespace weft {
namespace {

int Main(int argc, char** argv) {
  std::string config;
  std::string directory = DefaultClusterDirectory();
  bool as_json = false;
  bool hooks = false;
  bool diff = false;

  CLI::App app("", "weft");
  app.require_subcommand(1);
  CLI::App* up = app.add_subcommand(
      "up", "Runs a whole cluster on this machine, or restarts whatever of it is dead.");
  up->add_option(
      "--config", config,
      "A slurm.conf, for all of whose nodes one agent stands in (default: this machine)");
  up->add_flag("--hooks", hooks,
               "Run the programs that the configuration names, such as Prolog and MailProg");
  CLI::App* down = app.add_subcommand(
      "down",
      "Ends a cluster's jobs and daemons. Its state is kept, and its running jobs are requeued.");
  for (CLI::App* command : {up, down})
    command->add_option("--dir", directory, "Where the cluster keeps everything")
        ->capture_default_str();
  CLI::App* check = app.add_subcommand(
      "check", "Checks a slurm.conf and the files beside it, without starting anything.");
  check->add_option("FILE", config)->required();
  CLI::Option* json =
      check->add_flag("--json", as_json, "Print the counts and diagnostics as JSON");
  check
      ->add_flag("--diff", diff,
                 "Ask the running cluster what the files would change, and for which jobs")
      ->excludes(json);
  std::string system_config(kSystemConfig);
  std::string state = GetVariable("WEFT_DIR") ? directory + "/state" : std::string(kSystemState);
  std::string host_folder(kSystemHostFolder);
  std::string name = ShortHostName();
  std::string operand;
  CLI::App* init = app.add_subcommand(
      "init", "Makes the authority by which the hosts of a cluster know each other.");
  init->add_option("--config", system_config, "The controller's slurm.conf")->capture_default_str();
  CLI::App* join = app.add_subcommand(
      "join",
      "Gets this host a certificate and the configuration, with a token from `weft token`.");
  join->add_option("TOKEN", operand, "Or - to read it from standard input")->required();
  join->add_option("--name", name, "This host's name in slurm.conf")->capture_default_str();
  join->add_option("--host", host_folder, "Where to keep them")->capture_default_str();
  CLI::App* restore = app.add_subcommand("restore",
                                         "Replaces the controller's state with a copy from `weft "
                                         "backup`. Run it on the controller's host.");
  restore->add_option("FILE", operand)->required();
  for (CLI::App* command : {init, restore})
    command->add_option("--state", state, "The controller's folder")->capture_default_str();

  CLI11_PARSE(app, argc, argv);
  if (init->parsed()) return ExitStatus(InitAuthority(system_config, state));
  if (join->parsed()) return ExitStatus(JoinCluster(operand, name, host_folder));
  if (restore->parsed()) return ExitStatus(RestoreState(operand, state));

  if (check->parsed()) return diff ? PreviewConfig(config) : CheckConfig(config, as_json);
  return ExitStatus(up->parsed() ? BringUp(directory, config, hooks) : TakeDown(directory));
}

}  // namespace
}  // namespace weft

// NOLINTNEXTLINE(bugprone-exception-escape): only a wrongly declared option would throw.
int main(int argc, char** argv) {
  const int status = weft::Main(argc, argv);
  std::cout.flush();
  weft::Exit(status);
}
