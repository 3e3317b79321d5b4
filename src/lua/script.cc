#include "lua/script.h"

#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "lua/slurm_names.h"

namespace weft {
namespace {

constexpr auto kSlurmFunctions =
    std::to_array<Text>({"slurm_job_submit", "slurm_job_modify", "slurm_cli_setup_defaults",
                         "slurm_cli_pre_submit", "slurm_cli_post_submit"});

// Passes on each line of a message, while `room` lasts. That keeps a loop from filling the log.
void PassOnLines(const LuaHost& host, Text level, Text text, int& room) {
  constexpr size_t kLongestLine = 4096;
  using enum LuaAudience;
  const LuaAudience audience = level == "user"    ? kUser
                               : level == "error" ? kError
                               : level == "info"  ? kInfo
                                                  : kDebug;
  if (absl::EndsWith(text, "\n")) text.remove_suffix(1);
  for (const Text line : absl::StrSplit(text, '\n')) {
    if (!host.say || room == 0) return;
    host.say(audience, --room == 0 ? "(further messages are left out)"
                                   : std::string(line.substr(0, kLongestLine)));
  }
}

}  // namespace

LuaScript::LuaScript(SourceFile file, const Settings& settings, LuaSurroundings surroundings)
    : file_(std::move(file)),
      limits_(settings.lua),
      cluster_name_(settings.cluster_name),
      surroundings_(std::move(surroundings)) {}

absl::Status LuaScript::Load(const LuaHost& host) {
  if (worker_) return absl::OkStatus();
  WEFT_ASSIGN_OR_RETURN(worker_, LuaWorker::Start(limits_, surroundings_));
  absl::Status status = RunTopLevel(host);
  if (!status.ok()) worker_.reset();
  return status;
}

absl::Status LuaScript::RunTopLevel(const LuaHost& host) {
  WEFT_ASSIGN_OR_RETURN(
      const std::optional<int64_t> result,
      Run({"load", AbsolutePath(file_.path), file_.text, SlurmConstants(cluster_name_)}, host));
  if (result.value_or(0) != 0) return Refused("it returns ", result.value_or(0), " as it loads");
  functions_.clear();
  for (const Text name : kSlurmFunctions) {
    WEFT_ASSIGN_OR_RETURN(const auto defined, Run({"defines", std::string(name)}, host));
    if (defined == 1) functions_.push_back(name);
  }

  return absl::OkStatus();
}

bool LuaScript::Defines(Text function) const {
  return std::ranges::count(functions_, function) > 0;
}

absl::StatusOr<std::optional<int64_t>> LuaScript::Call(Text function, const LuaMessage& arguments,
                                                       const LuaHost& host) {
  // A worker that was killed while it was idle has not seen this call, so another may take it.
  if (worker_ && worker_->HasEnded()) worker_.reset();
  WEFT_RETURN_IF_ERROR(Load(host));
  if (!Defines(function)) return std::optional<int64_t>(0);
  const auto context = [&host](const std::string& key) {
    return host.context ? host.context(key) : LuaValue();
  };
  LuaMessage request = {"call", std::string(function), MakeLuaObject({.get = context})};
  request.insert(request.end(), arguments.begin(), arguments.end());
  return Run(request, host);
}

absl::StatusOr<std::optional<int64_t>> LuaScript::Run(const LuaMessage& request,
                                                      const LuaHost& host) {
  constexpr size_t kLongestError = 500;
  const absl::StatusOr<LuaMessage> last = Converse(request, host);
  first_handle_ += std::ssize(objects_);
  objects_.clear();
  if (!last.ok()) return Abandon(last.status());
  const LuaValue& result = last->at(1);
  if (LuaText(last->front()) == "done") {
    if (IsNil(result)) return std::optional<int64_t>();
    return std::optional<int64_t>(LuaInteger(result, INT32_MIN, INT32_MAX).value_or(kSlurmError));
  }
  if (absl::EndsWith(LuaText(result), "not enough memory"))
    return Abandon(Refused("it needs more memory than LuaMemoryLimit, which is ",
                           FormatSize(limits_.memory_limit)));
  const std::string error = LuaText(result);
  // Lua follows "module not found" with a line for each place where it has looked.
  return Refused(Printable(error.substr(0, std::min(error.find(":\n\t"), kLongestError))));
}

absl::StatusOr<LuaMessage> LuaScript::Converse(const LuaMessage& request, const LuaHost& host) {
  constexpr size_t kLongestQuestion = 4;
  const LuaWorker::Deadline deadline{std::chrono::steady_clock::now() + limits_.time_limit,
                                     host.is_cancelled};
  const auto send = [&](const LuaMessage& message) {
    const auto handle_of = [this](const std::shared_ptr<const LuaObject>& object) {
      objects_.push_back(object);
      return first_handle_ + std::ssize(objects_) - 1;
    };
    return worker_->Send(EncodeLuaMessage(message, handle_of), deadline);
  };
  WEFT_RETURN_IF_ERROR(send(request));
  for (int room_for_lines = 1000;;) {
    WEFT_ASSIGN_OR_RETURN(const std::string bytes, worker_->Receive(deadline));
    WEFT_ASSIGN_OR_RETURN(LuaMessage message, DecodeLuaMessage(bytes));
    message.resize(kLongestQuestion);
    const std::string kind = LuaText(message[0]);
    if (kind == "done" || kind == "failed") return message;
    if (kind == "say") {
      PassOnLines(host, LuaText(message[1]), LuaText(message[2]), room_for_lines);
      continue;
    }
    const absl::StatusOr<LuaMessage> answer = Answer(message);
    WEFT_RETURN_IF_ERROR(
        send(answer.ok() ? *answer : LuaMessage{std::string(answer.status().message())}));
  }
}

// An answer begins with nil, in the place that is for an error.
absl::StatusOr<LuaMessage> LuaScript::Answer(const LuaMessage& question) const {
  constexpr size_t kMostObjects = 4'000'000;
  const std::string kind = LuaText(question[0]);
  LuaMessage answer(1);
  if (kind == "minutes") {
    answer.push_back(LuaMinutes(ParseTimeLimit(LuaText(question[1])).value_or(Duration())));
    return answer;
  }
  if (objects_.size() > kMostObjects)
    return Invalid("the call has used more than ", kMostObjects, " tables of the caller's");
  const absl::StatusOr<int64_t> handle =
      LuaInteger(question[1], first_handle_, first_handle_ + std::ssize(objects_) - 1);
  if (!handle.ok()) return Invalid("this table was for an earlier call");
  const LuaObject& object = *objects_[static_cast<size_t>(*handle - first_handle_)];
  const std::string key = LuaText(question[2]);
  if (kind == "get" && object.get) answer.push_back(object.get(key));
  if (kind == "set" && !object.set) return Invalid(key, " is read-only");
  if (kind == "set") WEFT_RETURN_IF_ERROR(object.set(key, question[3]));
  if (kind != "items" || !object.items) return answer;
  for (auto& [item_key, value] : object.items()) {
    answer.push_back(std::move(item_key));
    answer.push_back(std::move(value));
  }
  return answer;
}

absl::Status LuaScript::Abandon(const absl::Status& failure) {
  const std::string end = worker_->Kill();
  worker_.reset();
  if (absl::IsUnavailable(failure)) return Refused("its process ", end);
  if (absl::IsDeadlineExceeded(failure))
    return Refused("it did not finish within LuaTimeLimit, which is ",
                   Plural(limits_.time_limit.count(), "second"));
  return failure;
}

}  // namespace weft
