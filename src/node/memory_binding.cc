#include "node/memory_binding.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "base/text.h"

namespace weft {

absl::StatusOr<MemoryBinding> ParseMemoryBinding(Text text) {
  using enum MemoryBinding::Kind;
  MemoryBinding binding;
  std::string& list = binding.list;
  bool masks = false;
  for (const std::string& word : SplitList(absl::AsciiStrToLower(text))) {
    if (word == "q" || word == "quiet" || word == "v" || word == "verbose") {
      binding.verbose = word[0] == 'v';
    } else if (word == "p" || word == "prefer") {
      binding.prefer = true;
    } else if (word == "sort" || word == "nosort") {
      continue;  // Only a module for the Xeon Phi sorts pages.
    } else if (word.starts_with("map_mem:") || word.starts_with("mask_mem:")) {
      binding.kind = kListed;
      masks = word.starts_with("mask");
      list = word.substr(word.find(':') + 1);
      binding.type = word.substr(0, word.find(':') + 1);
    } else if (binding.kind == kListed) {
      absl::StrAppend(&list, ",", word);
    } else if (word == "no" || word == "none" || word == "local" || word == "rank") {
      binding.kind = word == "local" ? kLocal : word == "rank" ? kRank : kNone;
      binding.type = word == "no" ? "none" : word;
    } else {
      return Invalid(
          Quoted(word),
          " is not quiet, verbose, prefer, none, local, rank, map_mem:LIST or mask_mem:LIST");
    }
  }
  if (binding.kind == kListed)
    WEFT_RETURN_IF_ERROR(Assign(ParseBindingList(list, masks), binding.listed));
  if (binding.prefer && binding.kind == kNone) binding.kind = kLocal;
  return binding;
}

absl::StatusOr<IndexSet> NumaNodesOfTask(const MemoryBinding& binding, const NumaNodes& machine,
                                         uint32_t local_id, const Cpus& cpus) {
  using enum MemoryBinding::Kind;
  if (binding.kind == kNone || machine.numbers.empty()) return IndexSet();
  if (binding.kind == kRank)
    return IndexSet::Of(machine.numbers[local_id % machine.numbers.size()]);
  if (binding.kind == kListed) {
    const IndexSet& listed = binding.listed[local_id % binding.listed.size()];
    const IndexSet all = IndexSet::From(machine.numbers);
    if (listed.Minus(all).empty()) return listed;
    return Invalid("--mem-bind names the NUMA nodes ", listed.ToRanges(), ", and the machine has ",
                   all.ToRanges());
  }
  std::vector<uint32_t> local;
  for (size_t i = 0; i < machine.numbers.size(); ++i) {
    if (std::ranges::any_of(cpus, [&](uint32_t cpu) { return machine.cpus[i].Contains(cpu); }))
      local.push_back(machine.numbers[i]);
  }
  return IndexSet::From(std::move(local));
}

}  // namespace weft
