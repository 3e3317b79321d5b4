// The arguments of pam_weft.so. All but `spool` are pam_slurm_adopt's.
#pragma once

#include <syslog.h>

#include <cstdint>
#include <span>
#include <string>

namespace weft::pam {

enum class Action : uint8_t {
  kDeny,
  kAllow,   // The session goes ahead, outside any job.
  kIgnore,  // The other modules decide.
  kNewest,  // The session joins the job that started last.
};

struct Options {
  Action no_jobs = Action::kDeny;
  Action several_jobs = Action::kNewest;
  Action adopt_failure = Action::kDeny;
  Action generic_failure = Action::kDeny;
  bool ignore_root = true;
  bool join_namespace = true;
  int log_level = LOG_INFO;
  std::string node;  // Empty: any node of the spool.
  std::string service = "sshd";
  std::string spool = "/var/spool/weft";

  std::string error;  // About the first argument that was not understood.
};

Options ParseOptions(std::span<const char* const> arguments);

}  // namespace weft::pam
