// Serves weft.v1.Controller, which sbatch, squeue and the other commands call. A change goes
// through the engine. A query is answered from a snapshot, on the thread of its call.
#pragma once

#include <type_traits>

#include "daemon/controller/service_context.h"
#include "rpc/by_path.h"
#include "rpc/listener.h"
#include "weft/v1/controller.methods.h"

namespace weft {

// What a handler knows about the call that it serves.
struct ClientCall {
  const Caller& caller;
  const grpc::ServerContext& context;
  bool relayed;  // It came through the agent of another host.
  ServiceContext& services;
  Engine& engine;

  bool IsCancelled() const { return context.IsCancelled(); }
  // Runs the event on the core, and returns its result once its changes are committed.
  template <typename Event>
  auto Commit(Event event) const {
    return engine.Call(caller, std::move(event));
  }
  // The same for an administrative change. If the event succeeds, its batch has the audit record.
  template <typename Event>
  auto CommitAudited(const AuditedChange& change, Event event) const {
    return Commit([&](Core& core) {
      auto result = event(core);
      if (result.ok()) core.Audit(caller, change);
      return result;
    });
  }
  // For an action outside the core, such as a backup. It may be taken only if this succeeds.
  absl::Status Audit(const AuditedChange& change) const {
    return CommitAudited(change, [](Core& /*core*/) { return absl::OkStatus(); });
  }
  // Reads ended jobs from the database, for the functions that take a HistoryReader.
  auto History() const {
    return [&archive = services.archive](const HistoryQuery& query, JobVisitor visit) {
      return archive.ReadEnded(query, visit);
    };
  }
};

class ClientService final : public ServiceByPath {
 public:
  ClientService(Listener& listener, ServiceContext& services);

 private:
  // Who gets as far as a method's handler. The handler or the core may require more.
  enum class Needs : uint8_t {
    kAnyone,
    kUserOrNodeRoot,  // As kUser, or root on a compute node.
    kUser,            // A user whose identity the calling host is trusted to give.
    kRoot,            // Root or the controller's own user. An AdminLevel is not enough.
  };

  // Each of these is defined after its handlers, in one of the files client_service_*.cc.
  void AddJobMethods();
  void AddQueryMethods();
  void AddAdminMethods();
  void AddHostMethods();
  void AddHistoryMethods();
  void AddImportMethods();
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

  // Identifies, authorises and throttles the caller, and then runs and counts the handler.
  grpc::Status Serve(const grpc::ServerContext& context, const char* path, Needs needs, int weight,
                     absl::FunctionRef<absl::Status(const ClientCall&)> handler);

  Listener& listener_;
  ServiceContext& services_;
};

}  // namespace weft
