#include "rpc/listener.h"

#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <future>

#include "rpc/channel.h"
#include "tests/unit/support/matchers.h"
#include "tests/unit/support/temporary_directory.h"
#include "weft/v1/controller.grpc.pb.h"

namespace weft {
namespace {

// Compares the identity of each call with the one that its sender wrote into it.
class CallerCounter : public v1::Controller::Service {
 public:
  explicit CallerCounter(Listener& listener) : listener_(listener) {}

  grpc::Status WaitJob(grpc::ServerContext* context, const v1::JobRef* request,
                       v1::Empty* /*reply*/) override {
    std::this_thread::yield();
    const auto peer = listener_.PeerOfCall(*context);
    if (peer.ok()) ++(peer->uid.value() == request->id() ? right : wrong);
    return grpc::Status::OK;
  }

  std::atomic<int> right = 0;
  std::atomic<int> wrong = 0;

 private:
  Listener& listener_;
};

// Descriptors are reused at once when callers hang up early, which must not confuse their
// identities.
TEST(Listener, ACallNeverGetsTheIdentityOfALaterConnection) {
  if (geteuid() != 0) GTEST_SKIP() << "connecting as several users needs root";
  const TemporaryDirectory directory;
  ASSERT_EQ(chmod((directory / ".").c_str(), 0755), 0);
  const std::string path = directory / "weft.sock";
  Listener listener;
  CallerCounter counter(listener);
  listener.Start(*ListenOn(path, 0666), {&counter}, [](const std::string&) {});
  {
    std::vector<std::jthread> callers;
    for (const uid_t uid : {60001U, 60002U, 60003U}) {
      callers.emplace_back([&path, uid] {
        for (int call = 0; call < 300; ++call) {
          syscall(SYS_setresuid, -1, uid, -1);  // For this thread alone.
          const auto channel = OpenChannel(path);
          syscall(SYS_setresuid, -1, 0, -1);
          ASSERT_OK(channel);
          grpc::ClientContext context;
          context.set_deadline(std::chrono::system_clock::now() +
                               std::chrono::microseconds(call % 10 == 0 ? 30'000'000 : call * 10));
          v1::JobRef request;
          request.set_id(uid);
          v1::Empty reply;
          v1::Controller::NewStub(*channel)->WaitJob(&context, request, &reply);
        }
      });
    }
  }
  listener.Stop();
  EXPECT_GE(counter.right, 90);
  EXPECT_EQ(counter.wrong, 0);
}

TEST(Socket, APathMayBeLongerThanAnAddress) {
  const TemporaryDirectory directory;
  const std::string path = directory / (std::string(200, 'd') + "/weft.sock");
  ASSERT_OK(MakeParents(path));
  const auto listening = ListenOn(path, 0600);
  ASSERT_OK(listening);
  EXPECT_OK(ConnectTo(path));
}

TEST(ListenOn, ASocketThatIsReplacedIsNeverSeenWithAnotherMode) {
  const TemporaryDirectory directory;
  const std::string path = directory / "socket";
  ASSERT_OK(ListenOn(path, 0666));
  auto replaced = std::async(std::launch::async, [&path] {
    for (int round = 0; round < 2000; ++round) EXPECT_OK(ListenOn(path, 0666));
  });
  int wrong = 0;
  while (replaced.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
    struct stat facts{};
    wrong += stat(path.c_str(), &facts) != 0 || (facts.st_mode & ALLPERMS) != 0666 ? 1 : 0;
  }
  EXPECT_EQ(wrong, 0);
}

// With so many requests, the queue is still handing them back when the listener ends.
TEST(Listener, RequestsThatNoCallHasMetComeBackBeforeItsServerEnds) {
  constexpr int kRequests = 20'000;
  struct Request {
    grpc::ServerContext context;
    v1::JobRef message;
    grpc::ServerAsyncResponseWriter<v1::Empty> writer{&context};
  };
  const TemporaryDirectory directory;
  v1::Controller::WithAsyncMethod_WaitJob<v1::Controller::Service> service;
  std::atomic<int> unmet = 0;
  {
    Listener listener(1);
    listener.Start(*ListenOn(directory / "weft.sock", 0600), {&service}, [](const std::string&) {});
    for (int i = 0; i < kRequests; ++i) {
      const auto request = std::make_shared<Request>();
      service.RequestWaitJob(&request->context, &request->message, &request->writer,
                             listener.arrivals(), listener.arrivals(),
                             CallQueue::Tag([request, &unmet](bool has_come) {
                               std::this_thread::yield();
                               unmet += has_come ? 0 : 1;
                             }));
    }
  }
  EXPECT_EQ(unmet, kRequests);
}

}  // namespace
}  // namespace weft
