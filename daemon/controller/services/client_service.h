// Serves weft.v1.Controller, which sbatch, squeue and the other commands call. A change goes
// through the engine. A query is answered from a snapshot, on the thread of its call.
#pragma once

#include <type_traits>

#include "daemon/controller/services/service_context.h"
#include "daemon/controller/services/waiting_call.h"
#include "rpc/by_path.h"
#include "rpc/channel.h"
#include "rpc/listener.h"
#include "weft/v1/controller.methods.h"

namespace weft {

class ClientService final : public ServiceByPath {
 public:
  ClientService(Listener& listener, ServiceContext& services);

  // Call this once the listener has started.
  void AwaitCalls();

 private:
  // Each of these is defined after its handlers, in one of the files client_service_*.cc.
  void AddJobMethods();
  void AddQueryMethods();
  void AddWaitingMethods();
  void AddWatchMethod();
  void AddAdminMethods();
  void AddHostMethods();
  void AddHistoryMethods();
  void AddImportMethods();
  void AddArchiveMethods();
  void AddDiagnosticMethods();

  // The throttle counts a request as one call, or as the number that `weigh` returns.
  template <typename Request, typename Reply>
  void Add(methods::Unary<Request, Reply> method, Needs needs,
           absl::Status (*handler)(const ClientCall&, const Request&, Reply&),
           std::type_identity_t<int (*)(const Request&)> weigh = nullptr) {
    AddUnary<Request, Reply>(
        method.path, [=, this](grpc::ServerContext& context, const Request& request, Reply& reply) {
          return Serve(context, method.path, needs, weigh == nullptr ? 1 : weigh(request),
                       [&](const ClientCall& call) { return handler(call, request, reply); });
        });
  }

  template <typename Request, typename Part>
  void Add(methods::Streaming<Request, Part> method, Needs needs,
           absl::Status (*handler)(const ClientCall&, const Request&, grpc::ServerWriter<Part>&)) {
    AddStreaming<Request, Part>(
        method.path, [=, this](grpc::ServerContext& context, const Request& request,
                               grpc::ServerWriter<Part>& writer) {
          return Serve(context, method.path, needs, 1,
                       [&](const ClientCall& call) { return handler(call, request, writer); });
        });
  }

  // For methods whose calls wait for jobs. The request and the reply outlive the Wait.
  template <typename Request, typename Reply>
  void Add(methods::Unary<Request, Reply> method, Needs needs,
           absl::StatusOr<Wait> (*handler)(const ClientCall&, const Request&, Reply&)) {
    struct Messages {
      grpc::ServerAsyncResponseWriter<Reply> writer;
      Request request;
      Reply reply;
    };
    const int index = AddAsynchronous(method.path, grpc::internal::RpcMethod::NORMAL_RPC);
    requesters_.emplace_back([=, this](WaitingCall& call, WaitingCall::Method& bound, void* tag) {
      const std::shared_ptr<Messages> messages(
          new Messages{grpc::ServerAsyncResponseWriter<Reply>(&call.context())});
      bound = {method.path, needs,
               [=](const ClientCall& admitted) {
                 return handler(admitted, messages->request, messages->reply);
               },
               [messages](const absl::Status& status, void* finished) {
                 messages->writer.Finish(messages->reply, ToGrpc(status), finished);
               }};
      RequestAsyncUnary(index, &call.context(), &messages->request, &messages->writer,
                        listener_.arrivals(), listener_.arrivals(), tag);
    });
  }

  template <typename Request, typename Part>
  void Add(methods::Streaming<Request, Part> method, Needs needs,
           absl::StatusOr<Wait> (*handler)(const ClientCall&, const Request&, PartWriter<Part>)) {
    struct Messages {
      grpc::ServerAsyncWriter<Part> writer;
      Request request;
    };
    const int index = AddAsynchronous(method.path, grpc::internal::RpcMethod::SERVER_STREAMING);
    requesters_.emplace_back([=, this](WaitingCall& call, WaitingCall::Method& bound, void* tag) {
      const std::shared_ptr<Messages> messages(
          new Messages{grpc::ServerAsyncWriter<Part>(&call.context())});
      const auto write = [&call, &writer = messages->writer](const Part& part) {
        writer.Write(part, call.BeginWrite());
      };
      bound = {
          method.path, needs,
          [=](const ClientCall& admitted) { return handler(admitted, messages->request, write); },
          [messages](const absl::Status& status, void* finished) {
            messages->writer.Finish(ToGrpc(status), finished);
          }};
      RequestAsyncServerStreaming(index, &call.context(), &messages->request, &messages->writer,
                                  listener_.arrivals(), listener_.arrivals(), tag);
    });
  }

  // Fills in the method, and then asks gRPC for its next call, which returns the tag on arrival.
  using Requester = std::function<void(WaitingCall&, WaitingCall::Method&, void* tag)>;
  void AwaitCall(const Requester& requester);

  grpc::Status Serve(const grpc::ServerContext& context, const char* path, Needs needs, int weight,
                     absl::FunctionRef<absl::Status(const ClientCall&)> handler);

  Listener& listener_;
  ServiceContext& services_;
  std::vector<Requester> requesters_;  // One for each method whose calls wait.
  WaitingRoom room_;
};

}  // namespace weft
