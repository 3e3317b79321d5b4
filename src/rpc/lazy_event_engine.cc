#include "rpc/lazy_event_engine.h"

#include <grpc/event_engine/event_engine.h>

#include <memory>
#include <utility>

// gRPC exports this function but installs no header for it. The public CreateEventEngine would call
// the factory that this file sets.
namespace grpc_event_engine::experimental {
std::unique_ptr<EventEngine> DefaultEventEngineFactory();
}  // namespace grpc_event_engine::experimental

namespace weft {
namespace {

namespace engine = grpc_event_engine::experimental;

// Passes every call on to gRPC's own engine, which the first call starts.
class LazyEventEngine final : public engine::EventEngine {
 public:
  absl::StatusOr<std::unique_ptr<Listener>> CreateListener(
      Listener::AcceptCallback on_accept, absl::AnyInvocable<void(absl::Status)> on_shutdown,
      const engine::EndpointConfig& config,
      std::unique_ptr<engine::MemoryAllocatorFactory> allocators) override {
    return Real().CreateListener(std::move(on_accept), std::move(on_shutdown), config,
                                 std::move(allocators));
  }
  ConnectionHandle Connect(OnConnectCallback on_connect, const ResolvedAddress& address,
                           const engine::EndpointConfig& config, engine::MemoryAllocator allocator,
                           Duration timeout) override {
    return Real().Connect(std::move(on_connect), address, config, std::move(allocator), timeout);
  }
  bool CancelConnect(ConnectionHandle handle) override { return Real().CancelConnect(handle); }
  bool IsWorkerThread() override { return Real().IsWorkerThread(); }
  std::unique_ptr<DNSResolver> GetDNSResolver(
      const DNSResolver::ResolverOptions& options) override {
    return Real().GetDNSResolver(options);
  }
  void Run(Closure* closure) override { Real().Run(closure); }
  void Run(absl::AnyInvocable<void()> closure) override { Real().Run(std::move(closure)); }
  TaskHandle RunAfter(Duration when, Closure* closure) override {
    return Real().RunAfter(when, closure);
  }
  TaskHandle RunAfter(Duration when, absl::AnyInvocable<void()> closure) override {
    return Real().RunAfter(when, std::move(closure));
  }
  bool Cancel(TaskHandle handle) override { return Real().Cancel(handle); }

 private:
  // The engine is never destroyed, since its work may outlast the channel that asked for it.
  static EventEngine& Real() {
    static const auto* const real =
        new std::shared_ptr<EventEngine>(engine::DefaultEventEngineFactory());
    return **real;
  }
};

}  // namespace

void StartEventEngineOnDemand() {
  engine::SetEventEngineFactory([] { return std::make_unique<LazyEventEngine>(); });
}

}  // namespace weft
