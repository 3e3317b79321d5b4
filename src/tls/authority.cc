#include "tls/authority.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "os/file.h"
#include "rpc/origin.h"
#include "tls/certificates.h"
#include "tls/sealing.h"

namespace weft {
namespace {

constexpr Duration kLifetime = std::chrono::years(25);
constexpr Text kTokenPrefix = "weft1.";

}  // namespace

absl::Status Authority::Create(const std::string& path, const std::string& cluster) {
  constexpr size_t kLongestName = 64;
  if (Exists(path)) return Refused(path, " exists, and every host's certificate depends on it");
  WEFT_ASSIGN_OR_RETURN(const std::string pem,
                        NewAuthority({("Weft " + cluster).substr(0, kLongestName), "", kLifetime}));
  return SaveFile(path, pem, 0600);
}

absl::StatusOr<Authority> Authority::Load(const std::string& path) {
  Authority authority;
  WEFT_ASSIGN_OR_RETURN(authority.pem_, ReadFile(path));
  WEFT_ASSIGN_OR_RETURN(const CertificateFacts facts,
                        WithContext(path, ReadCertificate(authority.pem_)));
  WEFT_ASSIGN_OR_RETURN(const std::string key, NewPrivateKey());
  WEFT_ASSIGN_OR_RETURN(const std::string public_key, PublicKeyOf(key));
  WEFT_ASSIGN_OR_RETURN(
      const std::string certificate,
      WithContext(path,
                  Certify(authority.pem_, public_key,
                          {"controller", std::string(kControllerCertificateName), kLifetime})));
  authority.der_ = facts.der;
  authority.credentials_ = {facts.pem, key + certificate};
  return authority;
}

// Ignores line ends, which may differ in another controller's copy of the file.
std::string Authority::KeyFor(Text purpose) const {
  return Seal(absl::StrJoin(SplitLines(absl::StripAsciiWhitespace(pem_)), ""), purpose);
}

std::string Authority::MakeToken(const agent::TokenClaims& claims,
                                 const HostSettings& hosts) const {
  agent::Token token;
  token.set_claims(claims.SerializeAsString());
  token.set_seal(Seal(KeyFor("tokens"), token.claims()));
  token.set_authority(der_);
  for (const ControllerHost& host : hosts.controllers)
    token.add_controllers(JoinAddress(host.address, hosts.controller_port));
  return absl::StrCat(kTokenPrefix, absl::WebSafeBase64Escape(token.SerializeAsString()));
}

absl::StatusOr<agent::TokenClaims> Authority::CheckToken(Text token, Text host, Time now) const {
  const agent::Token read = ReadToken(token).value_or(agent::Token());
  agent::TokenClaims claims;
  if (!HasSeal(KeyFor("tokens"), read.claims(), read.seal()) ||
      !claims.ParseFromString(read.claims()))
    return Denied("the token is not one of this cluster's");
  if (claims.reusable_id().empty() && UnixSeconds(now) >= claims.expires())
    return Denied("the token expired ", FormatCompact(now - FromUnixSeconds(claims.expires())),
                  " ago");
  WEFT_ASSIGN_OR_RETURN(const std::vector<std::string> names, ExpandHostList(claims.hosts()));
  if (std::ranges::count(names, host) == 0)
    return Denied("the token is for ", claims.hosts(), ", and not for ", Quoted(host));
  return claims;
}

absl::StatusOr<std::string> Authority::CertifyHost(Text host, const std::string& enrolment,
                                                   Text public_key, Duration lifetime) const {
  return Certify(pem_, public_key,
                 {enrolment, absl::StrCat(host, kHostCertificateSuffix), lifetime});
}

absl::StatusOr<agent::Token> ReadToken(Text text) {
  text = absl::StripAsciiWhitespace(text);
  std::string bytes;
  agent::Token token;
  if (absl::ConsumePrefix(&text, kTokenPrefix) && absl::WebSafeBase64Unescape(text, &bytes) &&
      token.ParseFromString(bytes) && !token.controllers().empty())
    return token;
  return Invalid("that is not all of a token, as `weft token` prints it");
}

std::string EnrolmentOf(Text public_key) {
  constexpr size_t kBytes = 16;
  return absl::BytesToHexString(Seal("enrolment", public_key).substr(0, kBytes));
}

}  // namespace weft
