#include "node/cpu_binding.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/text.h"

namespace weft {
namespace {

// Returns groups.size() for a CPU that is in no group.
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

Cpus CoresOfTask(const Cpus& cpus, uint32_t each, uint32_t tasks, uint32_t local_id,
                 const CpuGroups& cores) {
  const size_t threads = Widen({cpus.front()}, cpus, cores).size();
  const size_t rounded = (each + threads - 1) / threads * threads;
  const size_t stride = rounded * tasks <= cpus.size() ? rounded : each;
  Cpus own;
  for (size_t i = 0; i < each; ++i) own.push_back(cpus[((local_id * stride) + i) % cpus.size()]);
  return Widen(own, cpus, cores);
}

Cpus CpusInGroups(const Cpus& cpus, const CpuGroups& groups, const IndexSet& chosen) {
  Cpus kept = cpus;
  std::erase_if(kept, [&](uint32_t cpu) {
    return !chosen.Contains(static_cast<uint32_t>(GroupOf(cpu, groups)));
  });
  return kept;
}

Cpus LimitThreads(const Cpus& cpus, uint32_t threads, const CpuGroups& cores) {
  if (threads == 0) return cpus;
  std::vector<uint32_t> seen(cores.size());
  Cpus kept;
  for (const uint32_t cpu : cpus) {
    const size_t core = GroupOf(cpu, cores);
    if (core == cores.size() || ++seen[core] <= threads) kept.push_back(cpu);
  }
  return kept;
}

absl::StatusOr<IndexSet> ParseMask(Text mask) {
  mask = absl::StripPrefix(mask, "0x");
  if (mask.empty() || !std::ranges::all_of(mask, absl::ascii_isxdigit))
    return Invalid(Quoted(mask), " is not a hexadecimal mask");
  IndexSet bits;
  for (uint32_t bit = 0; bit < mask.size() * 4; ++bit) {
    uint32_t digit = 0;
    if (absl::SimpleHexAtoi(mask.substr(mask.size() - 1 - (bit / 4), 1), &digit) &&
        ((digit >> (bit % 4)) & 1U) != 0)
      bits.Append(bit);
  }
  return bits;
}

absl::StatusOr<std::vector<IndexSet>> ParseBindingList(Text text, bool masks) {
  constexpr uint32_t kLargest = 1023;
  std::vector<IndexSet> sets;
  for (const std::string& item : SplitList(text)) {
    const auto [value, repeat] =
        std::pair<Text, Text>(absl::StrSplit(item, absl::MaxSplits('*', 1)));
    WEFT_ASSIGN_OR_RETURN(const uint32_t count,
                          ParseCount(repeat.empty() ? "1" : repeat, 1, kLargest));
    uint32_t number = 0;
    const bool hexadecimal =
        absl::StartsWith(value, "0x") && absl::SimpleHexAtoi(value, &number) && number <= kLargest;
    if (!masks && !hexadecimal)
      WEFT_RETURN_IF_ERROR(Assign(ParseCount(value, 0, kLargest), number));
    WEFT_ASSIGN_OR_RETURN(const IndexSet set, masks ? ParseMask(value) : IndexSet::Of(number));
    if (set.empty()) return Invalid("the mask ", Quoted(value), " is empty");
    sets.insert(sets.end(), count, set);
  }
  if (sets.empty()) return Invalid("the list is empty");
  return sets;
}

}  // namespace weft
