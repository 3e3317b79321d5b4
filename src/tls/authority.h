// The cluster's own certificate authority, which only its controllers hold.
#pragma once

#include <string>

#include "model/hosts.h"
#include "tls/credentials.h"
#include "weft/agent/agent.pb.h"

namespace weft {

class Authority {
 public:
  // Writes a new authority to `path`. Refuses to replace an existing one.
  static absl::Status Create(const std::string& path, const std::string& cluster);
  // Fails with NotFound if the file does not exist.
  static absl::StatusOr<Authority> Load(const std::string& path);

  // This controller's own key and certificate.
  const Credentials& credentials() const { return credentials_; }
  // Derives a key of 32 bytes for `purpose`. Every controller derives the same key.
  std::string KeyFor(Text purpose) const;

  std::string MakeToken(const agent::TokenClaims& claims, const HostSettings& hosts) const;
  // Fails unless the token was made by this authority, covers `host`, and has not expired. The
  // core checks whether a reusable token has expired or is revoked.
  absl::StatusOr<agent::TokenClaims> CheckToken(Text token, Text host, Time now) const;
  absl::StatusOr<std::string> CertifyHost(Text host, const std::string& enrolment, Text public_key,
                                          Duration lifetime) const;

 private:
  std::string pem_;
  std::string der_;
  Credentials credentials_;
};

absl::StatusOr<agent::Token> ReadToken(Text text);
// A digest of the key with which a host joined. All of the host's certificates carry it.
std::string EnrolmentOf(Text public_key);

}  // namespace weft
