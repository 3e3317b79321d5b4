#include "config/partition_lines.h"

#include <algorithm>
#include <array>

#include "config/key_table.h"

namespace weft {
namespace {

struct PartitionDraft {
  const Cluster* cluster;
  Partition partition;
};

void ReadOverSubscribe(const Field& field, PartitionDraft& draft) {
  const Text mode = field.value().substr(0, field.value().find(':'));
  if (!Field::IsOneOf(mode, "YES FORCE")) {
    field.ReadChoice<bool>({{"NO", false}, {"EXCLUSIVE", true}}, draft.partition.exclusive);
    return;
  }
  draft.partition.exclusive = false;
  if (!absl::EndsWith(field.value(), ":1")) {
    field.Say(Severity::kWarning, "a core is never given to two jobs at once");
  }
}

void ReadMaxTime(const Field& field, PartitionDraft& draft) {
  field.Store(ParseTimeLimit(field.Is("0") ? "UNLIMITED" : field.value()),
              draft.partition.max_time);
}

using F = const Field&;
using D = PartitionDraft&;
constexpr auto kHonoured = std::to_array<HonouredKey<PartitionDraft>>({
    {"AllowGroups",
     [](F f, D d) { d.partition.allow_groups = SplitList(f.Is("ALL") ? "" : f.value()); }},
    {"Default", [](F f, D d) { f.ReadFlag(d.partition.is_default); }},
    {"DefaultTime",
     [](F f, D d) {
       f.Store(ParseTimeLimit(f.Is("NONE") ? "0" : f.value()), d.partition.default_time);
     }},
    {kJobDefaultKeys, [](F f, D d) { ReadJobDefault(f, d.partition.defaults); }},
    {"DisableRootJobs", [](F f, D d) { f.ReadFlag(d.partition.no_root_jobs); }},
    {"Hidden", [](F f, D d) { f.ReadFlag(d.partition.hidden); }},
    {"MaxCPUsPerNode", [](F f, D d) { f.ReadLimit(d.partition.max_cpus_per_node); }},
    {"MaxNodes", [](F f, D d) { f.ReadLimit(d.partition.max_nodes); }},
    {"MaxTime", ReadMaxTime},
    {"MinNodes", [](F f, D d) { f.ReadCount(d.partition.min_nodes); }},
    {"Nodes", [](F f, D d) { f.Store(d.cluster->ResolveNodes(f.value()), d.partition.nodes); }},
    {"OverSubscribe Shared", ReadOverSubscribe},
    {"PriorityTier Priority", [](F f, D d) { f.ReadCount(d.partition.priority_tier, 0, 65533); }},
    {"RootOnly", [](F f, D d) { f.ReadFlag(d.partition.root_only); }},
    {"State",
     [](F f, D d) {
       f.ReadChoice<PartitionState>({{"UP", PartitionState::kUp},
                                     {"DOWN", PartitionState::kDown},
                                     {"DRAIN", PartitionState::kDrain},
                                     {"INACTIVE", PartitionState::kInactive}},
                                    d.partition.state);
     }},
});

constexpr Severity kWarning = Severity::kWarning;
constexpr auto kPassive = std::to_array<PassiveKeys>({
    {"AllowAccounts AllowQos", kWarning, "jobs of any account and QOS may use the partition",
     "ALL"},
    {"DenyAccounts DenyQos", kWarning, "jobs of any account and QOS may use the partition"},
    {"AllocNodes", kWarning, "jobs may be submitted from any host", "ALL"},
    {"Alternate", kWarning, "jobs are not sent on to another partition"},
    {"QOS", kWarning, "no QOS limits apply"},
    {"PriorityJobFactor", kWarning,
     "it does not count; of a partition's priorities only PriorityTier does", "1"},
    {"TRESBillingWeights", kWarning, "a job is billed by its CPUs"},
    {"PreemptMode GraceTime", kWarning, "no job is preempted", "OFF 0"},
    {"MaxCPUsPerSocket", kWarning, "the partition's jobs may fill a socket", "UNLIMITED"},
    {"ExclusiveUser ExclusiveTopo Exclusive", kWarning, "jobs of any users may share a node", "NO"},
    {"ReqResv", kWarning, "jobs need no reservation", "NO"},
    {"LLN", kWarning, "nodes are filled in order of weight", "NO"},
    {"OverTimeLimit SelectTypeParameters", kWarning, "the cluster's setting applies instead"},
    {"CpuBind Topology", kWarning,
     "it is not honoured; a job may use any of the cores that it holds"},
    {"SuspendTime SuspendTimeout ResumeTimeout PowerDownOnIdle", kWarning,
     "nodes are never powered down or up", "-1 INFINITE NO"},
});

void ApplySettings(std::span<const Setting> settings, const Location& where, PartitionDraft& draft,
                   Diagnostics& diagnostics) {
  const KeyTable<PartitionDraft> table{"for a partition", kHonoured, kPassive};
  for (const Setting& setting : settings) table.Apply(Field(setting, where, diagnostics), draft);
}

void CheckPartition(Partition& partition, const Location& where, Diagnostics& diagnostics) {
  if (partition.max_nodes > 0 && partition.min_nodes > partition.max_nodes) {
    diagnostics.Error(where, "MinNodes=", partition.min_nodes,
                      " is above MaxNodes=", partition.max_nodes);
  }
}

// Adds or replaces it. There is one default partition: the last to claim it.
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
  for (const Statement& line : lines) {
    PartitionDraft draft = defaults;
    Partition& partition = draft.partition;
    ApplySettings(std::span(line.settings).subspan(1), line.where, draft, diagnostics);
    const Field name(line.settings.front(), line.where, diagnostics);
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
    PutPartition(std::move(partition), cluster);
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
  for (const Diagnostic& diagnostic : diagnostics.Sorted()) {
    if (diagnostic.severity == Severity::kError) return Invalid(diagnostic.message);
    if (diagnostic.severity == Severity::kWarning)
      return Invalid("Not supported: ", diagnostic.message);
  }
  PutPartition(std::move(draft.partition), cluster);
  return absl::OkStatus();
}

}  // namespace weft
