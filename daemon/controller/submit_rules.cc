#include "daemon/controller/submit_rules.h"

#include <spdlog/spdlog.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/text.h"
#include "config/script_files.h"
#include "lua/site_scripts.h"
#include "os/file.h"
#include "os/process.h"

namespace weft {
namespace {

// Differs after the file has been written or replaced. Empty if there is no file.
std::string StampOfFile(const std::string& path) {
  struct stat facts{};
  if (stat(path.c_str(), &facts) != 0) return "";
  return absl::StrCat(facts.st_ino, " ", facts.st_size, " ", facts.st_mtim.tv_sec, " ",
                      facts.st_mtim.tv_nsec);
}

void LogScriptLine(Text subject, LuaAudience audience, const std::string& text) {
  spdlog::log(audience == LuaAudience::kError   ? spdlog::level::err
              : audience == LuaAudience::kDebug ? spdlog::level::debug
                                                : spdlog::level::info,
              "{}lua: {}", std::string(subject), Printable(text));
}

// `subject` begins each line of the log.
RuleContext RuleContextOf(const SubmitRules::Asker& asker, const Snapshot& live,
                          std::string subject) {
  return {live, asker.caller, Now(),
          [subject = std::move(subject)](LuaAudience audience, const std::string& text) {
            LogScriptLine(subject, audience, text);
          },
          [&asker] { return asker.stopping.load(); }};
}

}  // namespace

class SubmitRules::Turn {
 public:
  Turn(SubmitRules& rules, const Caller& caller)
      : among_own_(rules.user_queues_.Of(caller.owner.uid)), among_all_(rules.turn_) {}

 private:
  std::scoped_lock<std::mutex> among_own_;
  std::scoped_lock<FairSemaphore> among_all_;
};

SubmitRules::SubmitRules(std::unique_ptr<LuaScript> script, Settings settings,
                         const std::string& config_path)
    : settings_(std::move(settings)),
      config_path_(config_path),
      path_(absl::StrCat(DirectoryOf(config_path), "/", kJobSubmitFile)),
      script_(std::move(script)),
      file_stamp_(StampOfFile(path_)) {}

LuaHost SubmitRules::LoggingHost() {
  return {[](LuaAudience audience, const std::string& text) { LogScriptLine("", audience, text); }};
}

// As in Slurm, an edit of the file takes effect with the next call, provided that it loads.
void SubmitRules::FollowFile() {
  if (const std::string stamp = StampOfFile(path_); std::exchange(file_stamp_, stamp) == stamp)
    return;
  const auto reload = [this]() -> absl::Status {
    WEFT_ASSIGN_OR_RETURN(std::string text, ReadFile(path_));
    auto script = std::make_unique<LuaScript>(SourceFile{path_, std::move(text)}, settings_,
                                              SiteSurroundings(config_path_));
    WEFT_RETURN_IF_ERROR(LoadSiteScript(*script, LoggingHost()));
    script_ = std::move(script);
    return absl::OkStatus();
  };
  if (const absl::Status status = reload(); status.ok()) {
    spdlog::info("{} has changed, and is loaded anew", path_);
  } else {
    spdlog::error("{} has changed and does not load, so the earlier script stays in force: {}",
                  path_, std::string(status.message()));
  }
}

void SubmitRules::Remember(Answer answer) {
  constexpr size_t kMostAnswers = 4096;
  constexpr size_t kMostBytes = size_t{32} << 20U;
  answer_bytes_ += answer.bytes;
  answers_.push_back(std::move(answer));
  for (; answers_.size() > kMostAnswers || answer_bytes_ > kMostBytes; answers_.pop_front())
    answer_bytes_ -= answers_.front().bytes;
}

ScriptedSubmission SubmitRules::Submit(const Asker& asker, const Snapshot& live,
                                       Submission submission,
                                       std::shared_ptr<const Payload> payload,
                                       const std::string& fingerprint) {
  Answer answer{asker.caller.owner.uid, submission.idempotency_key,
                std::hash<std::string>()(fingerprint), fingerprint.size()};
  const Turn turn(*this, asker.caller);
  if (asker.has_hung_up()) return {absl::CancelledError()};
  const auto earlier = std::ranges::find_if(answers_, [&answer](const Answer& each) {
    return each.request_hash == answer.request_hash && each.uid == answer.uid &&
           each.key == answer.key;
  });
  if (earlier != answers_.end()) return earlier->result;
  FollowFile();
  const RuleContext context =
      RuleContextOf(asker, live, absl::StrCat("new job of ", asker.caller.owner.user, ": "));
  ScriptedSubmission result =
      RunSubmitScript(*script_, context, std::move(submission), std::move(payload));
  if (answer.key.empty()) return result;
  for (const std::string& message : result.messages) answer.bytes += message.size();
  if (result.payload) answer.bytes += result.payload->script.size();
  answer.result = result;
  Remember(std::move(answer));
  return result;
}

absl::Status SubmitRules::Modify(const Asker& asker, const Snapshot& live, JobAction action,
                                 const Job& job, ScriptedUpdate& update,
                                 std::vector<std::string>& messages) {
  const Turn turn(*this, asker.caller);
  if (asker.has_hung_up()) return absl::CancelledError();
  FollowFile();
  return RunModifyScript(*script_,
                         RuleContextOf(asker, live, absl::StrCat("job ", job.Label(), ": ")),
                         action, job, update, messages);
}

}  // namespace weft
