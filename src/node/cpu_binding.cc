#include "node/cpu_binding.h"

#include <algorithm>
#include <set>

namespace weft {
namespace {

// A CPU in no group is in one more.
size_t GroupOf(uint32_t cpu, const CpuGroups& groups) {
  return static_cast<size_t>(
      std::ranges::find_if(groups, [cpu](const IndexSet& group) { return group.Contains(cpu); }) -
      groups.begin());
}

std::vector<Cpus> Split(const Cpus& cpus, const CpuGroups& groups) {
  std::vector<Cpus> parts(groups.size() + 1);
  for (const uint32_t cpu : cpus) parts[GroupOf(cpu, groups)].push_back(cpu);
  return parts;
}

Cpus Interleave(const std::vector<Cpus>& parts, CpuOrder order, uint32_t each) {
  const size_t run = order == CpuOrder::kBlock    ? UINT32_MAX
                     : order == CpuOrder::kCyclic ? std::max(each, 1U)
                                                  : 1;
  const size_t longest = std::ranges::max(parts, {}, &Cpus::size).size();
  Cpus cpus;
  for (size_t first = 0; first < longest; first += run) {
    for (const Cpus& part : parts) {
      for (size_t i = first; i < std::min(first + run, part.size()); ++i) cpus.push_back(part[i]);
    }
  }
  return cpus;
}

}  // namespace

Cpus DealCpus(const Cpus& cpus, uint32_t each, const CpuGroups& sockets, CpuOrder over_sockets,
              const CpuGroups& cores, CpuOrder over_cores) {
  if (over_sockets == CpuOrder::kBlock && over_cores == CpuOrder::kBlock) return cpus;
  std::vector<Cpus> parts = Split(cpus, sockets);
  for (Cpus& part : parts) part = Interleave(Split(part, cores), over_cores, each);
  return Interleave(parts, over_sockets, each);
}

Cpus Widen(const Cpus& own, const Cpus& all, const CpuGroups& groups) {
  std::set<size_t> touched;
  for (const uint32_t cpu : own) touched.insert(GroupOf(cpu, groups));
  Cpus wide = all;
  std::erase_if(wide, [&](uint32_t cpu) { return !touched.contains(GroupOf(cpu, groups)); });
  return wide;
}

}  // namespace weft
