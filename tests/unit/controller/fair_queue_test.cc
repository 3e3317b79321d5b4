#include "daemon/controller/fair_queue.h"

#include "tests/unit/support/matchers.h"

namespace weft {
namespace {

TEST(FairQueue, SendersTakeTurnsAndEachKeepsItsOrder) {
  FairQueue<int, char> queue;
  for (const char item : {'a', 'b', 'c'}) queue.Push(1, item);
  queue.Push(2, 'X');
  EXPECT_EQ(queue.CountOf(1), 3);
  std::string order(1, queue.Pop());
  queue.Push(3, 'Y');
  while (!queue.empty()) order += queue.Pop();
  EXPECT_EQ(order, "aXbYc");
}

}  // namespace
}  // namespace weft
