#include "rules/update_fields.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/calendar.h"
#include "base/text.h"
#include "config/keys/key_table.h"
#include "core/jobs/request_keys.h"
#include "lua/slurm_names.h"
#include "rules/records.h"

namespace weft {
namespace {

// How a setting's value is written.
enum class ValueForm : uint8_t {
  kText,
  kCount,
  kSize,
  kFlag,
  kLimit,
  kTime,
  kNodes,
  kNice,
  kGres,
  kGpus,
  kTresPerTask
};

struct UpdateField {
  Text field;
  Text keys;  // Blank-separated. Their values are read by `form`.
  ValueForm form = ValueForm::kText;
  bool is_privileged = false;  // A script may set it although the user could not.
  Text request_keys;  // Further keys that set the field. Their values are read by FindRequestKey.

  bool IsSetBy(const Setting& setting) const {
    return ConfigField::IsOneOf(setting.key, keys) ||
           ConfigField::IsOneOf(setting.key, request_keys);
  }
  // The key for a script's change.
  std::string FirstKey() const {
    const Text all = keys.empty() ? request_keys : keys;
    return std::string(all.substr(0, all.find(' ')));
  }
};

constexpr auto kUpdateFields = std::to_array<UpdateField>({
    {"account", "Account"},
    {"admin_comment", "AdminComment", ValueForm::kText, true},
    {"array_inx", "ArrayTaskThrottle"},
    {"begin_time", "StartTime EligibleTime", ValueForm::kTime},
    {"comment", "Comment"},
    {"contiguous", "Contiguous", ValueForm::kFlag},
    {"cores_per_socket", "CoresPerSocket", ValueForm::kCount},
    {"cpus_per_task", "CPUsPerTask", ValueForm::kCount},
    {.field = "cpus_per_tres", .form = ValueForm::kGpus, .request_keys = "CPUsPerGPU"},
    {"deadline", "Deadline", ValueForm::kTime},
    {"dependency", "Dependency"},
    {"exc_nodes", "ExcNodeList"},
    {"extra", "Extra"},
    {"features", "Features"},
    {"licenses", "Licenses"},
    {"mail_user", "MailUser"},
    {"max_nodes", "NumNodes", ValueForm::kNodes},
    {.field = "mem_per_tres", .form = ValueForm::kGpus, .request_keys = "MinMemoryGPU"},
    {"min_mem_per_cpu", "MinMemoryCPU", ValueForm::kSize},
    {"min_mem_per_node", "MinMemoryNode", ValueForm::kSize},
    {"min_nodes", "NumNodes", ValueForm::kNodes},
    {"name", "JobName Name"},
    {"nice", "Nice", ValueForm::kNice, true},
    {"ntasks_per_node", "TasksPerNode", ValueForm::kCount},
    {"ntasks_per_socket", "TasksPerSocket", ValueForm::kCount},
    {"num_tasks", "NumTasks", ValueForm::kCount},
    {"partition", "Partition"},
    {"pn_min_cpus", "MinCPUsNode", ValueForm::kCount},
    {"pn_min_tmp_disk", "MinTmpDiskNode", ValueForm::kSize},
    {"prefer", "Prefer"},
    {"priority", "Priority", ValueForm::kCount, true},
    {"qos", "QOS"},
    {"req_nodes", "ReqNodeList"},
    {"requeue", "Requeue", ValueForm::kFlag},
    {"reservation", "ReservationName Reservation"},
    {.field = "shared",
     .keys = "OverSubscribe",
     .form = ValueForm::kFlag,
     .request_keys = "Exclusive"},
    {"sockets_per_node", "SocketsPerNode", ValueForm::kCount},
    {"std_err", "StdErr"},
    {"std_in", "StdIn"},
    {"std_out", "StdOut"},
    {"threads_per_core", "ThreadsPerCore", ValueForm::kCount},
    {"time_limit", "TimeLimit EndTime", ValueForm::kLimit},
    {.field = "time_min", .form = ValueForm::kLimit, .request_keys = "TimeMin"},
    {.field = "tres_per_job", .form = ValueForm::kGpus, .request_keys = "GPUs"},
    {.field = "tres_per_node",
     .keys = "TresPerNode Gres",
     .form = ValueForm::kGres,
     .request_keys = "GPUsPerNode"},
    {.field = "tres_per_socket", .form = ValueForm::kGpus, .request_keys = "GPUsPerSocket"},
    {.field = "tres_per_task",
     .form = ValueForm::kTresPerTask,
     .request_keys = "TresPerTask GPUsPerTask"},
    {"wckey", "WCKey"},
    {"work_dir", "WorkDir"},
});

// The limit that TimeLimit or EndTime would give the job.
absl::StatusOr<Duration> LimitAfter(const Setting& setting, const Job& job, Time now) {
  Text value = setting.value;
  if (ConfigField::IsOneOf(setting.key, "EndTime")) {
    WEFT_ASSIGN_OR_RETURN(const Time end,
                          ParseTime(value, now, Outlook::kFuture, absl::UTCTimeZone()));
    return job.Elapsed(now) + (end - now);
  }
  const bool more = absl::ConsumePrefix(&value, "+");
  const bool less = !more && value != "-1" && absl::ConsumePrefix(&value, "-");
  WEFT_ASSIGN_OR_RETURN(const Duration limit, ParseTimeLimit(value));
  if (more || less) return job.time_limit + (more ? limit : -limit);
  return limit == Duration() ? kUnlimited : limit;
}

// As in the core, each relative limit counts from the result of the settings before it.
void MakeLimitsAbsolute(std::vector<Setting>& settings, Job job, Time now) {
  for (Setting& setting : settings) {
    if (!ConfigField::IsOneOf(setting.key, "TimeLimit EndTime")) continue;
    const absl::StatusOr<Duration> limit = LimitAfter(setting, job, now);
    const bool is_relative = ConfigField::IsOneOf(setting.key, "TimeLimit") &&
                             setting.value != "-1" &&
                             (setting.value.starts_with('+') || setting.value.starts_with('-'));
    // The core refuses these.
    if (!limit.ok() || *limit <= Duration() || (is_relative && job.time_limit >= kUnlimited))
      return;
    if (is_relative)
      setting.value = *limit >= kUnlimited ? "UNLIMITED" : LuaText(LuaMinutes(*limit));
    job.time_limit = std::min(*limit, kUnlimited);
  }
}

// The request's GPUs, other generic resources and licences for each task, as TresPerTask takes
// them.
std::string TresPerTaskWithoutCpus(const ResourceRequest& request) {
  std::vector<std::string> items = SplitList(request.gpus_per_task);
  for (std::string& item : items) item.insert(0, "gres/gpu:");
  if (!request.tres_per_task.empty()) items.push_back(request.tres_per_task);
  return absl::StrJoin(items, ",");
}

// NumCPUs and TresPerTask can change the counts of tasks and of their CPUs. This gives those
// changes the keys under which the script sees them, and can overrule them.
void SpellOutCpuCounts(std::vector<Setting>& settings, ResourceRequest request) {
  for (Setting& setting : std::exchange(settings, {})) {
    const bool had_one_task = request.tasks == 1;
    const RequestKey* key = FindRequestKey(setting.key);
    const bool is_valid = key != nullptr && key->set(setting.value, request).ok();
    if (is_valid && key->name == "NumCPUs")
      setting = had_one_task ? Setting{"CPUsPerTask", absl::StrCat(request.cpus_per_task)}
                             : Setting{"NumTasks", absl::StrCat(request.tasks)};
    if (ResourceRequest own; is_valid && key->name == "TresPerTask" &&
                             key->set(setting.value, own).ok() && own.cpus_per_task > 0) {
      settings.push_back({"CPUsPerTask", absl::StrCat(own.cpus_per_task)});
      setting.value = TresPerTaskWithoutCpus(own);
    }
    settings.push_back(std::move(setting));
  }
}

absl::StatusOr<LuaValue> FieldValueOf(const UpdateField& row, const Setting& setting,
                                      const Job& job, Time now) {
  const auto convert = [](const auto& parsed, auto to_value) -> absl::StatusOr<LuaValue> {
    if (!parsed.ok()) return parsed.status();
    return LuaValue(to_value(*parsed));
  };
  const std::string& text = setting.value;
  switch (row.form) {
    case ValueForm::kSize:
      return convert(ParseSize(text), [](Mib size) { return size.value(); });
    case ValueForm::kFlag:
      return convert(ParseYesNo(text), [](bool flag) { return int64_t{flag}; });
    case ValueForm::kLimit:
      return convert(LimitAfter(setting, job, now), LuaMinutes);
    case ValueForm::kTime:
      return convert(ParseTime(text, now, Outlook::kFuture, absl::UTCTimeZone()), UnixSeconds);
    case ValueForm::kNice:
      return convert(ParseInteger(text, INT32_MIN, INT32_MAX),
                     [](int64_t nice) { return kNiceOffset + nice; });
    case ValueForm::kNodes: {
      ResourceRequest range;
      WEFT_RETURN_IF_ERROR(SetNodeRange(text, range));
      return LuaValue(row.field == "min_nodes" ? range.min_nodes : range.max_nodes);
    }
    default:
      // The script reads a throttle as the end of an array's indexes.
      return LuaValue(row.field == "array_inx" ? "%" + text : text);
  }
}

std::string SettingValueOf(const UpdateField& row, const LuaValue& value, const JobDraft& draft) {
  const ResourceRequest& request = draft.submission.request;
  switch (row.form) {
    case ValueForm::kLimit:
      return value == LuaValue(kInfiniteValue) ? "UNLIMITED" : LuaText(value);
    case ValueForm::kTime:
      return "uts" + LuaText(value);
    case ValueForm::kNice:
      return absl::StrCat(draft.nice.value_or(0));
    case ValueForm::kNodes:
      return absl::StrCat(request.min_nodes, "-", request.max_nodes);
    case ValueForm::kGres:
      return request.gres;
    case ValueForm::kGpus:
      return absl::StrReplaceAll(LuaText(value), {{"gres/gpu:", ""}, {"gres:gpu:", ""}});
    case ValueForm::kTresPerTask:
      return TresPerTaskWithoutCpus(request);
    default:
      return row.field == "array_inx" ? LuaText(value).substr(LuaText(value).find('%') + 1)
                                      : LuaText(value);
  }
}

bool IsUnsetInUpdate(const UpdateField& row, const LuaValue& value) {
  const auto* number = std::get_if<int64_t>(&value);
  if (number == nullptr) return IsNil(value);
  return *number == kNoValue || (*number == 0 && row.form == ValueForm::kTime) ||
         (*number == kNoValue16 && (row.form == ValueForm::kCount || row.form == ValueForm::kFlag));
}

// For a setting that no row reads by its form.
void EnterOtherSetting(const Setting& setting, Submission& draft) {
  if (const RequestKey* key = FindRequestKey(setting.key))
    key->set(setting.value, draft.request).IgnoreError();
  if (ConfigField::IsOneOf(setting.key, "GPUBind")) draft.spec.gpu_binding = setting.value;
  if (ConfigField::IsOneOf(setting.key, "MailType"))
    draft.spec.mail_type = absl::AsciiStrToUpper(setting.value);
  if (ConfigField::IsOneOf(setting.key, "Reboot"))
    draft.spec.reboots_nodes = ParseYesNo(setting.value).value_or(false);
}

void EnterSetting(const Setting& setting, const Job& job, Time now, JobDraft& draft) {
  ResourceRequest& request = draft.submission.request;
  const std::string gpus_per_node = request.gpus_per_node;
  bool has_row = false;
  for (const UpdateField& row : kUpdateFields) {
    if (!ConfigField::IsOneOf(setting.key, row.keys)) continue;
    has_row = true;
    if (const auto value = FieldValueOf(row, setting, job, now); value.ok())
      FindJobField(row.field)->set(draft, *value).IgnoreError();
  }
  if (!has_row) EnterOtherSetting(setting, draft.submission);
  // Unlike its field, this key leaves the other way to ask for a node's GPUs alone.
  if (ConfigField::IsOneOf(setting.key, "Gres")) request.gpus_per_node = gpus_per_node;
  // Slurm's only way to say that a job is no longer exclusive is to say that it shares.
  if (ConfigField::IsOneOf(setting.key, "Exclusive")) request.shares_cores = !request.exclusive;
}

// A job has one amount of memory. An earlier one must not come into force unseen, if the script
// takes back the last.
void DropReplacedMemory(std::vector<Setting>& settings) {
  const auto sets_memory = [](const Setting& each) {
    return ConfigField::IsOneOf(each.key, "MinMemoryNode MinMemoryCPU MinMemoryGPU") &&
           ParseSize(each.value).ok();
  };
  for (auto count = std::ranges::count_if(settings, sets_memory); count > 1; --count)
    settings.erase(std::ranges::find_if(settings, sets_memory));
}

LuaValue AskedCpus(const std::vector<Setting>& settings) {
  int64_t cpus = kNoValue;
  for (const auto& [key, value] : settings) {
    if (ConfigField::IsOneOf(key, "NumCPUs"))
      cpus = ParseCount(value.substr(0, value.find('-'))).value_or(0);
  }
  return cpus;
}

// What a field reads as if the user clears it, which must differ from leaving it alone.
LuaValue ClearedValue(ValueForm form) {
  using enum ValueForm;
  if (form == kCount || form == kLimit) return int64_t{0};
  if (form == kText || form == kGres || form == kGpus || form == kTresPerTask) return std::string();
  return {};
}

}  // namespace

UpdateFields::UpdateFields(std::vector<Setting>& settings, const Job& job, Time now,
                           JobDesc& desc) {
  MakeLimitsAbsolute(settings, job, now);
  DropReplacedMemory(settings);
  desc.Pin("min_cpus", AskedCpus(settings));
  SpellOutCpuCounts(settings, *job.request);
  const auto gives = [&settings](Text keys) {
    return std::ranges::any_of(
        settings, [keys](const Setting& each) { return ConfigField::IsOneOf(each.key, keys); });
  };
  for (const Setting& setting : settings) EnterSetting(setting, job, now, desc.draft());
  if (!gives("Contiguous")) desc.Pin("contiguous", kNoValue16);
  if (!gives("MinCPUsNode")) desc.Pin("pn_min_cpus", kNoValue16);
  if (!gives("MailType")) desc.Pin("mail_type", kNoValue16);
  std::vector<Text> changeable = {"pn_min_memory"};
  for (const UpdateField& row : kUpdateFields) {
    const std::string name(row.field);
    if (const LuaValue cleared = ClearedValue(row.form);
        !IsNil(cleared) && (gives(row.keys) || gives(row.request_keys)) &&
        IsUnsetInUpdate(row, desc.Get(name)))
      desc.Pin(name, cleared);
    asked_[row.field] = desc.Get(name);
    changeable.push_back(row.field);
  }
  desc.LimitToUpdate(std::move(changeable));
}

void UpdateFields::WriteBack(JobDesc& desc, const Snapshot& live, const Job& job,
                             ScriptedUpdate& update) const {
  for (const UpdateField& row : kUpdateFields) {
    const std::string name(row.field);
    const LuaValue value = desc.Get(name);
    if (value == asked_.at(row.field)) continue;
    // Under 24.11 this field also shows cpus_per_task, which has a row of its own.
    if (row.form == ValueForm::kTresPerTask && !desc.HasWritten(name)) continue;
    const bool user_gave_it = std::erase_if(update.settings, [&row](const Setting& each) {
                                return row.IsSetBy(each);
                              }) > 0;
    // Repeating what a running job has would be refused as a change.
    if (IsUnsetInUpdate(row, value) ||
        (!user_gave_it && !row.is_privileged && row.form != ValueForm::kNodes &&
         value == JobRecordField(live, job, name)))
      continue;
    // A value that may follow from the user's gets only the user's rights.
    (row.is_privileged && !user_gave_it ? update.privileged_settings : update.settings)
        .push_back(row.field == "shared" && desc.draft().submission.request.exclusive
                       ? Setting{"Exclusive", "yes"}
                       : Setting{row.FirstKey(), SettingValueOf(row, value, desc.draft())});
  }
}

}  // namespace weft
