// Calls to an etcd cluster.
#pragma once

#include <grpcpp/security/credentials.h>

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "base/status.h"
#include "etcd/etcd.grpc.pb.h"
#include "model/hosts.h"

namespace weft {

namespace etcd = etcdserverpb;

// Each call goes to one server, and has a short time-out. After a failure, the next call goes to
// another server. Thread-safe.
class Etcd {
 public:
  static absl::StatusOr<std::unique_ptr<Etcd>> Connect(const HostSettings& hosts);

  absl::StatusOr<etcd::TxnResponse> Transact(const etcd::TxnRequest& request);
  absl::Status Compact(int64_t revision);
  absl::StatusOr<int64_t> GrantLease(Duration life);
  // Fails with NotFound once the etcd lease has expired.
  absl::Status RenewLease(int64_t lease);
  absl::Status RevokeLease(int64_t lease);

 private:
  using Channel = std::shared_ptr<grpc::Channel>;
  absl::Status Call(absl::FunctionRef<grpc::Status(const Channel&, grpc::ClientContext&)> call);

  std::vector<std::string> servers_;
  std::shared_ptr<grpc::ChannelCredentials> credentials_;
  std::mutex mutex_;
  size_t attempts_ = 0;
  Channel channel_;
};

}  // namespace weft
