// The folder that a host keeps once it has joined the cluster.
//
//   identity.pem   Its key and certificate.      config   The configuration, whole.
//   authority.pem  The cluster's certificate.    etc/     The same for people, and the sockets.
//   port           The node's own Port=, which the configuration lacks if scontrol created the
//   node.
#pragma once

#include <string>

#include "tls/certificates.h"
#include "tls/credentials.h"
#include "weft/v1/cluster.pb.h"

namespace weft {

class HostFolder {
 public:
  explicit HostFolder(std::string path) : path_(std::move(path)) {}

  const std::string& path() const { return path_; }
  std::string IdentityPath() const { return path_ + "/identity.pem"; }
  std::string AuthorityPath() const { return path_ + "/authority.pem"; }
  std::string ConfigPath() const { return path_ + "/etc/slurm.conf"; }

  absl::Status Make(const std::string& authority) const;
  absl::Status SaveIdentity(Text key, Text certificate) const;
  absl::Status SaveConfig(const v1::ConfigText& config) const;
  // Zero stands for no port of its own.
  absl::Status SavePort(uint32_t port) const;
  uint32_t ReadPort() const;

  absl::StatusOr<Credentials> ReadCredentials() const;
  absl::StatusOr<CertificateFacts> ReadIdentity() const;
  absl::StatusOr<v1::ConfigText> ReadConfig() const;

 private:
  std::string path_;
};

}  // namespace weft
