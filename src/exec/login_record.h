// The file that tells pam_weft.so how to put an SSH session into a job. The module is loaded into
// sshd, so this code uses only the standard library.
//
// The file is a list of KEY=VALUE, each ended by a zero byte. A reader skips the keys that it does
// not know, since the module and the agent may be of different releases.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

// The records' folder, within the spool.
inline constexpr const char* kLoginsFolder = "/logins";

// An empty file that keeps sessions out of the job on that node. It is made when the Prolog starts
// there, which is before the extern step writes its record, and is removed if the Prolog succeeds.
inline std::string PrologBarPath(const std::string& extern_record_path, const std::string& node) {
  return extern_record_path + "@" + node;
}

// What a job has on one node.
struct LoginNode {
  std::string name;
  std::vector<std::string> cgroups;  // One directory in each hierarchy.
  // Paths below /proc. They are valid only while the record's writer holds a lock on the file.
  std::string mount_namespace;
  std::string root;
  std::vector<std::string> variables;
};

struct LoginRecord {
  uint32_t job = 0;
  uint32_t uid = 0;
  int64_t lease = 0;  // The job lease, in seconds.
  // A batch script's record counts only if the job has no extern step's.
  bool of_extern_step = false;
  std::vector<LoginNode> nodes;  // One, unless the agent stands in for several.
};

std::string SerializeLoginRecord(const LoginRecord& record);
// Nothing if the bytes are damaged, or are not all written yet.
std::optional<LoginRecord> ParseLoginRecord(std::string_view bytes);

}  // namespace weft
