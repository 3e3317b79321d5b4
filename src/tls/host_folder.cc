#include "tls/host_folder.h"

#include "os/file.h"

namespace weft {

absl::Status HostFolder::Make(const std::string& authority) const {
  WEFT_RETURN_IF_ERROR(MakeParents(path_));
  WEFT_RETURN_IF_ERROR(MakeDirectory(path_, 0755));
  WEFT_RETURN_IF_ERROR(MakeDirectory(DirectoryOf(ConfigPath()), 0755));
  return SaveFile(AuthorityPath(), authority, 0644);
}

absl::Status HostFolder::SaveIdentity(Text key, Text certificate) const {
  return SaveFile(IdentityPath(), absl::StrCat(key, certificate), 0600);
}

absl::Status HostFolder::SaveConfig(const v1::ConfigText& config) const {
  if (config.reads().empty() || config.reads(0).files().empty())
    return Invalid("the configuration is empty");
  const std::string& main = config.reads(0).files(0).path();
  for (const v1::SourceRead& read : config.reads()) {
    for (const v1::SourceFile& file : read.files()) {
      // accounts.conf gets no world-readable copy, because PrivateData may hide the accounts.
      if (DirectoryOf(file.path()) != DirectoryOf(main) || BaseName(file.path()) == "accounts.conf")
        continue;
      WEFT_RETURN_IF_ERROR(ReplaceFile(
          file.path() == main ? ConfigPath() : absl::StrCat(path_, "/etc/", BaseName(file.path())),
          file.text(), 0644));
    }
  }
  return SaveFile(path_ + "/config", config.SerializeAsString(), 0600);
}

absl::Status HostFolder::SavePort(uint32_t port) const {
  return port == ReadPort() ? absl::OkStatus()
                            : SaveFile(path_ + "/port", absl::StrCat(port), 0644);
}

uint32_t HostFolder::ReadPort() const {
  return static_cast<uint32_t>(ReadNumberFile(path_ + "/port").value_or(0));
}

absl::StatusOr<Credentials> HostFolder::ReadCredentials() const {
  Credentials credentials;
  WEFT_ASSIGN_OR_RETURN(credentials.authority, ReadFile(AuthorityPath()));
  WEFT_ASSIGN_OR_RETURN(credentials.identity, ReadFile(IdentityPath()));
  return credentials;
}

absl::StatusOr<CertificateFacts> HostFolder::ReadIdentity() const {
  WEFT_ASSIGN_OR_RETURN(const std::string pem,
                        WithContext("this host has not run `weft join`", ReadFile(IdentityPath())));
  return WithContext(IdentityPath(), ReadCertificate(pem));
}

absl::StatusOr<v1::ConfigText> HostFolder::ReadConfig() const {
  WEFT_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path_ + "/config"));
  v1::ConfigText config;
  if (!config.ParseFromString(bytes)) return Invalid(path_, "/config is damaged; join again");
  return config;
}

}  // namespace weft
