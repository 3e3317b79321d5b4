// The cluster's own certificate authority, which only its controllers hold.
#pragma once

#include <string>

#include "model/hosts.h"
#include "tls/credentials.h"
#include "weft/agent/agent.pb.h"

namespace weft {

class Authority {
 public:
  // Refuses to replace one.
  static absl::Status Create(const std::string& path, const std::string& cluster);
  // NotFound if there is none.
  static absl::StatusOr<Authority> Load(const std::string& path);

  // For this controller.
  const Credentials& credentials() const { return credentials_; }
  // Of 32 bytes, and the same on every controller.
  std::string KeyFor(Text purpose) const;

  std::string MakeToken(const agent::TokenClaims& claims, const HostSettings& hosts) const;
  // Fails unless the token is this authority's, is for that host, and has not expired.
  absl::StatusOr<agent::TokenClaims> CheckToken(Text token, Text host, Time now) const;
  absl::StatusOr<std::string> CertifyHost(Text host, const std::string& enrolment, Text public_key,
                                          Duration lifetime) const;

 private:
  std::string pem_;
  std::string der_;
  Credentials credentials_;
};

absl::StatusOr<agent::Token> ReadToken(Text text);
// Stands for a host's first key in all its certificates.
std::string EnrolmentOf(Text public_key);

}  // namespace weft
