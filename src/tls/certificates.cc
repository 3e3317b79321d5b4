#include "tls/certificates.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>

#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "os/process.h"

namespace weft {
namespace {

// A certificate is valid from this long before it is made, for hosts whose clocks are behind.
constexpr Duration kBackdating = std::chrono::days(1);

template <auto kFree>
struct Freer {
  void operator()(auto* object) const { kFree(object); }
};
using Bio = std::unique_ptr<BIO, Freer<BIO_free>>;
using Key = std::unique_ptr<EVP_PKEY, Freer<EVP_PKEY_free>>;
using Certificate = std::unique_ptr<X509, Freer<X509_free>>;

absl::Status Failure(Text what) {
  const char* reason = ERR_reason_error_string(ERR_get_error());
  ERR_clear_error();
  return Invalid(what, reason == nullptr ? "" : ": ", reason == nullptr ? "" : reason);
}

Bio Reading(Text text) {
  return Bio(BIO_new_mem_buf(text.empty() ? "" : text.data(), static_cast<int>(text.size())));
}

absl::StatusOr<std::string> Written(absl::FunctionRef<int(BIO*)> write) {
  const Bio bio(BIO_new(BIO_s_mem()));
  if (!bio || write(bio.get()) != 1) return Failure("cannot write a key or certificate");
  std::string text(BIO_ctrl_pending(bio.get()), '\0');
  BIO_read(bio.get(), text.data(), static_cast<int>(text.size()));
  return text;
}

Key ReadKey(Text pem) {
  return Key(PEM_read_bio_PrivateKey(Reading(pem).get(), nullptr, nullptr, nullptr));
}
Certificate Read(Text pem) {
  return Certificate(PEM_read_bio_X509(Reading(pem).get(), nullptr, nullptr, nullptr));
}

bool Extend(X509* certificate, X509* issuer, int id, const std::string& value) {
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, certificate, nullptr, nullptr, 0);
  const std::unique_ptr<X509_EXTENSION, Freer<X509_EXTENSION_free>> extension(
      X509V3_EXT_conf_nid(nullptr, &context, id, value.c_str()));
  return extension && X509_add_ext(certificate, extension.get(), -1) == 1;
}

// With a null `issuer`, makes an authority's self-signed certificate.
absl::StatusOr<std::string> Sign(EVP_PKEY* signer, X509* issuer, EVP_PKEY* key,
                                 const Subject& subject) {
  if (subject.dns_name.find_first_of(", :") != std::string::npos)
    return Invalid("a certificate cannot be for ", Quoted(subject.dns_name));
  const Certificate owned(X509_new());
  X509* made = owned.get();
  uint64_t serial = 0;
  const bool described =
      made != nullptr &&
      RAND_bytes(reinterpret_cast<unsigned char*>(&serial), sizeof serial) == 1 &&
      X509_set_version(made, X509_VERSION_3) == 1 &&
      ASN1_INTEGER_set_uint64(X509_get_serialNumber(made), serial) == 1 &&
      ASN1_TIME_set(X509_getm_notBefore(made), UnixSeconds(Now() - kBackdating)) != nullptr &&
      ASN1_TIME_set(X509_getm_notAfter(made), UnixSeconds(Now() + subject.lifetime)) != nullptr &&
      X509_NAME_add_entry_by_NID(
          X509_get_subject_name(made), NID_commonName, MBSTRING_UTF8,
          reinterpret_cast<const unsigned char*>(subject.common_name.c_str()), -1, -1, 0) == 1 &&
      X509_set_issuer_name(made, X509_get_subject_name(issuer == nullptr ? made : issuer)) == 1 &&
      X509_set_pubkey(made, key) == 1;
  const bool extended =
      described &&
      (issuer == nullptr
           ? Extend(made, made, NID_basic_constraints, "critical,CA:TRUE,pathlen:0") &&
                 Extend(made, made, NID_key_usage, "critical,keyCertSign")
           : Extend(made, issuer, NID_basic_constraints, "critical,CA:FALSE") &&
                 Extend(made, issuer, NID_ext_key_usage, "serverAuth,clientAuth") &&
                 Extend(made, issuer, NID_subject_alt_name, "DNS:" + subject.dns_name));
  if (!extended || X509_sign(made, signer, EVP_sha256()) <= 0)
    return Failure("cannot make a certificate");
  return Written([made](BIO* bio) { return PEM_write_bio_X509(bio, made); });
}

Time TimeOf(const ASN1_TIME* time) {
  tm parts{};
  return ASN1_TIME_to_tm(time, &parts) == 1 ? FromUnixSeconds(timegm(&parts)) : kNoTime;
}

}  // namespace

absl::StatusOr<std::string> NewPrivateKey() {
  const Key key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
  if (!key) return Failure("cannot make a key");
  return Written([&key](BIO* bio) {
    return PEM_write_bio_PrivateKey(bio, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  });
}

absl::StatusOr<std::string> PublicKeyOf(Text private_key) {
  const Key key = ReadKey(private_key);
  if (!key) return Failure("it holds no private key");
  return Written([&key](BIO* bio) { return i2d_PUBKEY_bio(bio, key.get()); });
}

absl::StatusOr<std::string> NewAuthority(const Subject& subject) {
  WEFT_ASSIGN_OR_RETURN(const std::string pem, NewPrivateKey());
  const Key key = ReadKey(pem);
  WEFT_ASSIGN_OR_RETURN(const std::string certificate,
                        Sign(key.get(), nullptr, key.get(), subject));
  return pem + certificate;
}

absl::StatusOr<std::string> Certify(Text authority, Text public_key, const Subject& subject) {
  const Key signer = ReadKey(authority);
  const Certificate issuer = Read(authority);
  if (!signer || !issuer) return Failure("the authority lacks its key or its certificate");
  const Key key(d2i_PUBKEY_bio(Reading(public_key).get(), nullptr));
  if (!key) return Failure("the public key is damaged");
  return Sign(signer.get(), issuer.get(), key.get(), subject);
}

absl::StatusOr<CertificateFacts> ReadCertificate(Text pem) {
  const Certificate certificate = Read(pem);
  if (!certificate) return Failure("it holds no certificate");
  X509* read = certificate.get();
  CertificateFacts facts{.issued = TimeOf(X509_get0_notBefore(read)) + kBackdating,
                         .expires = TimeOf(X509_get0_notAfter(read))};
  const std::unique_ptr<GENERAL_NAMES, Freer<GENERAL_NAMES_free>> names(
      static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(read, NID_subject_alt_name, nullptr, nullptr)));
  if (const GENERAL_NAME* name = names ? sk_GENERAL_NAME_value(names.get(), 0) : nullptr;
      name != nullptr && name->type == GEN_DNS)
    facts.dns_name.assign(reinterpret_cast<const char*>(ASN1_STRING_get0_data(name->d.dNSName)),
                          static_cast<size_t>(ASN1_STRING_length(name->d.dNSName)));
  WEFT_ASSIGN_OR_RETURN(facts.der, Written([read](BIO* bio) { return i2d_X509_bio(bio, read); }));
  facts.pem = CertificateFromDer(facts.der);
  return facts;
}

std::string CertificateFromDer(Text der) {
  constexpr ptrdiff_t kLineLength = 64;
  const std::string text = absl::Base64Escape(der);
  return absl::StrCat("-----BEGIN CERTIFICATE-----\n",
                      absl::StrJoin(absl::StrSplit(text, absl::ByLength(kLineLength)), "\n"),
                      "\n-----END CERTIFICATE-----\n");
}

}  // namespace weft
