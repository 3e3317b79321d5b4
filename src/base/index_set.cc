#include "base/index_set.h"

#include <algorithm>

#include "absl/strings/str_split.h"
#include "base/text.h"

namespace weft {

IndexSet IndexSet::From(std::vector<uint32_t> indexes) {
  std::ranges::sort(indexes);
  IndexSet set;
  for (const uint32_t index : indexes) {
    if (set.empty() || index > set.back()) set.Append(index);
  }
  return set;
}

IndexSet IndexSet::Of(uint32_t index) {
  IndexSet set;
  set.Append(index);
  return set;
}

absl::StatusOr<IndexSet::Run> IndexSet::ParseRun(Text text) {
  const size_t colon = text.find(':');
  const Text range = text.substr(0, colon);
  const size_t dash = range.find('-');
  Run run{.first = 0, .last = 0, .step = 1};
  WEFT_ASSIGN_OR_RETURN(run.first, ParseCount(range.substr(0, dash), 0, kMaxIndex));
  run.last = run.first;
  if (dash != Text::npos) {
    WEFT_ASSIGN_OR_RETURN(run.last, ParseCount(range.substr(dash + 1), 0, kMaxIndex));
  }
  if (colon != Text::npos) {
    WEFT_ASSIGN_OR_RETURN(run.step, ParseCount(text.substr(colon + 1), 1, kMaxIndex));
  }
  if (run.last < run.first) return Invalid("the range ", Quoted(text), " runs backwards");
  run.last -= (run.last - run.first) % run.step;
  if (run.last == run.first) run.step = 1;
  return run;
}

absl::StatusOr<IndexSet> IndexSet::Parse(Text text) {
  IndexSet set;
  bool ascending = true;
  uint64_t members = 0;
  for (const Text item : absl::StrSplit(text, ',')) {
    WEFT_ASSIGN_OR_RETURN(const Run run, ParseRun(item));
    members += ((run.last - run.first) / run.step) + 1;
    if (members > kMaxIndex + 1) return Invalid("it names over ", kMaxIndex + 1, " indexes");
    ascending = ascending && (set.empty() || set.back() < run.first);
    if (ascending && run.first == run.last) {
      set.Append(run.first);
    } else {
      set.runs_.push_back(run);
    }
  }
  if (ascending) return set;

  std::vector<bool> present(std::ranges::max(set.runs_, {}, &Run::last).last + 1);
  set.ForEach([&present](uint32_t index) { present[index] = true; });
  IndexSet sorted;
  for (uint32_t index = 0; index < present.size(); ++index) {
    if (present[index]) sorted.Append(index);
  }
  return sorted;
}

uint32_t IndexSet::size() const {
  uint32_t members = 0;
  for (const Run& run : runs_) members += ((run.last - run.first) / run.step) + 1;
  return members;
}

bool IndexSet::Contains(uint32_t index) const {
  const auto run = std::ranges::lower_bound(runs_, index, {}, &Run::last);
  return run != runs_.end() && run->first <= index && (index - run->first) % run->step == 0;
}

void IndexSet::ForEach(absl::FunctionRef<void(uint32_t)> visit) const {
  for (const Run& run : runs_) {
    for (uint32_t index = run.first; index <= run.last; index += run.step) visit(index);
  }
}

void IndexSet::Append(uint32_t index) {
  if (!runs_.empty()) {
    Run& run = runs_.back();
    if (run.first == run.last) run.step = index - run.last;
    if (index - run.last == run.step) {
      run.last = index;
      return;
    }
  }
  runs_.push_back({.first = index, .last = index, .step = 1});
}

void IndexSet::PopFront() {
  Run& run = runs_.front();
  if (run.first == run.last) {
    runs_.erase(runs_.begin());
  } else {
    run.first += run.step;
  }
}

IndexSet IndexSet::Filter(const IndexSet& other, bool keep_shared) const {
  IndexSet result;
  ForEach([&](uint32_t index) {
    if (other.Contains(index) == keep_shared) result.Append(index);
  });
  return result;
}

IndexSet IndexSet::Intersect(const IndexSet& other) const {
  return size() <= other.size() ? Filter(other, true) : other.Filter(*this, true);
}

IndexSet IndexSet::Minus(const IndexSet& other) const {
  // Tasks mostly leave an array from the front, which need not cost a walk over all the rest.
  if (!empty() && other.size() == 1 && other.front() == front()) {
    IndexSet rest = *this;
    rest.PopFront();
    return rest;
  }
  return Filter(other, false);
}

std::string IndexSet::ToString() const {
  if (runs_.size() == 1 && step() > 1 && size() > 2) {
    return absl::StrCat(front(), "-", back(), ":", step());
  }
  return ToRanges();
}

std::string IndexSet::ToRanges() const {
  std::vector<std::pair<uint32_t, uint32_t>> spans;
  const auto add = [&spans](uint32_t first, uint32_t last) {
    if (!spans.empty() && spans.back().second + 1 == first) {
      spans.back().second = last;
    } else {
      spans.emplace_back(first, last);
    }
  };
  for (const Run& run : runs_) {
    if (run.step == 1) {
      add(run.first, run.last);
    } else {
      for (uint32_t index = run.first; index <= run.last; index += run.step) add(index, index);
    }
  }
  std::string text;
  for (const auto& [first, last] : spans) {
    absl::StrAppend(&text, text.empty() ? "" : ",", first);
    if (last != first) absl::StrAppend(&text, "-", last);
  }
  return text;
}

std::string IndexSet::ToList() const {
  std::string text;
  ForEach([&text](uint32_t index) { absl::StrAppend(&text, text.empty() ? "" : ",", index); });
  return text;
}

}  // namespace weft
