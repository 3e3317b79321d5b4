// One of a site's Lua scripts, loaded in a process of its own. It is for one thread at a time.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lua/value.h"
#include "lua/worker.h"
#include "model/cluster.h"

namespace weft {

// Whom a script's message is for: the user, or the log at some level.
enum class LuaAudience : uint8_t { kUser, kError, kInfo, kDebug };

// The caller's side of one call.
struct LuaHost {
  std::function<void(LuaAudience, const std::string& text)> say;  // May be null.
  // Further members of the table `slurm`, such as `jobs`. May be null.
  std::function<LuaValue(const std::string& key)> context;
  std::function<bool()> is_cancelled;  // May be null.
};

class LuaScript {
 public:
  LuaScript(SourceFile file, const Settings& settings, LuaSurroundings surroundings);

  const SourceFile& file() const { return file_; }

  // Runs the file's top level, unless the script is loaded already. The script's globals then last
  // until a call breaks a limit, after which the next call loads it afresh.
  absl::Status Load(const LuaHost& host);
  // Whether the loaded script has one of the functions that Slurm's scripts define.
  bool Defines(Text function) const;
  // Returns the function's result if that is a number, and 0 if the script lacks the function. A
  // failure says what went wrong, as in "job_submit.lua:3: attempt to index a nil value". Only a
  // call that the host has cancelled fails with Cancelled.
  absl::StatusOr<std::optional<int64_t>> Call(Text function, const LuaMessage& arguments,
                                              const LuaHost& host);

 private:
  absl::Status RunTopLevel(const LuaHost& host);
  // Sends the request and answers the script until it is done.
  absl::StatusOr<std::optional<int64_t>> Run(const LuaMessage& request, const LuaHost& host);
  absl::StatusOr<LuaMessage> Converse(const LuaMessage& request, const LuaHost& host);
  absl::StatusOr<LuaMessage> Answer(const LuaMessage& question) const;
  // Kills the worker, and words the failure of a conversation with it.
  absl::Status Abandon(const absl::Status& failure);

  SourceFile file_;
  LuaSettings limits_;
  std::string cluster_name_;
  LuaSurroundings surroundings_;
  std::unique_ptr<LuaWorker> worker_;  // Null unless the script is loaded.
  std::vector<Text> functions_;
  // The objects of the current call. An object's handle is its position plus `first_handle_`.
  std::vector<std::shared_ptr<const LuaObject>> objects_;
  int64_t first_handle_ = 0;
};

}  // namespace weft
