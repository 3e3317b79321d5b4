#include "rpc/client_relay.h"

#include <grpcpp/generic/generic_stub.h>
#include <unistd.h>

#include <future>

#include "daemon/agent/uplink.h"
#include "os/process.h"
#include "rpc/channel.h"
#include "tests/unit/support/matchers.h"
#include "tests/unit/support/temporary_directory.h"
#include "weft/v1/controller.methods.h"
#include "weft/v1/controller.pb.h"

namespace weft {
namespace {

// Stands in for the controller. Most methods answer with their path, the caller's metadata and the
// request. It reads every message as a v1::Name.
class EchoingController : public ServiceByPath {
 public:
  static constexpr const char* kAgentsMethod = "/weft.v1.Agents/Renew";
  static constexpr int kParts = 3;

  EchoingController() {
    for (const char* path : methods::kUnaryPaths) {
      if (Text(path) != methods::kAttendJob.path) AddEcho(path);
    }
    AddEcho(kAgentsMethod);
    for (const char* path : methods::kStreamingPaths) {
      AddStreaming<v1::Name, v1::Name>(path, [path](auto& context, auto& request, auto& writer) {
        for (int part = 0; part < kParts; ++part) writer.Write(Echo(path, context, request));
        return grpc::Status(grpc::StatusCode::OUT_OF_RANGE, "no more");
      });
    }
    AddUnary<v1::Attendance, v1::Empty>(
        methods::kAttendJob.path, [this](auto& context, auto& request, auto& /*reply*/) {
          if (request.hung_up()) {
            hung_up_job = request.job();
          } else {
            ++open_calls;
            WaitUntil(kUnlimited, [&context] { return context.IsCancelled(); });
            --open_calls;
          }
          return grpc::Status::OK;
        });
  }

  std::atomic<int> open_calls = 0;  // Of AttendJob.
  std::atomic<uint32_t> hung_up_job = 0;

 private:
  static v1::Name Echo(Text path, const grpc::ServerContext& context, const v1::Name& request) {
    std::string text(path);
    for (const auto& [key, value] : context.client_metadata()) {
      if (key.starts_with("weft-"))
        absl::StrAppend(&text, " ", Text(key.data(), key.size()), "=",
                        Text(value.data(), value.size()));
    }
    v1::Name reply;
    reply.set_name(absl::StrCat(text, " ", request.name().substr(0, 10)));
    return reply;
  }

  void AddEcho(const char* path) {
    AddUnary<v1::Name, v1::Name>(path, [path](auto& context, auto& request, auto& reply) {
      reply = Echo(path, context, request);
      return grpc::Status::OK;
    });
  }
};

class ClientRelayTest : public testing::Test {
 protected:
  ClientRelayTest() {
    const auto ignore = [](const std::string&) {};
    controller_listener_.Start(*ListenOn(directory_ / "controller", 0600), {&controller_}, ignore);
    uplink_.SetAttached(*OpenChannel(directory_ / "controller"));
    relay_listener_.Start(*ListenOn(directory_ / "relay", 0600), {&relay_}, ignore);
    channel_ = *OpenChannel(directory_ / "relay");
  }
  ~ClientRelayTest() override {
    relay_listener_.Stop();
    controller_listener_.Stop();
  }

  absl::StatusOr<std::string> Ask(const char* path, const std::string& text = "hello",
                                  grpc::ClientContext&& context = {}) {
    v1::Name request;
    request.set_name(text);
    v1::Name reply;
    WEFT_RETURN_IF_ERROR(FromGrpc(CallUnary(*channel_, path, context, request, reply)));
    return reply.name();
  }

  // Returns once the call has reached the controller.
  std::future<grpc::Status> BeginAttending(uint32_t job, grpc::ClientContext& context) {
    auto call = std::async(std::launch::async, [this, job, &context] {
      v1::Attendance request;
      request.set_job(job);
      v1::Empty reply;
      return CallUnary(*channel_, methods::kAttendJob.path, context, request, reply);
    });
    EXPECT_TRUE(WaitUntil(kPatience, [this] { return controller_.open_calls == 1; }));
    return call;
  }

  static constexpr Duration kPatience{60};
  const std::string identity_ = absl::StrCat(" weft-gid=", getegid(), " weft-uid=", geteuid());
  TemporaryDirectory directory_;
  EchoingController controller_;
  Listener controller_listener_;
  Uplink uplink_{"unused"};
  Listener relay_listener_;
  ClientRelay relay_{relay_listener_, [this] { return uplink_.Attached(); }};
  std::shared_ptr<grpc::Channel> channel_;
};

TEST_F(ClientRelayTest, PassesOnEachUnaryMethodAsItsCaller) {
  for (const char* path : methods::kUnaryPaths) {
    if (Text(path) == methods::kAttendJob.path) continue;
    EXPECT_EQ(Ask(path).value_or("failed"), absl::StrCat(path, identity_, " hello"));
  }
}

TEST_F(ClientRelayTest, PassesOnEachPartOfAStreamAndItsStatus) {
  for (const char* path : methods::kStreamingPaths) {
    grpc::ClientContext context;
    const auto reader = CallStreaming<v1::Name>(*channel_, path, context, v1::Name());
    std::vector<std::string> parts;
    for (v1::Name part; reader->Read(&part);) parts.push_back(part.name());
    EXPECT_EQ(parts, std::vector(EchoingController::kParts, absl::StrCat(path, identity_, " ")));
    EXPECT_EQ(FromGrpc(reader->Finish()), absl::OutOfRangeError("no more"));
  }
}

TEST_F(ClientRelayTest, PassesOnNoOtherService) {
  EXPECT_EQ(Ask(EchoingController::kAgentsMethod).status().code(),
            absl::StatusCode::kUnimplemented);
  channel_ = *OpenChannel(directory_ / "controller");
  EXPECT_OK(Ask(EchoingController::kAgentsMethod));
}

TEST_F(ClientRelayTest, AClientCanBeAnonymousButCannotNameAnotherUser) {
  grpc::ClientContext context;
  SpeakFor({Uid(geteuid() + 1), Gid(getegid() + 1)}, context);
  MakeAnonymous(context);
  EXPECT_EQ(Ask(methods::kDescribe.path, "hello", std::move(context)).value_or("failed"),
            absl::StrCat(methods::kDescribe.path, " weft-anonymous=1", identity_, " hello"));
}

TEST_F(ClientRelayTest, RefusesARequestThatIsTooLarge) {
  EXPECT_OK(Ask(methods::kSubmit.path, std::string(kLargestRequestBytes - 100, 'x')));
  EXPECT_EQ(Ask(methods::kSubmit.path, std::string(kLargestRequestBytes, 'x')).status().code(),
            absl::StatusCode::kResourceExhausted);
}

TEST_F(ClientRelayTest, RefusesACallWithoutARequest) {
  for (const char* path : {methods::kDescribe.path, methods::kListJobs.path}) {
    grpc::ClientContext context;
    grpc::CompletionQueue queue;
    void* tag = nullptr;
    bool ok = false;
    [[maybe_unused]] const auto call =
        grpc::GenericStub(channel_).PrepareCall(&context, path, &queue);
    call->StartCall(&queue);
    queue.Next(&tag, &ok);
    call->WritesDone(&queue);
    queue.Next(&tag, &ok);
    grpc::Status status;
    call->Finish(&status, &queue);
    queue.Next(&tag, &ok);
    EXPECT_FAILS(FromGrpc(status), "the call has no request");
  }
}

TEST_F(ClientRelayTest, SaysWhenItHasNoController) {
  uplink_.SetAttached(nullptr);
  EXPECT_EQ(Ask(methods::kDescribe.path).status(), absl::UnavailableError(kNotRelayed));
}

TEST_F(ClientRelayTest, ReportsAClientThatHangsUp) {
  grpc::ClientContext context;
  [[maybe_unused]] const auto call = BeginAttending(7, context);
  context.TryCancel();
  EXPECT_TRUE(WaitUntil(
      kPatience, [this] { return controller_.open_calls == 0 && controller_.hung_up_job == 7; }));
}

TEST_F(ClientRelayTest, ReportsNoHangUpWhenTheAgentStops) {
  grpc::ClientContext context;
  [[maybe_unused]] const auto call = BeginAttending(7, context);
  relay_.Close();
  relay_listener_.Stop();  // It waits for the relay's handler.
  EXPECT_EQ(controller_.hung_up_job, 0);
}

}  // namespace
}  // namespace weft
