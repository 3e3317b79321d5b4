#include "rules/job_desc.h"

#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "config/keys/key_table.h"
#include "lua/slurm_names.h"
#include "policy/accounts.h"
#include "policy/effective_limits.h"

namespace weft {
namespace {

// Fields of Slurm's for which a Weft job has nothing. They read as not set. As with sbatch's
// options, a write gets a warning if the job can do without it, and otherwise fails.
struct ForeignFields {
  Text names;
  std::optional<int64_t> unset;  // Empty: nil.
  bool is_dispensable;
};
constexpr auto kForeignFields = std::to_array<ForeignFields>({
    {"cpu_freq_gov cpu_freq_max cpu_freq_min delay_boot max_cpus site_factor", kNoValue, true},
    {"boards_per_node end_time immediate ntasks_per_board sockets_per_board spank_job_env_size", 0,
     true},

    {"burst_buffer mcs_label req_context selinux_context", std::nullopt, false},
});

const ForeignFields* FindForeignField(Text name) {
  const auto* found = std::ranges::find_if(kForeignFields, [name](const ForeignFields& each) {
    return ConfigField::IsOneOf(name, each.names);
  });
  return found == kForeignFields.end() ? nullptr : found;
}

bool SameValue(const LuaValue& a, const LuaValue& b) {
  const auto is_number = [](const LuaValue& value) {
    return std::holds_alternative<int64_t>(value) || std::holds_alternative<double>(value);
  };
  return is_number(a) && is_number(b) ? LuaNumber(a).value_or(0) == LuaNumber(b).value_or(1)
                                      : a == b;
}

// A value as `weft why` shows it, or "" if it is not set.
std::string ShowFieldValue(Text name, const LuaValue& value) {
  constexpr size_t kLongest = 200;
  if (const auto* text = std::get_if<std::string>(&value))
    return text->size() > kLongest ? text->substr(0, kLongest) + "..." : *text;
  if (MeansUnset(value)) return "";
  const auto* number = std::get_if<int64_t>(&value);
  if (number == nullptr)
    return absl::StrCat(LuaNumber(value).value_or(0) - kMemoryPerCpuFlag, " for each CPU");
  if (name == "time_limit")
    return *number == kInfiniteValue ? "UNLIMITED" : FormatCompact(std::chrono::minutes(*number));
  if (absl::StartsWith(name, "retry_") && *number == kInfiniteValue) return "UNLIMITED";
  if (name == "nice") return absl::StrCat(*number - kNiceOffset);
  return *number == kNoValue16 ? "" : absl::StrCat(*number);
}

}  // namespace

LuaValue JobDesc::AsLua() {
  return MakeLuaObject({.get = [this](const std::string& name) { return Get(name); },
                        .set =
                            [this](const std::string& name, const LuaValue& value) {
                              return WithContext("job_desc." + name, Set(name, value));
                            }});
}

LuaValue JobDesc::Get(const std::string& name) {
  const JobField* field = FindJobField(name);
  if (const auto pinned = pinned_.find(field == nullptr ? name : std::string(field->name()));
      pinned != pinned_.end())
    return pinned->second;
  if (field != nullptr) return field->get(draft_);
  if (name == "min_cpus") return LeastCpus(draft_.submission.request);
  if (name == "environment") return EnvironmentTable();
  if (name == "cron_job") return false;
  if (const ForeignFields* foreign = FindForeignField(name); foreign != nullptr && foreign->unset)
    return foreign->unset.value_or(0);
  return AssociationField(name);
}

absl::Status JobDesc::Set(const std::string& name, const LuaValue& value) {
  LuaValue old = Get(name);
  if (SameValue(old, value)) return absl::OkStatus();
  const JobField* field = FindJobField(name);
  if (field == nullptr) {
    if (const ForeignFields* foreign = FindForeignField(name);
        foreign != nullptr && !foreign->is_dispensable)
      return Invalid("Weft cannot run a job with this field set");
    if (name != "min_cpus") Warn(name, "Weft has no use for it");
    if (name == "min_cpus" && changeable_) Warn(name, "this request cannot change it");
    Pin(name, value);
    return absl::OkStatus();
  }
  if (field->set == nullptr) return Invalid("it is read-only");
  WEFT_RETURN_IF_ERROR(field->set(draft_, value));
  const std::string canonical(field->name());
  pinned_.erase(canonical);
  if (changeable_ && value == LuaValue(std::string())) Pin(canonical, value);
  if (changeable_ && std::ranges::count(*changeable_, field->name()) == 0) {
    Warn(name, "this request cannot change it");
  } else {
    before_.try_emplace(canonical, std::move(old));
  }
  return absl::OkStatus();
}

LuaValue JobDesc::EnvironmentTable() {
  const auto get = [this](const std::string& name) -> LuaValue {
    const std::string start = name + "=";
    for (const std::string& variable : draft_.payload->environment.variables) {
      if (variable.starts_with(start)) return variable.substr(start.size());
    }
    return {};
  };
  return MakeLuaObject({get,
                        [this] { return VariableItems(draft_.payload->environment.variables); },
                        [this](const std::string& name, const LuaValue& value) {
                          return SetVariable(name, value);
                        }});
}

absl::Status JobDesc::SetVariable(const std::string& name, const LuaValue& value) {
  constexpr size_t kMostListed = 32;
  const std::string variable = absl::StrCat(name, "=", LuaText(value));
  if (name.empty() || variable.find('=') != name.size() || variable.find('\0') != std::string::npos)
    return Invalid("job_desc.environment: ", Quoted(variable), " is not NAME=VALUE");
  if (draft_.submission.spec.interactive) {
    Warn("environment", "the controller holds only the environment of a new batch job");
    return absl::OkStatus();
  }
  auto payload = std::make_shared<Payload>(*draft_.payload);
  std::vector<std::string>& variables = payload->environment.variables;
  const std::string start = name + "=";
  std::erase_if(variables, [&start](const std::string& each) { return each.starts_with(start); });
  if (!IsNil(value)) variables.push_back(variable);
  size_t size = 0;
  for (const std::string& each : variables) size += each.size() + 1;
  if (size > kMaxEnvironmentBytes)
    return Invalid("job_desc.environment: it would have ", size, " bytes, and the limit is ",
                   kMaxEnvironmentBytes);
  draft_.payload = std::move(payload);
  if (changed_variables_.size() < kMostListed && std::ranges::count(changed_variables_, name) == 0)
    changed_variables_.push_back(name);
  return absl::OkStatus();
}

LuaValue JobDesc::AssociationField(Text name) const {
  if (name != "default_account" && name != "default_qos" && name != "assoc_qos") return {};
  const AccountTree& tree = *live_.accounts;
  const JobSpec& spec = draft_.submission.spec;
  const std::string usual = DefaultAccount(tree, spec.owner.user, caller_);
  if (name == "default_account") return TextOrNil(usual);
  const std::string account = spec.account.empty() ? usual : absl::AsciiStrToLower(spec.account);
  const std::vector<std::string>& partitions = draft_.submission.request.partitions;
  HolderIndex own =
      tree.FindMember(spec.owner.user, account, partitions.empty() ? "" : partitions.front());
  // A member by group or by Users=ALL gets an association only with their first job.
  if (own == kNoHolder) own = tree.FindAccount(account);
  if (own == kNoHolder) return {};
  return TextOrNil(name == "default_qos" ? DefaultQos(tree, own)
                                         : absl::StrJoin(tree.associations[own].qos, ","));
}

void JobDesc::Warn(Text name, Text why) {
  constexpr size_t kMostWarnings = 16;
  constexpr size_t kLongestName = 64;
  std::string warning = absl::StrCat("job_submit.lua sets ", name.substr(0, kLongestName),
                                     ", which has no effect: ", why);
  if (warnings_.size() < kMostWarnings && std::ranges::count(warnings_, warning) == 0)
    warnings_.push_back(std::move(warning));
}

void JobDesc::Finish() {
  ResourceRequest& request = draft_.submission.request;
  if (before_.contains("min_nodes") && request.max_nodes == 0)
    request.max_nodes = request.min_nodes;
  if (before_.contains("max_nodes") && request.max_nodes > 0 && request.min_nodes == 0)
    request.min_nodes = 1;
  // Scripts set min_cpus to keep it in step with the counts from which it follows.
  if (const LuaValue wanted = Get("min_cpus");
      !changeable_ && !MeansUnset(wanted) &&
      LuaNumber(wanted).value_or(0) > static_cast<double>(LeastCpus(request)))
    Warn("min_cpus", "a job's CPUs follow from num_tasks, cpus_per_task and pn_min_cpus");
}

std::vector<std::string> JobDesc::Changes() {
  std::vector<std::string> changes;
  for (const auto& [name, old] : before_) {
    const LuaValue value = Get(name);
    // allow_retry is a permission, and no part of the job.
    if (SameValue(old, value) || name == "allow_retry") continue;
    const std::string was = ShowFieldValue(name, old);
    const std::string is = ShowFieldValue(name, value);
    if (name == "script") {
      // The script and the variables' values are private to the owner.
      changes.emplace_back("changed the script");
    } else if (is.empty()) {
      changes.push_back(absl::StrCat("cleared ", name, was.empty() ? "" : ", which was ", was));
    } else {
      changes.push_back(was.empty() ? absl::StrCat("set ", name, " to ", is)
                                    : absl::StrCat("changed ", name, " from ", was, " to ", is));
    }
  }
  for (const std::string& name : changed_variables_)
    changes.push_back("changed the variable " + ShowFieldValue("", name));
  return changes;
}

}  // namespace weft
