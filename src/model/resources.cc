#include "model/resources.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/hostlist.h"
#include "base/text.h"

namespace weft {
namespace {

constexpr size_t kLongestList = 64;
constexpr Text kLicenseItem = "license/";
// Times the most tasks that a node or a job can have, this still fits an int64_t.
constexpr int64_t kMostPerTask = int64_t{1} << 30U;

absl::StatusOr<ResourceCount> ParseGresItem(Text item) {
  Text rest = item;
  if (!absl::ConsumePrefix(&rest, "gres:")) absl::ConsumePrefix(&rest, "gres/");
  std::vector<Text> fields = absl::StrSplit(rest, absl::ByAnyChar(":="));
  ResourceCount gres{.name = std::string(fields[0]), .type = "", .count = 1};
  if (fields.size() > 1) {
    // A type may begin with a digit, as "2g.20gb" does, so the last field is a count only if it
    // parses as one.
    const auto count = ParseAmount(fields.back());
    if (count.ok()) {
      gres.count = *count;
      fields.pop_back();
    } else if (fields.size() == 3) {
      return count.status();
    }
  }
  if (fields.size() > 2 || std::ranges::any_of(fields, &Text::empty)) {
    return Invalid(Quoted(item), " is not NAME[:TYPE][:COUNT]");
  }
  if (fields.size() == 2) gres.type = std::string(fields[1]);
  return gres;
}

template <typename Parser>
absl::StatusOr<std::vector<ResourceCount>> ParseEach(Text text, Parser parse) {
  const std::vector<std::string> items = SplitList(text);
  if (items.size() > kLongestList) {
    return Invalid("the list has ", items.size(), " items, and the limit is ", kLongestList);
  }
  std::vector<ResourceCount> counts;
  for (const std::string& item : items) {
    WEFT_ASSIGN_OR_RETURN(const ResourceCount count, parse(item));
    if (count.count > 0) AddResource(counts, count);
  }
  return counts;
}

}  // namespace

absl::StatusOr<std::vector<ResourceCount>> ParseGres(Text text) {
  return ParseEach(absl::EqualsIgnoreCase(text, "none") ? "" : text, ParseGresItem);
}

absl::StatusOr<std::vector<ResourceCount>> ParseGpus(Text text) {
  auto gpus =
      ParseEach(text, [](Text item) { return ParseGresItem(absl::StrCat(kGpu, ":", item)); });
  if (gpus.ok())
    std::ranges::stable_partition(*gpus,
                                  [](const ResourceCount& each) { return !each.type.empty(); });
  return gpus;
}

ResourceCount TotalGpus(const std::vector<ResourceCount>& gpus) {
  ResourceCount total{std::string(kGpu), gpus.size() == 1 ? gpus.front().type : ""};
  for (const ResourceCount& each : gpus) total.count += each.count;
  return total;
}

absl::StatusOr<std::vector<ResourceCount>> GpusOnEachNode(std::vector<ResourceCount> gpus,
                                                          uint32_t nodes) {
  for (ResourceCount& each : gpus) {
    if (each.count % nodes != 0)
      return Invalid("with several types in --gpus every node gets the same of each, but ",
                     each.count, " of ", Printable(ResourceName(each.name, each.type)),
                     " cannot be divided among ", nodes, " nodes");
    each.count /= nodes;
  }
  return gpus;
}

absl::StatusOr<std::vector<ResourceCount>> ParseLicenses(Text text) {
  return ParseEach(text.substr(0, text.find('|')), [](Text item) -> absl::StatusOr<ResourceCount> {
    const size_t colon = item.find_first_of(":*");
    ResourceCount license{.name = std::string(item.substr(0, colon)), .type = "", .count = 1};
    if (colon != Text::npos) {
      WEFT_ASSIGN_OR_RETURN(license.count, ParseCount(item.substr(colon + 1)));
    }
    return license;
  });
}

std::string FormatLicenses(const std::vector<ResourceCount>& licenses) {
  return absl::StrJoin(licenses, ",", [](std::string* text, const ResourceCount& each) {
    absl::StrAppend(text, each.name, ":", each.count);
  });
}

std::string ResourceName(Text name, Text type) {
  return absl::StrCat(name, type.empty() ? "" : ":", type);
}

absl::StatusOr<uint32_t> ParseNodeCount(Text text, uint32_t least) {
  const absl::StatusOr<int64_t> amount = ParseAmount(text);
  return ParseCount(amount.ok() ? absl::StrCat(*amount) : text, least, kMaxHosts);
}

absl::Status SetNodeRange(Text text, ResourceRequest& request) {
  request.node_counts.clear();
  if (text.find_first_of(",:") != Text::npos) {
    WEFT_ASSIGN_OR_RETURN(const IndexSet counts, IndexSet::Parse(text));
    if (counts.empty() || counts.front() == 0 || counts.back() > kMaxHosts)
      return Invalid(Quoted(text), " must list counts from 1 to ", kMaxHosts);
    request.node_counts = counts.ToCompact();
    request.min_nodes = counts.front();
    request.max_nodes = counts.back();
    return absl::OkStatus();
  }
  const size_t dash = text.find('-');
  WEFT_ASSIGN_OR_RETURN(const uint32_t min, ParseNodeCount(text.substr(0, dash), 1));
  uint32_t max = min;
  if (dash != Text::npos) {
    WEFT_ASSIGN_OR_RETURN(max, ParseNodeCount(text.substr(dash + 1), min));
  }
  request.min_nodes = min;
  request.max_nodes = max;
  return absl::OkStatus();
}

std::string FormatTresPerTask(const ResourceRequest& request, const Interface& interface) {
  std::vector<std::string> items;
  if (!interface.counts_cpus_as_tres_per_task) {
    for (const std::string& gpus : SplitList(request.gpus_per_task))
      items.push_back(absl::StrCat(interface.gres_prefix, "gpu:", gpus));
  } else {
    if (request.cpus_per_task > 0) items.push_back(absl::StrCat("cpu=", request.cpus_per_task));
    for (const ResourceCount& gpus :
         ParseGpus(request.gpus_per_task).value_or(std::vector<ResourceCount>()))
      items.push_back(
          absl::StrCat(interface.gres_prefix, ResourceName(gpus.name, gpus.type), "=", gpus.count));
  }
  if (!request.tres_per_task.empty()) items.push_back(request.tres_per_task);
  return absl::StrJoin(items, ",");
}

absl::Status SetTresPerTask(Text text, ResourceRequest& request) {
  std::vector<std::string> gpus;
  std::vector<std::string> others;
  for (const std::string& item : SplitList(text)) {
    WEFT_ASSIGN_OR_RETURN(const ResourceCount tres, ParseGresItem(item));
    if (absl::EqualsIgnoreCase(tres.name, "cpu") && tres.type.empty()) {
      WEFT_ASSIGN_OR_RETURN(request.cpus_per_task, ParseCount(absl::StrCat(tres.count), 1));
    } else if (tres.name == kGpu) {
      gpus.push_back(absl::StrCat(tres.type, tres.type.empty() ? "" : ":", tres.count));
    } else if (item.starts_with("gres")) {
      others.push_back(absl::StrCat("gres/", ResourceName(tres.name, tres.type), "=", tres.count));
    } else if (absl::StartsWith(item, kLicenseItem) && tres.type.empty()) {
      others.push_back(absl::StrCat(tres.name, "=", tres.count));
    } else {
      return Invalid(Quoted(item), " is not cpu=N, gres/NAME[:TYPE]=N or license/NAME=N");
    }
  }
  if (!gpus.empty()) request.gpus_per_task = absl::StrJoin(gpus, ",");
  request.tres_per_task = absl::StrJoin(others, ",");
  return absl::OkStatus();
}

absl::StatusOr<OtherTres> ParseOtherTres(Text text) {
  WEFT_ASSIGN_OR_RETURN(std::vector<ResourceCount> all, ParseGres(text));
  OtherTres tres;
  for (ResourceCount& each : all) {
    if (each.name == kGpu || each.count > kMostPerTask)
      return Invalid(Quoted(ResourceName(each.name, each.type)),
                     " is a GPU, or is over the limit of ", kMostPerTask, " for each task");
    const bool is_license = absl::StartsWith(each.name, kLicenseItem);
    if (is_license) each.name.erase(0, kLicenseItem.size());
    (is_license ? tres.licenses : tres.gres).push_back(std::move(each));
  }
  return tres;
}

void AddResource(std::vector<ResourceCount>& counts, const ResourceCount& more) {
  const auto same = std::ranges::find_if(counts, [&more](const ResourceCount& count) {
    return count.name == more.name && count.type == more.type;
  });
  if (same == counts.end()) {
    counts.push_back(more);
  } else {
    same->count += more.count;
  }
}

const Device* FindDevice(const std::vector<Device>& devices, Text gres, uint32_t number) {
  const auto found = std::ranges::find_if(devices, [&](const Device& device) {
    return device.number == number && device.gres == gres;
  });
  return found == devices.end() ? nullptr : &*found;
}

IndexSet NodeAllocation::Gpus() const {
  std::vector<uint32_t> devices;
  for (const GresAllocation& held : gres) {
    if (held.name == kGpu || held.name == kShard)
      held.devices.ForEach([&devices](uint32_t device) { devices.push_back(device); });
  }
  return IndexSet::From(std::move(devices));
}

std::string Allocation::HostList() const {
  std::vector<std::string> names(nodes.size());
  std::ranges::transform(nodes, names.begin(), &NodeAllocation::node);
  return FoldHostList(names);
}

uint32_t Allocation::Cpus() const {
  uint32_t cpus = 0;
  for (const NodeAllocation& node : nodes) cpus += node.cpus.size();
  return cpus;
}

Mib Allocation::Memory() const {
  Mib memory;
  for (const NodeAllocation& node : nodes) memory += node.memory;
  return memory;
}

std::vector<ResourceCount> Allocation::Gres() const {
  std::vector<ResourceCount> total;
  for (const NodeAllocation& node : nodes) {
    for (const GresAllocation& gres : node.gres) {
      AddResource(total, {.name = gres.name, .type = gres.type, .count = gres.count});
    }
  }
  return total;
}

}  // namespace weft
