#include "config/gres_lines.h"

#include <algorithm>
#include <array>
#include <set>

#include "absl/strings/numbers.h"
#include "base/hostlist.h"
#include "config/key_table.h"

namespace weft {
namespace {

struct GresLine {
  Location where;
  std::string nodes;  // Empty: every node that has the resource.
  std::string name;
  std::string type;
  std::vector<std::string> files;
  int64_t count = 0;

  int64_t Count() const { return count > 0 ? count : std::max<int64_t>(std::ssize(files), 1); }
};

void ReadFlags(const Field& field, GresLine& /*line*/) {
  for (const std::string& flag : SplitList(field.value())) {
    if (!Field::IsOneOf(flag, "CountOnly nvidia_gpu_env amd_gpu_env opencl_env")) {
      field.Say(Severity::kWarning, Quoted(flag), " is not honoured; a job with GPUs is given ",
                "CUDA_VISIBLE_DEVICES, ROCR_VISIBLE_DEVICES and GPU_DEVICE_ORDINAL");
    }
  }
}

using F = const Field&;
constexpr auto kHonoured = std::to_array<HonouredKey<GresLine>>({
    {"NodeName", [](F f, GresLine& line) { line.nodes = std::string(f.value()); }},
    {"Name", [](F f, GresLine& line) { line.name = std::string(f.value()); }},
    {"Type", [](F f, GresLine& line) { line.type = std::string(f.value()); }},
    {"File Files", [](F f, GresLine& line) { f.Store(ExpandHostList(f.value()), line.files); }},
    {"MultipleFiles", [](F f, GresLine& line) { line.files = {std::string(f.value())}; }},
    {"Count", [](F f, GresLine& line) { f.Store(ParseAmount(f.value()), line.count); }},
    {"Flags", ReadFlags},
});

constexpr auto kPassive = std::to_array<PassiveKeys>({
    {"AutoDetect", Severity::kWarning,
     "GPUs are not detected; they are taken from the configuration", "off"},
    {"Cores CPUs Links Link", Severity::kWarning,
     "cores and devices are chosen without regard to how near they are"},
});

// The N of /dev/nvidiaN, by which CUDA knows the card.
std::optional<uint32_t> CardNumber(Text file) {
  constexpr Text kPrefix = "/dev/nvidia";
  if (!absl::StartsWith(file, kPrefix)) return std::nullopt;
  const auto number = ParseCount(file.substr(kPrefix.size()), 0, IndexSet::kMaxIndex);
  return number.ok() ? std::optional(*number) : std::nullopt;
}

// An untyped count in slurm.conf takes its types from gres.conf, if the totals agree.
void AdoptTypes(const std::vector<const GresLine*>& lines, Node& node) {
  std::vector<Gres> adopted;
  for (const Gres& gres : node.gres) {
    std::vector<ResourceCount> typed;
    int64_t total = 0;
    for (const GresLine* line : lines) {
      if (line->name != gres.name) continue;
      AddResource(typed, {.name = line->name, .type = line->type, .count = line->Count()});
      total += line->Count();
    }
    if (!gres.type.empty() || total != gres.count ||
        std::ranges::count(node.gres, gres.name, &Gres::name) > 1) {
      typed = {{.name = gres.name, .type = gres.type, .count = gres.count}};
    }
    for (const auto& [name, type, count] : typed) adopted.push_back({name, type, count, {}});
  }
  node.gres = std::move(adopted);
}

// Gives a line's devices to the node's resource of that name and type, as far as it has room.
void AssignDevices(const GresLine& line, Node& node,
                   std::map<std::string, std::set<uint32_t>>& taken, Diagnostics& diagnostics) {
  const auto gres = std::ranges::find_if(node.gres, [&line](const Gres& offered) {
    return offered.name == line.name && (offered.type.empty() || line.type.empty() ||
                                         absl::EqualsIgnoreCase(offered.type, line.type));
  });
  if (gres == node.gres.end()) {
    if (!line.nodes.empty()) {
      diagnostics.Warn(line.where, ResourceName(line.name, line.type), " is not offered on ",
                       line.nodes, ", whose Gres in slurm.conf lacks it");
    }
    return;
  }
  if (line.Count() != std::ssize(line.files)) return;  // Shares of a device are only counted.
  std::set<uint32_t>& numbers = taken[line.name];
  for (const std::string& file : line.files) {
    const uint32_t number = CardNumber(file).value_or(numbers.empty() ? 0 : *numbers.rbegin() + 1);
    if (!numbers.insert(number).second) {
      diagnostics.Error(line.where, "File: ", file, " is listed twice for ", node.name);
    } else if (std::ssize(gres->devices) < gres->count) {
      gres->devices.push_back(number);
    } else {
      diagnostics.Warn(line.where, file, " is not offered: slurm.conf counts only ", gres->count,
                       " of ", ResourceName(gres->name, gres->type));
    }
  }
}

void DescribeNode(const std::vector<const GresLine*>& lines, const Location& origin, Node& node,
                  Diagnostics& diagnostics) {
  AdoptTypes(lines, node);
  std::map<std::string, std::set<uint32_t>> taken;
  for (const GresLine* line : lines) AssignDevices(*line, node, taken, diagnostics);
  for (Gres& gres : node.gres) {
    if (!gres.devices.empty() && std::ssize(gres.devices) < gres.count) {
      diagnostics.Warn(origin, "Gres: ", gres.count, " of ", ResourceName(gres.name, gres.type),
                       " are counted, but gres.conf lists ",
                       Plural(std::ssize(gres.devices), "device"));
      if (gres.name != kGpu) gres.devices.clear();
    }
    for (uint32_t number = 0; gres.name == kGpu && std::ssize(gres.devices) < gres.count;
         ++number) {
      if (taken[gres.name].insert(number).second) gres.devices.push_back(number);
    }
    std::ranges::sort(gres.devices);
  }
}

// The nodes that a line is for. gres.conf is often shared, so it may name nodes that are not here.
std::vector<NodeIndex> NodesOf(const GresLine& line, const Cluster& cluster,
                               Diagnostics& diagnostics) {
  if (line.nodes.empty()) return cluster.ResolveNodes("ALL").value_or(std::vector<NodeIndex>());
  const auto names = ExpandHostList(line.nodes);
  if (!names.ok()) diagnostics.Error(line.where, "NodeName: ", names.status().message());
  std::vector<NodeIndex> nodes;
  std::vector<std::string> unknown;
  for (const std::string& name : names.value_or(std::vector<std::string>())) {
    if (const auto index = cluster.FindNode(name)) {
      nodes.push_back(*index);
    } else {
      unknown.push_back(name);
    }
  }
  if (!unknown.empty())
    diagnostics.Warn(line.where, "NodeName: slurm.conf has no ", FoldHostList(unknown));
  return nodes;
}

}  // namespace

void ReadGresLines(const std::vector<Statement>& lines, const NodeOrigins& origins,
                   Cluster& cluster, Diagnostics& diagnostics) {
  const KeyTable<GresLine> table{"in gres.conf", kHonoured, kPassive};
  std::vector<GresLine> parsed(lines.size());
  std::vector<std::vector<const GresLine*>> by_node(cluster.nodes.size());
  for (size_t i = 0; i < lines.size(); ++i) {
    GresLine& line = parsed[i];
    line.where = lines[i].where;
    for (const Setting& setting : lines[i].settings)
      table.Apply(Field(setting, line.where, diagnostics), line);
    if (line.name.empty()) {
      if (line.count > 0 || !line.files.empty() || !line.type.empty()) {
        diagnostics.Error(line.where, "the line has no Name=, such as Name=gpu");
      }
    } else if (line.name == kGpu && !line.files.empty() && line.Count() != std::ssize(line.files)) {
      diagnostics.Error(line.where, "Count=", line.count, " differs from the ",
                        Plural(std::ssize(line.files), "device"), " in File=");
    } else {
      for (const NodeIndex node : NodesOf(line, cluster, diagnostics))
        by_node[node].push_back(&line);
    }
  }
  for (NodeIndex i = 0; i < cluster.nodes.size(); ++i) {
    DescribeNode(by_node[i], origins.at(cluster.nodes[i].name), cluster.nodes[i], diagnostics);
  }
}

}  // namespace weft
