#include "base/cow_vector.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <set>
#include <vector>

namespace weft {
namespace {

RC_GTEST_PROP(CowVector, ACopyKeepsItsValuesAndKnowsWhatHasChanged, ()) {
  const size_t size = *rc::gen::element<size_t>(1, 2, 31, 32, 33, 1024, 1025, 1100);
  CowVector<size_t> values;
  for (size_t index = 0; index < size; ++index) values.Set(index, index);
  const CowVector<size_t> earlier = values;
  const auto picks = *rc::gen::container<std::vector<size_t>>(rc::gen::inRange<size_t>(0, size));
  const std::set<size_t> changed(picks.begin(), picks.end());
  for (const size_t index : picks) values.Set(index, index + size);

  RC_ASSERT(values.size() == size);
  for (size_t index = 0; index < size; ++index) {
    RC_ASSERT(earlier[index] == index);
    RC_ASSERT(values[index] == index + (changed.contains(index) ? size : 0));
  }
  std::vector<size_t> visited;
  values.ForEachChange(earlier, [&visited](size_t index) { visited.push_back(index); });
  RC_ASSERT(visited == std::vector<size_t>(changed.begin(), changed.end()));
}

}  // namespace
}  // namespace weft
