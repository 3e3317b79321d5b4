// Keys and X.509 certificates. They are passed as PEM, and one text may hold a key and its
// certificate.
#pragma once

#include <string>

#include "base/status.h"
#include "base/time.h"

namespace weft {

absl::StatusOr<std::string> NewPrivateKey();
// In DER.
absl::StatusOr<std::string> PublicKeyOf(Text private_key);

struct Subject {
  std::string common_name;
  std::string dns_name;  // Empty for an authority.
  Duration lifetime{};
};
// A new key, and a certificate that it has signed for itself.
absl::StatusOr<std::string> NewAuthority(const Subject& subject);
// For either end of a connection.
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
