// What a command says, and how it ends.
#pragma once

#include <string>
#include <vector>

#include "base/status.h"

namespace weft {

using Words = std::vector<std::string>;

// Exit statuses: of sbatch, srun and salloc for a wrong option; and less the number of a signal.
inline constexpr int kUsageStatus = 255;
inline constexpr int kSignalled = 128;

// Messages begin with `speaker` instead, if it is given.
void SetCommandName(std::string name, std::string speaker = "");
const std::string& CommandName();

// To standard output, which is buffered.
void Print(Text text);
template <typename... ServiceContext>
void PrintLine(const ServiceContext&... parts) {
  Print(absl::StrCat(parts..., "\n"));
}
void Flush();
// Flushes, and ends the process without waiting for gRPC's threads.
[[noreturn]] void Exit(int status);

// "sbatch: `message`", on standard error, with control characters other than newlines escaped.
void Say(Text message);
// The same without the command's name.
void SayPlain(Text message);
// Says "error: " and the message, and returns 1.
int Fail(const absl::Status& status);
inline int ExitStatus(const absl::Status& status) { return status.ok() ? 0 : Fail(status); }

// Tools read a command's two streams merged, so a command that succeeds warns only a person.
void WarnOnTerminal(const std::vector<std::string>& warnings);

// Asks on standard output, and reads the answer.
bool Confirm(Text question);

}  // namespace weft
