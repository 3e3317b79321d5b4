// The table job_desc, which job_submit.lua reads and changes. It records what the script changes,
// and which of its writes have no effect.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "rules/job_fields.h"
#include "state/snapshot.h"

namespace weft {

class JobDesc {
 public:
  JobDesc(JobDraft draft, const Snapshot& live, const Caller& caller)
      : draft_(std::move(draft)), live_(live), caller_(caller) {}

  // The result refers to this object.
  LuaValue AsLua();
  LuaValue Get(const std::string& name);
  // The field reads as `value` until the script writes it.
  void Pin(Text name, LuaValue value) { pinned_[std::string(name)] = std::move(value); }
  // From now on, only these fields can be changed, and an empty text differs from nil.
  void LimitToUpdate(std::vector<Text> changeable) { changeable_ = std::move(changeable); }

  bool HasWritten(const std::string& name) const { return before_.contains(name); }
  JobDraft& draft() { return draft_; }
  // Call this after the script has returned. It settles the fields that depend on each other.
  void Finish();
  // For each field that has changed, a phrase such as "changed partition from main to gpu".
  std::vector<std::string> Changes();
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  absl::Status Set(const std::string& name, const LuaValue& value);
  absl::Status SetVariable(const std::string& name, const LuaValue& value);
  LuaValue EnvironmentTable();
  LuaValue AssociationField(Text name) const;
  void Warn(Text name, Text why);

  JobDraft draft_;
  const Snapshot& live_;
  const Caller& caller_;
  std::optional<std::vector<Text>> changeable_;
  std::map<std::string, LuaValue> pinned_;
  std::map<std::string, LuaValue> before_;  // What each written field was at first.
  std::vector<std::string> changed_variables_;
  std::vector<std::string> warnings_;
};

}  // namespace weft
