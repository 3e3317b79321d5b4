#include "failover/etcd.h"

#include <grpcpp/create_channel.h>

#include "os/file.h"
#include "tls/credentials.h"

namespace weft {

absl::StatusOr<std::unique_ptr<Etcd>> Etcd::Connect(const HostSettings& hosts) {
  auto client = std::make_unique<Etcd>();
  client->servers_ = hosts.etcd_servers;
  client->credentials_ = grpc::InsecureChannelCredentials();
  if (hosts.etcd_credentials.empty()) return client;
  grpc::SslCredentialsOptions files;
  WEFT_ASSIGN_OR_RETURN(files.pem_root_certs, ReadFile(hosts.etcd_credentials + "/ca.pem"));
  WEFT_ASSIGN_OR_RETURN(files.pem_cert_chain, ReadFile(hosts.etcd_credentials + "/client.pem"));
  WEFT_ASSIGN_OR_RETURN(files.pem_private_key, ReadFile(hosts.etcd_credentials + "/client.key"));
  client->credentials_ = grpc::SslCredentials(files);
  return client;
}

absl::Status Etcd::Call(
    absl::FunctionRef<grpc::Status(const Channel&, grpc::ClientContext&)> call) {
  constexpr std::chrono::milliseconds kPatience(1500);
  std::unique_lock lock(mutex_);
  if (!channel_)
    channel_ = grpc::CreateCustomChannel("dns:///" + servers_[attempts_++ % servers_.size()],
                                         credentials_, RemoteArguments());
  const Channel channel = channel_;
  lock.unlock();
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + kPatience);
  const absl::Status status = FromGrpc(call(channel, context));
  lock.lock();
  if (!status.ok() && channel_ == channel) channel_ = nullptr;
  return WithContext("etcd", status);
}

absl::StatusOr<etcd::TxnResponse> Etcd::Transact(const etcd::TxnRequest& request) {
  etcd::TxnResponse response;
  WEFT_RETURN_IF_ERROR(Call([&](const Channel& channel, grpc::ClientContext& context) {
    return etcd::KV::Stub(channel).Txn(&context, request, &response);
  }));
  return response;
}

absl::Status Etcd::Compact(int64_t revision) {
  etcd::CompactionRequest request;
  request.set_revision(revision);
  etcd::Reply reply;
  return Call([&](const Channel& channel, grpc::ClientContext& context) {
    return etcd::KV::Stub(channel).Compact(&context, request, &reply);
  });
}

absl::StatusOr<int64_t> Etcd::GrantLease(Duration life) {
  etcd::LeaseGrantRequest request;
  request.set_ttl(life.count());
  etcd::LeaseState state;
  WEFT_RETURN_IF_ERROR(Call([&](const Channel& channel, grpc::ClientContext& context) {
    return etcd::Lease::Stub(channel).LeaseGrant(&context, request, &state);
  }));
  return state.id();
}

absl::Status Etcd::RenewLease(int64_t lease) {
  etcd::LeaseId request;
  request.set_id(lease);
  etcd::LeaseState state;
  WEFT_RETURN_IF_ERROR(Call([&](const Channel& channel, grpc::ClientContext& context) {
    etcd::Lease::Stub stub(channel);
    const auto stream = stub.LeaseKeepAlive(&context);
    stream->WriteLast(request, {});
    const bool answered = stream->Read(&state);
    grpc::Status status = stream->Finish();
    return answered ? grpc::Status::OK : status.ok() ? grpc::Status::CANCELLED : status;
  }));
  return state.ttl() > 0 ? absl::OkStatus() : absl::NotFoundError("its lease in etcd has run out");
}

absl::Status Etcd::RevokeLease(int64_t lease) {
  etcd::LeaseId request;
  request.set_id(lease);
  etcd::Reply reply;
  return Call([&](const Channel& channel, grpc::ClientContext& context) {
    return etcd::Lease::Stub(channel).LeaseRevoke(&context, request, &reply);
  });
}

}  // namespace weft
