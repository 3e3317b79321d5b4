#include "os/users.h"

#include <grp.h>
#include <pwd.h>

#include <cerrno>

#include "absl/strings/numbers.h"
#include "base/text.h"
#include "os/file.h"

namespace weft {
namespace {

// Calls one of the getpwuid_r family, with a buffer that grows until the entry fits.
template <typename Entry>
class Lookup {
 public:
  template <typename Function, typename Key>
  Lookup(Function function, Key key) {
    constexpr size_t kLargest = size_t{64} << 20U;
    while ((error_ = function(key, &entry_, buffer_.data(), buffer_.size(), &found_)) == ERANGE &&
           buffer_.size() < kLargest) {
      buffer_.resize(buffer_.size() * 4);
    }
  }
  const Entry* get() const { return found_; }
  absl::Status status() const { return error_ == 0 ? absl::OkStatus() : SystemError("", error_); }

 private:
  std::vector<char> buffer_ = std::vector<char>(1024);
  Entry entry_{};
  Entry* found_ = nullptr;
  int error_ = 0;
};

}  // namespace

UserEntry NamelessUser(Uid uid) { return {absl::StrCat(uid.value()), "/", "/bin/sh"}; }

absl::StatusOr<UserEntry> LookUpUser(Uid uid) {
  const Lookup<passwd> user(getpwuid_r, uid.value());
  WEFT_RETURN_IF_ERROR(user.status());
  if (user.get() == nullptr) return NamelessUser(uid);
  const Text about = user.get()->pw_gecos == nullptr ? "" : user.get()->pw_gecos;
  return UserEntry{user.get()->pw_name, user.get()->pw_dir, user.get()->pw_shell,
                   std::string(about.substr(0, about.find(','))), Gid(user.get()->pw_gid)};
}

absl::StatusOr<std::string> LookUpGroupName(Gid gid) {
  const Lookup<group> entry(getgrgid_r, gid.value());
  WEFT_RETURN_IF_ERROR(entry.status());
  return entry.get() == nullptr ? absl::StrCat(gid.value()) : entry.get()->gr_name;
}

UserEntry FindUser(Uid uid) { return LookUpUser(uid).value_or(NamelessUser(uid)); }

std::string GroupName(Gid gid) { return LookUpGroupName(gid).value_or(absl::StrCat(gid.value())); }

std::vector<Gid> GroupsOf(const std::string& user, Gid gid) {
  int count = 32;
  std::vector<gid_t> groups(static_cast<size_t>(count));
  while (getgrouplist(user.c_str(), gid.value(), groups.data(), &count) < 0 &&
         static_cast<size_t>(count) > groups.size()) {
    groups.resize(static_cast<size_t>(count));
  }
  return {groups.begin(), groups.begin() + count};
}

absl::StatusOr<Uid> ParseUser(const std::string& text) {
  const Lookup<passwd> user(getpwnam_r, text.c_str());
  if (user.get() != nullptr) return Uid(user.get()->pw_uid);
  if (uint32_t number = 0; absl::SimpleAtoi(text, &number)) return Uid(number);
  return Invalid("Invalid user: ", Printable(text));
}

absl::StatusOr<Gid> ParseGroup(const std::string& text) {
  const Lookup<group> entry(getgrnam_r, text.c_str());
  if (entry.get() != nullptr) return Gid(entry.get()->gr_gid);
  if (uint32_t number = 0; absl::SimpleAtoi(text, &number)) return Gid(number);
  return Invalid("Invalid group: ", Printable(text));
}

}  // namespace weft
