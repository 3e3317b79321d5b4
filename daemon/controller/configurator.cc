#include "daemon/controller/configurator.h"

#include <spdlog/spdlog.h>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "config/build_tree.h"
#include "os/config_files.h"
#include "policy/access.h"
#include "query/config_change.h"

namespace weft {
namespace {

absl::Status CheckLoads(const LoadedConfig& config) {
  if (config.ok()) return absl::OkStatus();
  return Invalid("The configuration is unchanged, since the file has errors:\n",
                 absl::StripTrailingAsciiWhitespace(config.diagnostics.ToString(Severity::kError)));
}

std::vector<std::string> WithWarnings(const LoadedConfig& config,
                                      const std::vector<std::string>& notices) {
  std::vector<std::string> lines =
      absl::StrSplit(config.diagnostics.ToString(Severity::kWarning), '\n', absl::SkipEmpty());
  lines.insert(lines.end(), notices.begin(), notices.end());
  return lines;
}

bool SameTexts(const ConfigText& a, const ConfigText& b) {
  return std::ranges::equal(a.reads, b.reads, [](const SourceRead& one, const SourceRead& other) {
    return std::ranges::equal(one.files, other.files, {}, &SourceFile::text, &SourceFile::text);
  });
}

bool MovesDaemons(const HostSettings& before, const HostSettings& after) {
  const auto places = [](const HostSettings& hosts) {
    return std::tuple(hosts.controller_port, hosts.agent_port, hosts.HasStandby(),
                      hosts.etcd_servers, hosts.etcd_credentials);
  };
  return places(before) != places(after);
}

absl::Status CheckUsable(const LoadedConfig& config, const ChangeSet& stored) {
  if (!config.ok())
    return Invalid(
        "the configuration has errors:\n",
        absl::StripTrailingAsciiWhitespace(config.diagnostics.ToString(Severity::kError)));
  return BuildTree(config.cluster.accounts, stored.accounts ? *stored.accounts : Accounts())
      .status();
}

}  // namespace

Cluster Configurator::Localise(Cluster cluster) const {
  cluster.settings.zone = absl::LocalTimeZone();
  HookSettings& hooks = cluster.settings.hooks;
  for (Hook* hook : {&hooks.prolog, &hooks.epilog, &hooks.task_prolog, &hooks.health_check}) {
    if (hooks_ || hook->programs.empty()) continue;
    spdlog::info("{} is not run, as hooks are off", absl::StrJoin(hook->programs, ", "));
    hook->programs.clear();
  }
  if (!hooks_) cluster.settings.hosts.fence_program.clear();
  return cluster;
}

absl::StatusOr<Settings> Configurator::StartupSettings(Journal& journal) const {
  LoadedConfig config = LoadConfigFile(path_);
  if (config.ok()) return std::move(config.cluster.settings);
  WEFT_ASSIGN_OR_RETURN(const ChangeSet stored, journal.Load());
  if (!stored.config) return CheckUsable(config, stored);
  return LoadConfig(*stored.config).cluster.settings;
}

absl::StatusOr<std::unique_ptr<Engine>> Configurator::StartEngine(EngineContext services) {
  WEFT_ASSIGN_OR_RETURN(ChangeSet stored, WithContext("the state is damaged, and is left as it is",
                                                      services.journal->Load()));
  LoadedConfig config = LoadConfigFile(path_);
  bool by_last = false;
  // The other controller's files may be later than these.
  bool files_count = !config.cluster.settings.hosts.HasStandby() || !stored.config ||
                     SameTexts(*stored.config, *config.cluster.text);
  if (stored.config && *stored.config != *config.cluster.text) {
    LoadedConfig last = LoadConfig(*stored.config);
    files_count |= !last.cluster.settings.hosts.HasStandby();
    by_last = CheckUsable(last, stored).ok();
    if (by_last) config = std::move(last);
  }
  WEFT_RETURN_IF_ERROR(CheckUsable(config, stored));
  for (const std::string& warning : by_last ? std::vector<std::string>() : WithWarnings(config, {}))
    spdlog::warn("{}", warning);
  WEFT_ASSIGN_OR_RETURN(auto engine, Engine::Start(Localise(std::move(config.cluster)),
                                                   std::move(stored), std::move(services)));
  if (!by_last) return engine;
  if (const absl::Status status =
          files_count
              ? Apply(*engine, {.owner = {.user = "the restart"}, .is_admin = true}, Edits::kKeep)
                    .status()
              : Refused(
                    path_,
                    " differs from it, and may be the older; `scontrol reconfigure` applies it");
      !status.ok()) {
    complaint_ =
        absl::StrCat("The controller runs on the last good configuration. ", status.message());
    spdlog::error("{}", complaint_);
  }
  return engine;
}

absl::StatusOr<std::vector<std::string>> Configurator::Apply(Engine& engine, const Caller& caller,
                                                             Edits edits) {
  WEFT_RETURN_IF_ERROR(RequireAdmin(caller, "reconfigure the cluster"));
  const std::scoped_lock turn(applying_);
  LoadedConfig config = LoadConfigFile(path_);
  WEFT_RETURN_IF_ERROR(CheckLoads(config));
  Cluster cluster = Localise(std::move(config.cluster));
  const bool moves =
      MovesDaemons(engine.snapshot()->cluster().settings.hosts, cluster.settings.hosts);
  Snapshot before;
  Snapshot after;
  WEFT_RETURN_IF_ERROR(engine.Call(caller, [&](Core& core) {
    before = core.TakeSnapshot();
    absl::Status status = core.Reconfigure(caller, std::move(cluster), edits);
    after = core.TakeSnapshot();
    return status;
  }));
  WEFT_ASSIGN_OR_RETURN(const auto notices,
                        DescribeChange(before, after.cluster(), *after.partition_edits));
  spdlog::info("{} has applied {}", caller.owner.user, path_);
  std::vector<std::string> lines = WithWarnings(config, notices);
  if (moves) lines.emplace_back("warning: the daemons take up ports and etcd only when they start");
  for (const std::string& line : lines) spdlog::info("{}", Printable(line));
  const std::scoped_lock lock(complaint_mutex_);
  complaint_.clear();
  return lines;
}

absl::StatusOr<std::vector<std::string>> Configurator::Preview(const Snapshot& live,
                                                               const Caller& caller,
                                                               const ConfigText& text) {
  WEFT_RETURN_IF_ERROR(RequireAdmin(caller, "try a configuration against the cluster"));
  LoadedConfig config = LoadConfig(text);
  WEFT_RETURN_IF_ERROR(CheckLoads(config));
  return WithContext("It would be refused", DescribeChange(live, config.cluster, {}));
}

std::string Configurator::Complaint() {
  const std::scoped_lock lock(complaint_mutex_);
  return complaint_;
}

}  // namespace weft
