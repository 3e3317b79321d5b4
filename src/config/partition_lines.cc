#include "config/partition_lines.h"

#include <algorithm>
#include <array>

#include "base/hostlist.h"
#include "config/account_keys.h"
#include "config/keys/key_table.h"
#include "config/keys/power_keys.h"

namespace weft {
namespace {

struct PartitionDraft {
  const Cluster* cluster;
  Partition partition;
};

void ReadOverSubscribe(const ConfigField& field, PartitionDraft& draft) {
  constexpr uint32_t kMostJobs = 1024;
  Partition& partition = draft.partition;
  const std::pair<Text, Text> parts = absl::StrSplit(field.value(), absl::MaxSplits(':', 1));
  partition.exclusive = false;
  partition.jobs_per_core = 1;
  partition.forces_sharing = ConfigField::IsOneOf(parts.first, "FORCE");
  if (ConfigField::IsOneOf(parts.first, "YES FORCE")) {
    field.Store(ParseCount(parts.second.empty() ? "4" : parts.second, 1, kMostJobs),
                partition.jobs_per_core);
  } else {
    field.ReadChoice<bool>(
        {{"NO", false}, {"EXCLUSIVE", true}, {"YES[:N]", false}, {"FORCE[:N]", false}},
        partition.exclusive);
  }
}

void ReadSocketCaps(const ConfigField& field, PartitionDraft& draft) {
  std::vector<uint32_t>& caps = draft.partition.max_cpus_per_socket;
  caps.clear();
  for (const std::string& item : SplitList(field.Is("UNLIMITED INFINITE -1") ? "" : field.value()))
    field.Store(ParseCount(item), caps.emplace_back());
}

void ReadBilling(const ConfigField& field, PartitionDraft& draft) {
  draft.partition.billing_text = std::string(field.value());
  field.Store(ParseTresWeights(field.value()), draft.partition.billing_weights);
  for (const auto& [name, weight] : draft.partition.billing_weights) {
    if (weight < 0) field.Say(Severity::kError, "the weight of ", name, " is negative");
  }
}

void ReadPreemptMode(const ConfigField& field, PartitionDraft& draft) {
  PreemptWords words;
  field.Store(ParsePreemptMode(field.value()), words);
  if (words.within || words.by_priority)
    field.Say(Severity::kError, "WITHIN and PRIORITY can be set only for the cluster or a QOS");
  draft.partition.preempt_mode = words.mode;
}

template <std::vector<std::string> Partition::* kList>
void ReadNames(const ConfigField& field, PartitionDraft& draft) {
  draft.partition.*kList =
      SplitList(field.Is("ALL") && absl::StartsWithIgnoreCase(field.key(), "Allow")
                    ? ""
                    : absl::AsciiStrToLower(field.value()));
}

template <std::vector<std::string> Partition::* kList>
void ReadGresNames(const ConfigField& field, PartitionDraft& draft) {
  const std::vector<std::string>& known = draft.cluster->settings.gres_types;
  draft.partition.*kList = SplitList(field.value());
  for (const std::string& name : draft.partition.*kList) {
    if (std::ranges::find(known, name) == known.end())
      field.Say(Severity::kError, Quoted(name), " is not in GresTypes", DidYouMean(name, known));
  }
}

void ReadMaxTime(const ConfigField& field, PartitionDraft& draft) {
  field.Store(ParseTimeLimit(field.Is("0") ? "UNLIMITED" : field.value()),
              draft.partition.max_time);
}

void ReadSubmitHosts(const ConfigField& field, PartitionDraft& draft) {
  std::vector<std::string>& hosts = draft.partition.submit_hosts;
  field.Store(ExpandHostList(field.Is("ALL") ? "" : field.value()), hosts);
  std::ranges::sort(hosts, HostLess);
}

void ReadNodes(const ConfigField& field, PartitionDraft& draft) {
  field.Store(draft.cluster->ResolveNodes(field.value()), draft.partition.nodes);
  std::vector<std::string>& sets = draft.partition.node_sets;
  sets = SplitList(field.value());
  std::erase_if(
      sets, [&draft](const std::string& name) { return !draft.cluster->node_sets.contains(name); });
}

void ReadOverTimeLimit(const ConfigField& field, PartitionDraft& draft) {
  std::optional<Duration>& limit = draft.partition.over_time_limit;
  limit.reset();
  if (!field.Is("NONE")) field.Store(ParseTimeLimit(field.value()), limit.emplace());
}

using F = const ConfigField&;
using P = PartitionDraft&;
constexpr auto kPartitionKeys = std::to_array<HonouredKey<PartitionDraft>>({
    {"AllocNodes", ReadSubmitHosts},
{"Alternate", [](F f, P d) { d.partition.alternate = std::string(f.Is("NONE") ? "" : f.value()); }},
{"ExclusiveUser", [](F f, P d) { f.ReadFlag(d.partition.exclusive_user); }},
    {"ExclusiveTopo", [](F f, P d) { f.ReadFlag(d.partition.exclusive_leaves); }},
    {"CpuBind", [](F f, P d) { ReadCpuBinding(f, d.partition.cpu_binding); }},
{"LLN", [](F f, P d) { f.ReadFlag(d.partition.least_loaded); }},
{"AllowAccounts", ReadNames<&Partition::allow_accounts>},
    {"AllowQos", ReadNames<&Partition::allow_qos>},
    {"DenyAccounts", ReadNames<&Partition::deny_accounts>},
    {"DenyQos", ReadNames<&Partition::deny_qos>},
    {"DenyGres", ReadGresNames<&Partition::denied_gres>},
    {"RequireGres", ReadGresNames<&Partition::required_gres>},
    {"GraceTime", [](F f, P d) { f.ReadSeconds(d.partition.grace_time); }},
    {"MaxCPUsPerSocket", ReadSocketCaps},
    {"PreemptMode", ReadPreemptMode},
    {"PriorityJobFactor", [](F f, P d) { f.ReadCount(d.partition.priority_factor, 0, 65533); }},
    {"QOS", [](F f, P d) { d.partition.qos = f.Is("N/A") ? "" : absl::AsciiStrToLower(f.value()); }},
    {"ReqResv", [](F f, P d) { f.ReadFlag(d.partition.requires_reservation); }},
    {"SuspendTime", [](F f, P d) { d.partition.power.suspend_time = ReadSuspendTime(f); }},
    {"SuspendTimeout", [](F f, P d) { f.ReadSeconds(d.partition.power.suspend_timeout.emplace()); }},
    {"ResumeTimeout", [](F f, P d) { f.ReadSeconds(d.partition.power.resume_timeout.emplace(), 1); }},
    {"TRESBillingWeights", ReadBilling},
    {"AllowGroups",
     [](F f, P d) { d.partition.allow_groups = SplitList(f.Is("ALL") ? "" : f.value()); }},
    {"Default", [](F f, P d) { f.ReadFlag(d.partition.is_default); }},
    {"DefaultTime",
     [](F f, P d) {
       f.Store(ParseTimeLimit(f.Is("NONE") ? "0" : f.value()), d.partition.default_time);
     }},
    {kJobDefaultKeys, [](F f, P d) { ReadJobDefault(f, d.partition.defaults); }},
    {"DisableRootJobs", [](F f, P d) { f.ReadFlag(d.partition.no_root_jobs); }},
    {"Hidden", [](F f, P d) { f.ReadFlag(d.partition.hidden); }},
    {"MaxCPUsPerNode", [](F f, P d) { f.ReadLimit(d.partition.max_cpus_per_node); }},
    {"MaxNodes", [](F f, P d) { f.ReadLimit(d.partition.max_nodes); }},
    {"MaxTime", ReadMaxTime},
    {"MinNodes", [](F f, P d) { f.ReadCount(d.partition.min_nodes); }},
    {"Nodes", ReadNodes},
    {"OverTimeLimit", ReadOverTimeLimit},
    {"OverSubscribe Shared", ReadOverSubscribe},
    {"Priority", [](F f, P d) {
       f.ReadCount(d.partition.priority_tier, 0, 65533);
       d.partition.priority_factor = d.partition.priority_tier;
     }},
    {"PriorityTier", [](F f, P d) { f.ReadCount(d.partition.priority_tier, 0, 65533); }},
    {"RootOnly", [](F f, P d) { f.ReadFlag(d.partition.root_only); }},
    {"Topology", [](F f, P d) {
       d.partition.topology = std::string(f.value());
       if (std::ranges::count(d.cluster->topologies, f.value()) == 0)
         f.Say(Severity::kWarning, "there is no topology ", Quoted(f.value()), ", so the cluster's default applies");
     }},
    {"State",
     [](F f, P d) {
       f.ReadChoice<PartitionState>({{"UP", PartitionState::kUp},
                                     {"DOWN", PartitionState::kDown},
                                     {"DRAIN", PartitionState::kDrain},
                                     {"INACTIVE", PartitionState::kInactive}},
                                    d.partition.state);
     }},
});

constexpr auto kPassivePartitionKeys = std::to_array<PassiveKeys>({
    {"Exclusive", Severity::kWarning,
     "it is not honoured; see ExclusiveUser, ExclusiveTopo and OverSubscribe", "NO"},
    {"SelectTypeParameters", Severity::kWarning, "the cluster's setting applies instead"},
    {"PowerDownOnIdle", Severity::kWarning, "a node is powered down only after its SuspendTime",
     "NO"},
});

constexpr KeyTable<PartitionDraft> kPartitionTable{"for a partition", kPartitionKeys,
                                                   kPassivePartitionKeys};

void ApplySettings(std::span<const Setting> settings, const Location& where, PartitionDraft& draft,
                   Diagnostics& diagnostics) {
  for (const Setting& setting : settings) {
    const Text name = kPartitionTable.Apply(ConfigField(setting, where, diagnostics), draft);
    if (!name.empty() && name != "Nodes")
      draft.partition
          .shown[ConfigField::IsOneOf(name, kJobDefaultKeys) ? setting.key : std::string(name)] =
          setting.value;
  }
}

void CheckPartition(Partition& partition, const Location& where, Diagnostics& diagnostics) {
  if (partition.jobs_per_core > 1 && !partition.max_cpus_per_socket.empty())
    diagnostics.Error(where,
                      "MaxCPUsPerSocket cannot be enforced where jobs share cores (OverSubscribe)");
  for (const std::string& name : partition.required_gres) {
    if (std::ranges::count(partition.denied_gres, name) > 0)
      diagnostics.Error(where, name, " is in both RequireGres and DenyGres");
  }
  if (partition.max_nodes > 0 && partition.min_nodes > partition.max_nodes) {
    diagnostics.Error(where, "MinNodes=", partition.min_nodes,
                      " is above MaxNodes=", partition.max_nodes);
  }
}

std::string DescribeMissingAlternate(const Cluster& cluster, const std::string& alternate) {
  if (alternate.empty() || cluster.FindPartition(alternate) != nullptr) return "";
  return absl::StrCat("Alternate: there is no partition ", Quoted(alternate),
                      cluster.SuggestPartition(alternate));
}

// Adds or replaces a partition. The last partition to claim to be the default is the only default.
void PutPartition(Partition partition, Cluster& cluster) {
  for (Partition& other : cluster.partitions) other.is_default &= !partition.is_default;
  const auto same = std::ranges::find(cluster.partitions, partition.name, &Partition::name);
  if (same == cluster.partitions.end()) {
    cluster.partitions.push_back(std::move(partition));
  } else {
    *same = std::move(partition);
  }
}

}  // namespace

void ReadPartitions(const std::vector<Statement>& lines, Cluster& cluster,
                    Diagnostics& diagnostics) {
  PartitionDraft defaults{.cluster = &cluster, .partition = {}};
  defaults.partition.no_root_jobs = cluster.settings.no_root_jobs;
  std::vector<std::pair<Location, std::string>> alternates;
  for (const Statement& line : lines) {
    PartitionDraft draft = defaults;
    Partition& partition = draft.partition;
    ApplySettings(std::span(line.settings).subspan(1), line.where, draft, diagnostics);
    const ConfigField name(line.settings.front(), line.where, diagnostics);
    if (name.Is("DEFAULT")) {
      defaults = draft;
      continue;
    }
    name.Store(ParseName(name.value()), partition.name);
    if (cluster.FindPartition(partition.name) != nullptr) {
      name.Say(Severity::kError, Quoted(name.value()), " is defined twice");
    }
    if (const Partition* earlier = cluster.DefaultPartition();
        earlier != nullptr && partition.is_default) {
      diagnostics.Warn(line.where, partition.name, " replaces ", earlier->name,
                       " as the default partition");
    }
    if (partition.default_time > partition.max_time) {
      diagnostics.Warn(line.where, "DefaultTime=", FormatClock(partition.default_time),
                       " is above MaxTime=", FormatClock(partition.max_time),
                       ", which is used instead");
    }
    CheckPartition(partition, line.where, diagnostics);
    alternates.emplace_back(line.where, partition.alternate);
    PutPartition(std::move(partition), cluster);
  }
  for (const auto& [where, alternate] : alternates) {
    if (const std::string fault = DescribeMissingAlternate(cluster, alternate); !fault.empty())
      diagnostics.Warn(where, fault);
  }
}

absl::Status ApplyPartitionEdit(const PartitionEdit& edit, Cluster& cluster) {
  const Partition* existing = cluster.FindPartition(edit.name);
  if (edit.kind == EditKind::kCreate && existing != nullptr) {
    return Refused("Duplicate partition name: ", Quoted(edit.name), " exists already");
  }
  if (edit.kind != EditKind::kCreate && existing == nullptr) {
    return Invalid("Invalid partition name specified: there is no partition ", Quoted(edit.name),
                   cluster.SuggestPartition(edit.name));
  }
  if (edit.kind == EditKind::kDelete) {
    std::erase_if(cluster.partitions, [&edit](const Partition& p) { return p.name == edit.name; });
    return absl::OkStatus();
  }
  PartitionDraft draft{.cluster = &cluster,
                       .partition = existing != nullptr ? *existing : Partition()};
  if (existing == nullptr) draft.partition.no_root_jobs = cluster.settings.no_root_jobs;
  WEFT_RETURN_IF_ERROR(Assign(ParseName(edit.name), draft.partition.name));
  Diagnostics diagnostics;
  ApplySettings(edit.settings, {}, draft, diagnostics);
  CheckPartition(draft.partition, {}, diagnostics);
  if (const std::string fault = DescribeMissingAlternate(cluster, draft.partition.alternate);
      !fault.empty() && (existing == nullptr || existing->alternate != draft.partition.alternate))
    return Invalid(fault);
  for (const Diagnostic& diagnostic : diagnostics.Sorted()) {
    if (diagnostic.severity == Severity::kError) return Invalid(diagnostic.message);
    if (diagnostic.severity == Severity::kWarning)
      return Invalid("Not supported: ", diagnostic.message);
  }
  PutPartition(std::move(draft.partition), cluster);
  return absl::OkStatus();
}

KeyList PartitionKeyList() { return kPartitionTable.List(); }

}  // namespace weft
