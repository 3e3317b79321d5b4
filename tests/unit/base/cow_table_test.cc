#include "base/cow_table.h"

#include <vector>

#include "tests/unit/support/matchers.h"

namespace weft {
namespace {

std::vector<int> Values(const CowTable<int>& table) {
  std::vector<int> values;
  table.ForEach([&values](int value) { values.push_back(value); });
  return values;
}

TEST(CowTable, ASnapshotDoesNotSeeLaterChanges) {
  CowTable<int> table;
  table.Set(1000, 3);
  table.Set(1, 1);
  table.Set(2, 2);
  const CowTable<int> before = table.Snapshot();
  table.Set(1, 10);
  table.Erase(1000);
  table.Set(3, 30);
  EXPECT_THAT(Values(before), testing::ElementsAre(1, 2, 3));
  EXPECT_THAT(Values(table), testing::ElementsAre(10, 2, 30));
  EXPECT_EQ(table.Find(1000), nullptr);
}

}  // namespace
}  // namespace weft
