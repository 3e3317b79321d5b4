#include "base/index_set.h"

#include <random>
#include <set>

#include "absl/strings/str_join.h"
#include "tests/unit/support/matchers.h"

namespace weft {
namespace {

using Model = std::set<uint32_t>;

std::pair<IndexSet, Model> Draw(std::mt19937& dice) {
  std::vector<std::string> items;
  Model model;
  for (uint32_t left = 1 + (dice() % 4); left > 0; --left) {
    const uint32_t first = dice() % 60;
    const uint32_t last = first + (dice() % 3 == 0 ? 0 : dice() % 40);
    const uint32_t step = 1 + (dice() % 2 * (dice() % 6));
    items.push_back(absl::StrCat(first, "-", last, ":", step));
    for (uint32_t index = first; index <= last; index += step) model.insert(index);
  }
  return {*IndexSet::Parse(absl::StrJoin(items, ",")), model};
}

void ExpectSame(const IndexSet& set, const Model& model) {
  EXPECT_EQ(set.ToList(), absl::StrJoin(model, ","));
  EXPECT_EQ(set.ToString(), IndexSet::From({model.begin(), model.end()}).ToString());
  if (!set.empty()) {
    EXPECT_EQ(*IndexSet::Parse(set.ToCompact()), set);
  }
}

TEST(IndexSet, AgreesWithAPlainSet) {
  std::mt19937 dice(1);  // NOLINT(bugprone-random-generator-seed): a failure is to be repeatable.
  for (int round = 0; round < 3000 && !HasFailure(); ++round) {
    const auto [a, a_model] = Draw(dice);
    const auto [b, b_model] = Draw(dice);
    SCOPED_TRACE(a.ToString() + " and " + b.ToString());
    Model both;
    Model only;
    Model either = b_model;
    for (const uint32_t index : a_model) {
      (b_model.contains(index) ? both : only).insert(index);
      either.insert(index);
    }
    ExpectSame(a, a_model);
    ExpectSame(a.Intersect(b), both);
    ExpectSame(a.Minus(b), only);
    ExpectSame(IndexSet::Union({a, b}), either);
    EXPECT_EQ(a == b, a_model == b_model);
  }
}

TEST(IndexSet, ManyRunsLoseOnlyWhatIsTaken) {
  IndexSet set = *IndexSet::Parse("0-999");
  Model model;
  set.ForEach([&model](uint32_t index) { model.insert(index); });
  for (uint32_t round = 0; round < 990; ++round) {
    const uint32_t index = round * 373 % 1000;
    set = set.Minus(IndexSet::Of(index));
    model.erase(index);
    ASSERT_EQ(set.ToList(), absl::StrJoin(model, ",")) << index;
  }
}

TEST(IndexSet, ALongRunWithAHoleIsStoredInFewWords) {
  EXPECT_EQ(IndexSet::Parse("0-999998:2")->Minus(IndexSet::Of(5000)).ToCompact(),
            "0-4998:2,5002-999998:2");
  EXPECT_EQ(IndexSet::Parse("0-8:2,11")->ToCompact(), "0,2,4,6,8,11");
}

}  // namespace
}  // namespace weft
