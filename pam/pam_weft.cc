// pam_weft.so: admits to a node only the users who have a job there, and puts their sessions into
// that job.
#include <pwd.h>
#include <security/pam_ext.h>
#include <security/pam_modules.h>
#include <security/pam_modutil.h>

#include <algorithm>
#include <exception>
#include <thread>

#include "pam/adoption.h"
#include "pam/options.h"

namespace weft::pam {
namespace {

// The name under which the account stage leaves its LocalJob for the session stage.
constexpr const char* kAdopted = "weft_job";

class Login {
 public:
  Login(pam_handle_t* handle, int flags, Options options)
      : handle_(handle),
        silent_((static_cast<unsigned>(flags) & PAM_SILENT) != 0),
        options_(std::move(options)) {}

  int Decide() {
    const void* service = nullptr;
    if (pam_get_item(handle_, PAM_SERVICE, &service) != PAM_SUCCESS || service == nullptr)
      return PAM_SERVICE_ERR;
    if (options_.service != "*" && options_.service != static_cast<const char*>(service))
      return PAM_IGNORE;
    const char* name = nullptr;
    const passwd* user = pam_get_user(handle_, &name, nullptr) == PAM_SUCCESS
                             ? pam_modutil_getpwnam(handle_, name)
                             : nullptr;
    if (user == nullptr) return PAM_USER_UNKNOWN;
    user_ = user->pw_name;
    if (user->pw_uid == 0 && options_.ignore_root) {
      Log(LOG_DEBUG, "root is let in");
      return PAM_SUCCESS;
    }
    if (!options_.error.empty())
      return Act(Action::kDeny, LOG_ERR, "its option is wrong: " + options_.error);
    // Since the account stage, pam_systemd may have moved the process to a cgroup of its own.
    if (const void* job = nullptr; pam_get_data(handle_, kAdopted, &job) == PAM_SUCCESS)
      return Adopt(*static_cast<const LocalJob*>(job), /*again=*/true);
    try {
      return ChooseJob(AwaitJobs(user->pw_uid));
    } catch (const std::runtime_error& error) {
      return Act(options_.generic_failure, LOG_ERR,
                 std::string("cannot look for jobs: ") + error.what());
    }
  }

 private:
  void Log(int level, const std::string& message) const {
    if (level <= options_.log_level) pam_syslog(handle_, level, "%s", message.c_str());
  }

  // Ends a login that joins no job.
  int Act(Action action, int level, const std::string& cause) const {
    Log(level, user_ + (action == Action::kDeny ? " is refused: " : " joins no job: ") + cause);
    if (action != Action::kDeny) return action == Action::kAllow ? PAM_SUCCESS : PAM_IGNORE;
    if (!silent_) pam_error(handle_, "Access denied by pam_weft: %s", cause.c_str());
    return PAM_PERM_DENIED;
  }

  // A script's first ssh may reach another of its nodes before the job has been set up there.
  std::vector<LocalJob> AwaitJobs(uid_t uid) const {
    constexpr int kRounds = 10;
    constexpr std::chrono::milliseconds kPause(100);
    for (int round = 0;; ++round) {
      std::vector<LocalJob> jobs = FindJobs(options_.spool, options_.node, uid);
      if (!std::ranges::all_of(jobs, &LocalJob::awaits_prolog) || round == kRounds) return jobs;
      std::this_thread::sleep_for(kPause);
    }
  }

  int ChooseJob(std::vector<LocalJob> jobs) {
    const bool any_suspended =
        std::erase_if(jobs, [](const LocalJob& job) { return job.suspended; }) > 0;
    const bool any_in_prolog =
        std::erase_if(jobs, [](const LocalJob& job) { return job.awaits_prolog; }) > 0;
    if (jobs.empty() && any_in_prolog)
      return Act(options_.no_jobs, LOG_INFO,
                 "the Prolog has not yet prepared this node for your job");
    if (jobs.empty())
      return Act(options_.no_jobs, LOG_INFO,
                 any_suspended ? "your jobs on this node are suspended"
                               : "you have no active jobs on this node");
    if (jobs.size() > 1 && options_.several_jobs != Action::kNewest)
      return Act(options_.several_jobs, LOG_INFO,
                 "you have several jobs on this node; use srun --jobid=ID --overlap --pty bash");
    return Adopt(jobs.front(), /*again=*/false);
  }

  int Adopt(const LocalJob& job, bool again) {
    const std::string id = std::to_string(job.id);
    try {
      EnterCgroups(job);
      if (!again && options_.join_namespace) EnterNamespace(job);
    } catch (const std::runtime_error& error) {
      return Act(options_.adopt_failure, LOG_ERR, "cannot join job " + id + ": " + error.what());
    }
    for (const std::string& variable : job.node.variables) {
      // Outside the namespace, the job's TMPDIR is another folder or none.
      const bool is_hidden =
          variable.starts_with("TMPDIR=") && !job.node.root.empty() && !options_.join_namespace;
      if (!is_hidden) pam_putenv(handle_, variable.c_str());
    }
    if (again) return PAM_SUCCESS;
    Log(LOG_INFO, user_ + " joins job " + id);
    return pam_set_data(handle_, kAdopted, new LocalJob(job), [](pam_handle_t*, void* data, int) {
      delete static_cast<LocalJob*>(data);
    });
  }

  pam_handle_t* handle_;
  bool silent_;
  Options options_;
  std::string user_;
};

int Run(pam_handle_t* handle, int flags, int count, const char** arguments) {
  try {
    return Login(handle, flags, ParseOptions({arguments, static_cast<size_t>(count)})).Decide();
  } catch (const std::exception& error) {
    pam_syslog(handle, LOG_ERR, "%s", error.what());
    return PAM_SYSTEM_ERR;
  }
}

}  // namespace
}  // namespace weft::pam

// The parameters have the names that PAM's header gives them.
[[gnu::visibility("default")]] int pam_sm_acct_mgmt(pam_handle_t* pamh, int flags, int argc,
                                                    const char** argv) {
  return weft::pam::Run(pamh, flags, argc, argv);
}

[[gnu::visibility("default")]] int pam_sm_open_session(pam_handle_t* pamh, int flags, int argc,
                                                       const char** argv) {
  const int result = weft::pam::Run(pamh, flags, argc, argv);
  return result == PAM_SUCCESS || result == PAM_IGNORE ? result : PAM_SESSION_ERR;
}

[[gnu::visibility("default")]] int pam_sm_close_session(pam_handle_t* /*pamh*/, int /*flags*/,
                                                        int /*argc*/, const char** /*argv*/) {
  return PAM_SUCCESS;
}
