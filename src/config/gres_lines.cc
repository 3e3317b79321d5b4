#include "config/gres_lines.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "base/hostlist.h"
#include "config/key_table.h"

namespace weft {
namespace {

struct GresLine {
  Location where;
  std::string nodes;  // Empty: every node that has the resource.
  std::string name;
  std::string type;
  std::vector<std::string> files;       // One for each device.
  std::vector<std::string> more_files;  // Of a line for one device.
  std::vector<std::string> uuids;
  IndexSet cores;
  std::optional<bool> detects;
  int64_t count = 0;

  int64_t Count() const { return count > 0 ? count : std::max<int64_t>(Devices(), 1); }
  int64_t Devices() const { return std::max(std::ssize(files), std::ssize(uuids)); }
};

void ReadFlags(const Field& field, GresLine& /*line*/) {
  for (const std::string& flag : SplitList(field.value())) {
    if (!Field::IsOneOf(flag, "CountOnly nvidia_gpu_env amd_gpu_env opencl_env")) {
      field.Say(Severity::kWarning, Quoted(flag), " is not honoured; a job with GPUs is given ",
                "CUDA_VISIBLE_DEVICES, ROCR_VISIBLE_DEVICES and GPU_DEVICE_ORDINAL");
    }
  }
}

void ReadMultipleFiles(const Field& field, GresLine& line) {
  field.Store(ExpandHostList(field.value()), line.more_files);
  if (line.more_files.empty()) return;
  line.files = {line.more_files.front()};
  line.more_files.erase(line.more_files.begin());
}

void ReadAutoDetect(const Field& field, GresLine& line) {
  if (field.Is("rsmi oneapi nrt")) {
    line.detects = false;
    return field.Say(Severity::kWarning,
                     "only NVIDIA's GPUs are detected; list the others with File=");
  }
  field.ReadChoice<bool>({{"nvml nvidia", true}, {"off", false}}, line.detects.emplace());
}

void ReadUuids(const Field& field, GresLine& line) {
  line.uuids = SplitList(field.value());
  for (const std::string& uuid : line.uuids) {
    if (!uuid.starts_with("GPU-") && !uuid.starts_with("MIG-"))
      field.Say(Severity::kError, Quoted(uuid),
                " does not begin with GPU- or MIG-, as nvidia-smi -L prints it");
  }
}

using F = const Field&;
constexpr auto kHonoured = std::to_array<HonouredKey<GresLine>>({
    {"NodeName", [](F f, GresLine& line) { line.nodes = std::string(f.value()); }},
    {"Name", [](F f, GresLine& line) { line.name = std::string(f.value()); }},
    {"Type", [](F f, GresLine& line) { line.type = std::string(f.value()); }},
    {"File Files", [](F f, GresLine& line) { f.Store(ExpandHostList(f.value()), line.files); }},
    {"MultipleFiles", ReadMultipleFiles},
    {"UUID", ReadUuids},
    {"Cores CPUs", [](F f, GresLine& line) { f.Store(IndexSet::Parse(f.value()), line.cores); }},
    {"AutoDetect", ReadAutoDetect},
    {"Count", [](F f, GresLine& line) { f.Store(ParseAmount(f.value()), line.count); }},
    {"Flags", ReadFlags},
});

constexpr auto kPassive = std::to_array<PassiveKeys>({
    {"Links Link", Severity::kWarning,
     "GPUs are chosen by their sockets, without regard to the links between them"},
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
  if (line.Count() != line.Devices() || line.name == kShard)
    return;  // Shares of a device are only counted.
  const uint32_t cores = node.sockets * node.cores_per_socket;
  const bool cores_fit = line.cores.empty() || line.cores.back() < cores;
  if (!cores_fit)
    diagnostics.Warn(line.where, "Cores: ", line.cores.ToRanges(), " is not honoured, since ",
                     node.name, " has ", Plural(cores, "core"));
  std::set<uint32_t>& numbers = taken[line.name];
  for (size_t i = 0; std::cmp_less(i, line.Devices()); ++i) {
    Device device{.gres = line.name,
                  .uuid = i < line.uuids.size() ? line.uuids[i] : "",
                  .cores = cores_fit ? line.cores : IndexSet()};
    if (i < line.files.size()) device.files = {line.files[i]};
    device.files.insert(device.files.end(), line.more_files.begin(), line.more_files.end());
    const std::string name = device.uuid.empty() ? absl::StrJoin(device.files, ",") : device.uuid;
    const std::optional<uint32_t> card =
        device.files.size() == 1 ? CardNumber(device.files.front()) : std::nullopt;
    device.number = card && !numbers.contains(*card) ? *card
                    : numbers.empty()                ? 0
                                                     : *numbers.rbegin() + 1;
    if (std::ranges::any_of(node.devices, [&device](const Device& other) {
          return other.gres == device.gres &&
                 (device.uuid.empty() ? other.files == device.files : other.uuid == device.uuid);
        })) {
      diagnostics.Error(line.where, device.uuid.empty() ? "File: " : "UUID: ", name,
                        " is listed twice for ", node.name);
    } else if (std::ssize(gres->devices) < gres->count) {
      numbers.insert(device.number);
      gres->devices.push_back(device.number);
      node.devices.push_back(std::move(device));
    } else {
      diagnostics.Warn(line.where, name, " is not offered: slurm.conf counts only ", gres->count,
                       " of ", ResourceName(gres->name, gres->type));
    }
  }
}

// Shards are spread evenly over the GPUs of their type, or over all.
void CheckShards(const Node& node, const Location& origin, Diagnostics& diagnostics) {
  for (const Gres& shards : node.gres) {
    if (shards.name != kShard) continue;
    int64_t gpus = 0;
    for (const Gres& gres : node.gres)
      gpus +=
          gres.name == kGpu && (shards.type.empty() || gres.type == shards.type) ? gres.count : 0;
    if (gpus == 0 || shards.count % gpus != 0)
      diagnostics.Error(origin, "Gres: ", shards.count, " of ",
                        ResourceName(shards.name, shards.type), " cannot be spread evenly over ",
                        Plural(gpus, "GPU"));
  }
}

void DescribeNode(const std::vector<const GresLine*>& lines, const Location& origin, Node& node,
                  Diagnostics& diagnostics) {
  AdoptTypes(lines, node);
  std::map<std::string, std::set<uint32_t>> taken;
  for (const GresLine* line : lines) {
    if (!line->name.empty()) AssignDevices(*line, node, taken, diagnostics);
    // A line for this node overrides one for all.
    if (line->detects &&
        (!line->nodes.empty() || std::ranges::none_of(lines, [](const GresLine* other) {
          return other->detects && !other->nodes.empty();
        })))
      node.detects_gpus = *line->detects;
  }
  node.detects_gpus &= !taken.contains(std::string(kGpu));
  CheckShards(node, origin, diagnostics);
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

constexpr KeyTable<GresLine> kTable{"in gres.conf", kHonoured, kPassive};

}  // namespace

void ReadGresLines(const std::vector<Statement>& lines, const NodeOrigins& origins,
                   Cluster& cluster, Diagnostics& diagnostics) {
  std::vector<GresLine> parsed(lines.size());
  std::vector<std::vector<const GresLine*>> by_node(cluster.nodes.size());
  for (size_t i = 0; i < lines.size(); ++i) {
    GresLine& line = parsed[i];
    line.where = lines[i].where;
    for (const Setting& setting : lines[i].settings)
      kTable.Apply(Field(setting, line.where, diagnostics), line);
    if (line.name.empty() && (line.count > 0 || line.Devices() > 0 || !line.type.empty())) {
      diagnostics.Error(line.where, "the line has no Name=, such as Name=gpu");
    } else if (!line.files.empty() && !line.uuids.empty() &&
               line.files.size() != line.uuids.size()) {
      diagnostics.Error(line.where, "UUID= names ", Plural(std::ssize(line.uuids), "device"),
                        ", and the files are of ", line.files.size());
    } else if (line.name == kGpu && line.Devices() > 0 && line.Count() != line.Devices()) {
      diagnostics.Error(line.where, "Count=", line.count, " differs from the ",
                        Plural(line.Devices(), "device"),
                        line.files.empty() ? " in UUID=" : " in File=");
    } else {
      for (const NodeIndex node : NodesOf(line, cluster, diagnostics))
        by_node[node].push_back(&line);
    }
  }
  for (NodeIndex i = 0; i < cluster.nodes.size(); ++i) {
    DescribeNode(by_node[i], origins.at(cluster.nodes[i].name), cluster.nodes[i], diagnostics);
  }
}

KeyList GresKeyList() { return kTable.List(); }

}  // namespace weft
