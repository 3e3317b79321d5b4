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
  return ParseEach(text, [](Text item) { return ParseGresItem(absl::StrCat(kGpu, ":", item)); });
}

absl::StatusOr<std::vector<ResourceCount>> ParseLicenses(Text text) {
  return ParseEach(text, [](Text item) -> absl::StatusOr<ResourceCount> {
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

absl::Status SetNodeRange(Text text, ResourceRequest& request) {
  const size_t dash = text.find('-');
  WEFT_ASSIGN_OR_RETURN(const uint32_t min, ParseCount(text.substr(0, dash), 1, kMaxHosts));
  uint32_t max = min;
  if (dash != Text::npos) {
    WEFT_ASSIGN_OR_RETURN(max, ParseCount(text.substr(dash + 1), min, kMaxHosts));
  }
  request.min_nodes = min;
  request.max_nodes = max;
  return absl::OkStatus();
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
