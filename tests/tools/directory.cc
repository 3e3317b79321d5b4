// A stand-in for a directory service, as the NSS module "standin". Each look-up reads these files
// in the folder that $STAND_IN_DIRECTORY names, and adds its key to the file `log` there.
//
//   users     Lines of NAME ID SHELL. The id is the user's uid and primary gid.
//   groups    Lines of NAME GID MEMBER.
//   down      While it exists, every look-up fails with the errno that it holds.
//   hang-KEY  While it exists, a look-up of this name or id does not return.
#include <grp.h>
#include <nss.h>
#include <pwd.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <string>

namespace {

struct Line {
  std::string name;
  unsigned id = 0;
  std::string rest;
};

std::string PathOf(const std::string& name) {
  const char* folder = std::getenv("STAND_IN_DIRECTORY");
  return std::string(folder == nullptr ? "" : folder) + "/" + name;
}

// Calls `visit` for each line of the file, until that returns true.
template <typename Visit>
nss_status Search(const std::string& file, const std::string& key, int* error, Visit visit) {
  std::ofstream(PathOf("log"), std::ios::app) << key << '\n';
  while (access(PathOf("hang-" + key).c_str(), F_OK) == 0) usleep(20'000);
  if (int code = 0; std::ifstream(PathOf("down")) >> code) {
    *error = code;
    return NSS_STATUS_UNAVAIL;
  }
  std::ifstream lines(PathOf(file));
  for (Line line; lines >> line.name >> line.id >> line.rest;) {
    if (visit(line)) return NSS_STATUS_SUCCESS;
  }
  *error = ENOENT;
  return NSS_STATUS_NOTFOUND;
}

// The tests' texts are far shorter than any caller's buffer.
char* Keep(const std::string& text, char*& buffer) {
  char* start = buffer;
  buffer += text.copy(buffer, text.size());
  *buffer++ = '\0';
  return start;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): the C library looks for these names.
extern "C" {

nss_status _nss_standin_getpwuid_r(uid_t uid, passwd* entry, char* buffer, size_t /*size*/,
                                   int* error) {
  return Search("users", std::to_string(uid), error, [&](const Line& line) {
    if (line.id != uid) return false;
    *entry = {Keep(line.name, buffer), Keep("x", buffer),      uid, uid, Keep("", buffer),
              Keep("/", buffer),       Keep(line.rest, buffer)};
    return true;
  });
}

nss_status _nss_standin_getgrgid_r(gid_t gid, group* entry, char* buffer, size_t /*size*/,
                                   int* error) {
  static char* no_members = nullptr;
  return Search("groups", std::to_string(gid), error, [&](const Line& line) {
    if (line.id != gid) return false;
    *entry = {Keep(line.name, buffer), Keep("x", buffer), gid, &no_members};
    return true;
  });
}

// NOLINTNEXTLINE(readability-non-const-parameter)
nss_status _nss_standin_initgroups_dyn(const char* user, gid_t /*own*/, long* count, long* size,
                                       gid_t** groups, long /*limit*/, int* error) {
  const nss_status status = Search("groups", user, error, [&](const Line& line) {
    if (line.rest == user && *count < *size) (*groups)[(*count)++] = line.id;
    return false;
  });
  return status == NSS_STATUS_NOTFOUND ? NSS_STATUS_SUCCESS : status;
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier)
