#include "cli/client/threads.h"

#include <unistd.h>

#include <exception>
#include <system_error>
#include <thread>

#include "cli/client/console.h"
#include "os/file.h"

namespace weft {
namespace {

constexpr Text kNoThread = "cannot start a thread";

thread_local bool inside_start_thread = false;

// Any thread may call this, so it does not touch the console's buffer.
[[noreturn]] void ExitWithError(const absl::Status& status) {
  WriteAll(STDERR_FILENO, absl::StrCat(CommandName(), ": error: ", status.message(), "\n"))
      .IgnoreError();
  _exit(1);
}

}  // namespace

absl::Status SpawnError(Text what, int error) {
  absl::Status status = SystemError(what, error);
  if (error != EAGAIN) return status;
  return {status.code(),
          absl::StrCat(status.message(),
                       "; too many processes and threads are running for `ulimit -u` or the job's "
                       "MaxJobProcesses, or `ulimit -v` leaves no room for another")};
}

absl::Status StartThread(std::function<void()> body) {
  absl::Status status;
  inside_start_thread = true;
  try {
    std::thread(std::move(body)).detach();
  } catch (const std::system_error& error) {
    status = SpawnError(kNoThread, error.code().value());
  }
  inside_start_thread = false;
  return status;
}

void OnThreadRefused(int error) {
  if (!inside_start_thread) ExitWithError(SpawnError(kNoThread, error));
}

void ReportUncaughtSystemErrors() {
  static const std::terminate_handler usual = std::set_terminate([] {
    try {
      if (const std::exception_ptr uncaught = std::current_exception())
        std::rethrow_exception(uncaught);
    } catch (const std::system_error& error) {
      ExitWithError(error.code() == std::errc::resource_unavailable_try_again
                        ? SpawnError(kNoThread, EAGAIN)
                        : absl::InternalError(error.what()));
    } catch (...) {
      usual();
    }
    usual();
  });
}

}  // namespace weft
