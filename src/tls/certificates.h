// Keys and X.509 certificates. They are passed as PEM, and one text may hold a key and its
// certificate.
#pragma once

#include <string>

#include "base/status.h"
#include "base/time.h"

namespace weft {

absl::StatusOr<std::string> NewPrivateKey();
// The result is DER, not PEM.
absl::StatusOr<std::string> PublicKeyOf(Text private_key);

struct Subject {
  std::string common_name;
  std::string dns_name;  // Empty for an authority.
  Duration lifetime{};
};
// Returns a new key and its self-signed certificate.
absl::StatusOr<std::string> NewAuthority(const Subject& subject);
// Signs a certificate that serves for both the client's and the server's end of a connection.
absl::StatusOr<std::string> Certify(Text authority, Text public_key, const Subject& subject);

struct CertificateFacts {
  std::string dns_name;
  Time issued;
  Time expires;
  std::string der;
  std::string pem;  // Without any key.
};
absl::StatusOr<CertificateFacts> ReadCertificate(Text pem);
std::string CertificateFromDer(Text der);

}  // namespace weft
