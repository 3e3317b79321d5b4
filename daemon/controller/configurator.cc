#include "daemon/controller/configurator.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "config/build_tree.h"
#include "config/differences.h"
#include "config/node_edits.h"
#include "config/suspend_exclusions.h"
#include "lua/site_scripts.h"
#include "os/config_files.h"
#include "os/file.h"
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

bool NeedsDaemonRestart(const HostSettings& before, const HostSettings& after) {
  const auto endpoints = [](const HostSettings& hosts) {
    return std::tuple(hosts.controller_port, hosts.agent_port, hosts.HasStandby(),
                      hosts.etcd_servers, hosts.etcd_credentials);
  };
  return endpoints(before) != endpoints(after);
}

// Gives `next` those of the node edits of `live` that stay. Returns notices of the others.
absl::StatusOr<std::vector<std::string>> CarryNodeEdits(const Cluster& live, Edits edits,
                                                        Cluster& next) {
  std::vector<std::string> notices;
  if (!live.node_edits) return notices;
  NodeEdits kept = edits == Edits::kKeep ? *live.node_edits : LastingNodeEdits(live, notices);
  WEFT_ASSIGN_OR_RETURN(
      next,
      WithContext(
          "The configuration is unchanged, since it does not fit a node that scontrol has made",
          WithNodeEdits(next, std::move(kept))));
  return notices;
}

absl::Status CommitEditedCluster(Engine& engine, const Caller& caller, Cluster cluster,
                                 const AuditedChange& change) {
  return engine.Call(caller, [&](Core& core) {
    absl::Status status = core.EditNodes(caller, std::move(cluster));
    if (status.ok()) core.Audit(caller, change);
    return status;
  });
}

absl::Status CheckUsable(const LoadedConfig& config, const ChangeSet& stored) {
  if (!config.ok())
    return Invalid(
        "the configuration has errors:\n",
        absl::StripTrailingAsciiWhitespace(config.diagnostics.ToString(Severity::kError)));
  return BuildTree(config.cluster.accounts, stored.accounts ? *stored.accounts : Accounts())
      .status();
}

// The commands run cli_filter.lua without asking the controller.
absl::Status TellCommandsOfHooks(const std::string& config_path, bool hooks) {
  const std::string marker = absl::StrCat(DirectoryOf(config_path), "/", kNoHooksFile);
  if (!hooks) return WriteFile(marker, "", 0644);
  return !Exists(marker) || unlink(marker.c_str()) == 0 ? absl::OkStatus() : SystemError(marker);
}

}  // namespace

Cluster Configurator::AdaptToHost(Cluster cluster) const {
  cluster.settings.zone = absl::LocalTimeZone();
  HookSettings& hooks = cluster.settings.hooks;
  for (Hook* hook :
       {&hooks.prolog, &hooks.epilog, &hooks.task_prolog, &hooks.task_epilog, &hooks.health_check,
        &hooks.controller_prolog, &hooks.controller_epilog, &hooks.reboot}) {
    if (hooks_ || hook->programs.empty()) continue;
    spdlog::info("{} is not run, as hooks are off", absl::StrJoin(hook->programs, ", "));
    hook->programs.clear();
  }
  if (!hooks_) {
    cluster.settings.hosts.fence_program.clear();
    // A trial of a site's configuration must not write into the site's archive.
    if (!std::exchange(cluster.settings.retention.archive_dir, "").empty())
      spdlog::info("archives go to the state's folder and not to ArchiveDir, as hooks are off");
    cluster.settings.node_rules.unkillable_program.clear();
    cluster.settings.power = {};
    if (std::exchange(cluster.settings.lua.job_submit, false))
      spdlog::info("job_submit.lua is not run, as hooks are off");
  }
  return cluster;
}

std::unique_ptr<LuaScript> Configurator::TryScripts(LoadedConfig& config) const {
  return hooks_ && config.ok() ? CheckSiteScripts(config, path_, SubmitRules::LoggingHost())
                               : nullptr;
}

void Configurator::UseSubmitRules(const Cluster& cluster, std::unique_ptr<LuaScript> loaded) {
  std::shared_ptr<SubmitRules> rules;
  if (const auto& file = cluster.job_submit_script; file && cluster.settings.lua.job_submit) {
    if (!loaded)
      loaded = std::make_unique<LuaScript>(*file, cluster.settings, SiteSurroundings(path_));
    rules = std::make_shared<SubmitRules>(std::move(loaded), cluster.settings, path_);
  }
  const std::scoped_lock lock(submit_rules_mutex_);
  submit_rules_.swap(rules);
}

std::shared_ptr<SubmitRules> Configurator::submit_rules() {
  const std::scoped_lock lock(submit_rules_mutex_);
  return submit_rules_;
}

absl::StatusOr<Settings> Configurator::StartupSettings(Journal& journal) const {
  LoadedConfig config = LoadConfigFile(path_);
  if (config.ok()) return std::move(config.cluster.settings);
  WEFT_ASSIGN_OR_RETURN(const ChangeSet stored, journal.Load());
  if (!stored.config) return CheckUsable(config, stored);
  return LoadConfig(*stored.config).cluster.settings;
}

absl::StatusOr<std::unique_ptr<Engine>> Configurator::StartEngine(EngineContext context) {
  WEFT_ASSIGN_OR_RETURN(ChangeSet stored, WithContext("the state is damaged, and is left as it is",
                                                      context.journal->Load()));
  LoadedConfig config = LoadConfigFile(path_);
  bool starts_on_stored = false;
  // With a standby, the stored configuration may come from newer files on the other controller.
  bool may_apply_files = !config.cluster.settings.hosts.HasStandby() || !stored.config ||
                         SameTexts(*stored.config, *config.cluster.text);
  if (stored.config && *stored.config != *config.cluster.text) {
    LoadedConfig last = LoadConfig(*stored.config);
    may_apply_files |= !last.cluster.settings.hosts.HasStandby();
    starts_on_stored = CheckUsable(last, stored).ok();
    if (starts_on_stored) config = std::move(last);
  }
  // A stored script has loaded before. If it no longer does, it refuses jobs until it does again,
  // but the controller must start.
  std::unique_ptr<LuaScript> script = stored.config ? nullptr : TryScripts(config);
  WEFT_RETURN_IF_ERROR(CheckUsable(config, stored));
  WEFT_RETURN_IF_ERROR(TellCommandsOfHooks(path_, hooks_));
  for (const std::string& warning :
       starts_on_stored ? std::vector<std::string>() : WithWarnings(config, {}))
    spdlog::warn("{}", warning);
  WEFT_ASSIGN_OR_RETURN(auto engine, Engine::Start(AdaptToHost(std::move(config.cluster)),
                                                   std::move(stored), std::move(context)));
  UseSubmitRules(engine->snapshot()->cluster(), std::move(script));
  if (!starts_on_stored) return engine;
  if (const absl::Status status =
          may_apply_files
              ? Apply(*engine, {.owner = {.user = "the restart"}, .is_admin = true}, Edits::kKeep)
                    .status()
              : Refused(
                    path_,
                    " differs from it, and may be the older; `scontrol reconfigure` applies it");
      !status.ok()) {
    startup_error_ =
        absl::StrCat("The controller runs on the last good configuration. ", status.message());
    spdlog::error("{}", startup_error_);
  }
  return engine;
}

absl::StatusOr<std::vector<std::string>> Configurator::Apply(Engine& engine, const Caller& caller,
                                                             Edits edits) {
  WEFT_RETURN_IF_ERROR(RequireAdmin(caller, "reconfigure the cluster"));
  const std::scoped_lock applying(applying_);
  LoadedConfig config = LoadConfigFile(path_);
  std::unique_ptr<LuaScript> script = TryScripts(config);
  WEFT_RETURN_IF_ERROR(CheckLoads(config));
  Cluster cluster = AdaptToHost(std::move(config.cluster));
  WEFT_ASSIGN_OR_RETURN(const auto undone,
                        CarryNodeEdits(engine.snapshot()->cluster(), edits, cluster));
  const bool needs_restart =
      NeedsDaemonRestart(engine.snapshot()->cluster().settings.hosts, cluster.settings.hosts);
  // A controller that takes over applies its own copy of the same files, which changes nothing.
  const bool is_change =
      edits != Edits::kKeep || !SameTexts(*engine.snapshot()->cluster().text, *cluster.text);
  const AuditedChange change{
      "Reconfigure", path_,
      absl::StrJoin(DescribeDifferences(engine.snapshot()->cluster(), cluster), "; ")};
  Snapshot before;
  Snapshot after;
  WEFT_RETURN_IF_ERROR(engine.Call(caller, [&](Core& core) {
    before = core.TakeSnapshot();
    absl::Status status = core.Reconfigure(caller, std::move(cluster), edits);
    if (status.ok() && is_change) core.Audit(caller, change);
    after = core.TakeSnapshot();
    return status;
  }));
  UseSubmitRules(after.cluster(), std::move(script));
  WEFT_ASSIGN_OR_RETURN(const auto notices,
                        DescribeChange(before, after.cluster(), *after.partition_edits));
  spdlog::info("{} has applied {}", caller.owner.user, path_);
  std::vector<std::string> lines = WithWarnings(config, notices);
  lines.insert(lines.end(), undone.begin(), undone.end());
  if (needs_restart)
    lines.emplace_back("warning: the daemons take up ports and etcd only when they start");
  for (const std::string& line : lines) spdlog::info("{}", Printable(line));
  const std::scoped_lock lock(startup_error_mutex_);
  startup_error_.clear();
  return lines;
}

absl::StatusOr<std::vector<std::string>> Configurator::Preview(const Snapshot& live,
                                                               const Caller& caller,
                                                               const ConfigText& text) {
  WEFT_RETURN_IF_ERROR(RequireAdmin(caller, "try a configuration against the cluster"));
  LoadedConfig config = LoadConfig(text);
  WEFT_RETURN_IF_ERROR(CheckLoads(config));
  WEFT_ASSIGN_OR_RETURN(const auto undone,
                        CarryNodeEdits(live.cluster(), Edits::kUndo, config.cluster));
  WEFT_ASSIGN_OR_RETURN(
      auto notices, WithContext("It would be refused", DescribeChange(live, config.cluster, {})));
  notices.insert(notices.end(), undone.begin(), undone.end());
  return notices;
}

absl::StatusOr<std::vector<std::string>> Configurator::EditNodes(Engine& engine,
                                                                 const Caller& caller,
                                                                 const NodeEdit& edit) {
  WEFT_RETURN_IF_ERROR(RequireAdmin(caller, "change a node"));
  const std::scoped_lock applying(applying_);
  const std::shared_ptr<const Snapshot> live = engine.snapshot();
  WEFT_ASSIGN_OR_RETURN(NodeEdits edits, AddNodeEdit(live->cluster(), edit));
  const bool describes_hardware = edit.kind == EditKind::kCreate ||
                                  std::ranges::count(edit.settings, "Gres", &Setting::key) > 0;
  std::vector<std::string> warnings;
  WEFT_ASSIGN_OR_RETURN(Cluster cluster, WithNodeEdits(live->cluster(), std::move(edits),
                                                       describes_hardware ? &warnings : nullptr));
  WEFT_RETURN_IF_ERROR(
      CommitEditedCluster(engine, caller, std::move(cluster), AuditedChangeOf(edit)));
  return warnings;
}

absl::StatusOr<std::vector<std::string>> Configurator::ImportLicenses(
    Engine& engine, const Caller& caller, const std::vector<ResourceCount>& licenses,
    bool dry_run) {
  const std::scoped_lock applying(applying_);
  const std::shared_ptr<const Snapshot> live = engine.snapshot();
  const std::vector<ResourceCount> declared =
      LoadConfig(*live->cluster().text).cluster.settings.licenses;
  NodeEdits edits = live->cluster().node_edits ? *live->cluster().node_edits : NodeEdits();
  const std::vector<ResourceCount> before = std::exchange(edits.licenses, {});
  std::vector<std::string> lines;
  std::vector<std::string> items;
  for (const ResourceCount& license : licenses) {
    const std::string item = absl::StrCat(license.name, ":", license.count);
    const auto own = std::ranges::find(declared, license.name, &ResourceCount::name);
    if (const auto parsed = ParseLicenses(item); !parsed.ok() || *parsed != std::vector{license}) {
      lines.push_back(absl::StrCat("licence ", Quoted(item), ", which is not NAME:COUNT"));
    } else if (own == declared.end()) {
      edits.licenses.push_back(license);
      items.push_back(item);
    } else if (own->count != license.count) {
      lines.push_back(absl::StrCat("licence ", license.name, ": the count of ", license.count,
                                   ", since slurm.conf gives it ", own->count));
    }
  }
  // Those of `sacctmgr add resource` stay.
  for (const ResourceCount& old : before) {
    if (absl::StrContains(old.name, '@') &&
        std::ranges::count(licenses, old.name, &ResourceCount::name) == 0)
      edits.licenses.push_back(old);
  }
  if (dry_run || edits.licenses == before) return lines;
  WEFT_ASSIGN_OR_RETURN(Cluster cluster, WithNodeEdits(live->cluster(), std::move(edits)));
  WEFT_RETURN_IF_ERROR(
      CommitEditedCluster(engine, caller, std::move(cluster),
                          {"Import Licenses", "Licenses", absl::StrJoin(items, ",")}));
  return lines;
}

absl::Status Configurator::EditLicense(Engine& engine, const Caller& caller,
                                       const ResourceCount& license) {
  WEFT_RETURN_IF_ERROR(RequireAdmin(caller, "change a resource"));
  const ResourceCount single{license.name, "", 1};
  if (license.name.size() > kMaxTextBytes || !absl::StrContains(license.name, '@') ||
      license.count > kLargestCount ||
      ParseLicenses(license.name).value_or(std::vector<ResourceCount>()) != std::vector{single})
    return Invalid(Quoted(license.name), " is not NAME@SERVER, or its count is over ",
                   kLargestCount);
  const std::scoped_lock applying(applying_);
  const std::shared_ptr<const Snapshot> live = engine.snapshot();
  NodeEdits edits = live->cluster().node_edits ? *live->cluster().node_edits : NodeEdits();
  const auto is_named = [&license](const ResourceCount& each) { return each.name == license.name; };
  const bool existed = std::erase_if(edits.licenses, is_named) > 0;
  if (!existed && std::ranges::any_of(live->cluster().settings.licenses, is_named))
    return Refused("slurm.conf declares the licence ", license.name, "; change it there");
  if (license.count >= 0) edits.licenses.push_back({license.name, "", license.count});
  WEFT_ASSIGN_OR_RETURN(Cluster cluster, WithNodeEdits(live->cluster(), std::move(edits)));
  return CommitEditedCluster(
      engine, caller, std::move(cluster),
      {license.count < 0 ? "Remove Resources"
       : existed         ? "Modify Resources"
                         : "Add Resources",
       license.name, license.count < 0 ? "" : absl::StrCat("Count=", license.count)});
}

absl::Status Configurator::EditSuspendExclusion(Engine& engine, const Caller& caller,
                                                const Setting& change) {
  WEFT_RETURN_IF_ERROR(RequireAdmin(caller, "change which nodes power saving leaves on"));
  const std::scoped_lock applying(applying_);
  const std::shared_ptr<const Snapshot> live = engine.snapshot();
  WEFT_ASSIGN_OR_RETURN(NodeEdits edits, AddSuspendExclusion(live->cluster(), change));
  const Setting result = edits.suspend_exclusions.back();
  WEFT_ASSIGN_OR_RETURN(Cluster cluster, WithNodeEdits(live->cluster(), std::move(edits)));
  return CommitEditedCluster(engine, caller, std::move(cluster),
                             {"Modify Power Saving", result.key, result.value});
}
std::string Configurator::StartupError() {
  const std::scoped_lock lock(startup_error_mutex_);
  return startup_error_;
}

}  // namespace weft
