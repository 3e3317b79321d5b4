#include "daemon/agent/shepherd_spec.h"

#include <spdlog/spdlog.h>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "codec/job.h"
#include "node/job_environment.h"
#include "os/users.h"

namespace weft {
namespace {

// Runs after the login files, and restores the variables that the submitter chose over theirs.
// Their values are kept off the command line, where other users could read them.
constexpr Text kAfterLogin =
    R"(for n in ${!WEFT_KEEP_@}; do export "${n#WEFT_KEEP_}=${!n}"; unset "$n"; done; exec "$@")";

bool StartsLoginShell(Text script) {
  const Text first_line = script.substr(0, script.find('\n'));
  const size_t options = first_line.find(" -");
  return options != Text::npos && absl::StrContains(first_line, "bash") &&
         absl::StrContains(first_line.substr(options), 'l');
}

Variables BaseVariables(const Job& job, const Environment& environment) {
  Variables variables = InheritVariables(environment.variables);
  if (!environment.from_login) return variables;
  for (const auto& [name, value] : Variables(variables)) variables["WEFT_KEEP_" + name] = value;
  const UserEntry user = FindUser(job.spec->owner.uid);
  variables.insert({{"HOME", user.home},
                    {"SHELL", user.shell},
                    {"USER", user.name},
                    {"LOGNAME", user.name},
                    {"PATH", "/usr/local/bin:/usr/bin:/bin"}});
  return variables;
}

Variables MakeVariables(const Host& host, const Order& order) {
  const Job& job = order.launch->job;
  const Payload& payload = *order.payload;
  Variables variables = BaseVariables(job, payload.environment);
  Variables own = {{"SLURM_CONF", host.config_path}};
  SetJobVariables(job, order.launch->cluster, own);
  SetBatchVariables(job, own);
  for (auto& [name, value] : own) {
    variables.erase("WEFT_KEEP_" + name);
    variables[name] = std::move(value);
  }
  variables.try_emplace("TMPDIR", "/tmp");
  if (!host.client_dir.empty() &&
      (payload.environment.from_login || StartsLoginShell(payload.script))) {
    if (const std::string theirs = std::exchange(variables["BASH_ENV"], host.bash_env);
        theirs != host.bash_env) {
      variables["WEFT_BASH_ENV"] = theirs;
    }
  }
  return variables;
}

}  // namespace

std::string BashEnvText(const std::string& client_dir) {
  const std::string directory = ShellQuoted(client_dir);
  return absl::StrCat("case :$PATH: in *:", directory, ":*) ;; *) PATH=", directory,
                      ":$PATH ;; esac\n",
                      "if [ -r \"${WEFT_BASH_ENV-}\" ]; then . \"$WEFT_BASH_ENV\"; fi\n");
}

v1::ShepherdSpec MakeShepherdSpec(const Host& host, const Order& order,
                                  const std::string& script_path) {
  const Job& job = order.launch->job;
  const Environment& environment = order.payload->environment;
  const NodeAllocation& held = job.run->allocation->nodes.front();
  const Owner& owner = job.spec->owner;
  v1::ShepherdSpec spec;
  spec.set_job(job.id.value());
  spec.set_node(held.node);
  spec.mutable_identity()->set_uid(owner.uid.value());
  spec.mutable_identity()->set_gid(owner.gid.value());
  for (const Gid group : GroupsOf(owner.user, owner.gid))
    spec.mutable_identity()->add_groups(group.value());

  if (environment.from_login) {
    for (const Text word :
         std::initializer_list<Text>{"/bin/bash", "-l", "-c", kAfterLogin, "bash"})
      spec.add_command(std::string(word));
  }
  spec.add_command(script_path);
  for (const std::string& argument : job.spec->arguments) spec.add_command(argument);
  *spec.mutable_environment() =
      Encode(Environment{.variables = JoinVariables(MakeVariables(host, order)),
                         .umask = environment.umask,
                         .limits = PropagatedLimits(*order.launch, environment)});
  spec.set_work_dir(job.spec->work_dir);
  spec.set_input(StreamPath(job, Stream::kInput));
  spec.set_output(StreamPath(job, Stream::kOutput));
  spec.set_error(StreamPath(job, Stream::kError));
  spec.set_append_output(job.spec->append_output.value_or(order.launch->append_output));

  *spec.mutable_cgroups() = host.cgroups;
  spec.set_cgroup_name(RunName(order.run));
  spec.set_memory_bytes(held.memory.bytes());
  spec.set_kill_wait(order.kill_wait.count());
  if (host.machine) {
    for (const uint32_t thread : host.machine->ThreadsOf(held.cpus, order.launch->node_cpus))
      spec.add_cpus(thread);
    if (spec.cpus().empty()) {
      spdlog::warn(
          "job {} is not pinned: {} is configured with {} CPUs, and has {} cores and {} threads",
          job.id.value(), held.node, order.launch->node_cpus, host.machine->cores,
          host.machine->threads.size());
    }
  }
  if (spec.cpus().empty()) spec.mutable_cgroups()->clear_cpuset();
  return spec;
}

std::string RunName(RunId run) { return absl::StrCat(run.job.value(), ".", run.attempt); }

std::optional<RunId> ParseRunName(Text name) {
  const std::pair<Text, Text> parts = absl::StrSplit(name, absl::MaxSplits('.', 1));
  uint32_t job = 0;
  uint32_t attempt = 0;
  if (!absl::SimpleAtoi(parts.first, &job) || !absl::SimpleAtoi(parts.second, &attempt))
    return std::nullopt;
  return RunId{JobId(job), attempt};
}

}  // namespace weft
