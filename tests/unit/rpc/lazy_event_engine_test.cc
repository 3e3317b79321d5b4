#include "rpc/lazy_event_engine.h"

#include <grpc/event_engine/event_engine.h>
#include <grpc/grpc.h>
#include <unistd.h>

#include <future>

#include "os/file.h"
#include "tests/unit/support/matchers.h"

namespace weft {
namespace {

size_t CountThreads() { return ListDirectory("/proc/self/task").value().size(); }

// Exits with 0 if the engine has threads only once it has been given work, and does that work.
[[noreturn]] void UseTheEngine() {
  grpc_init();
  StartEventEngineOnDemand();
  const size_t before = CountThreads();
  const auto engine = grpc_event_engine::experimental::CreateEventEngine();
  const size_t unused = CountThreads();
  std::promise<void> ran;
  engine->RunAfter(std::chrono::milliseconds(1), [&ran] { ran.set_value(); });
  ran.get_future().wait();
  _exit(unused == before && CountThreads() > before ? 0 : 1);
}

// The setting lasts as long as the process, so the test has a process of its own.
TEST(LazyEventEngine, StartsItsThreadsWhenItIsFirstUsed) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(UseTheEngine(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace weft
