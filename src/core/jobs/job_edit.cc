#include "core/jobs/job_edit.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/calendar.h"
#include "base/text.h"
#include "core/attempts/departures.h"
#include "core/jobs/request_keys.h"
#include "policy/access.h"
#include "policy/parsed_request.h"

namespace weft {
namespace {

using Setter = absl::Status (*)(JobEdit&, Text);

template <std::string JobSpec::* kField>
absl::Status SpecText(JobEdit& edit, Text value) {
  edit.spec.*kField = std::string(value);
  return absl::OkStatus();
}

absl::StatusOr<Time> ReadTime(const JobEdit& edit, Text value) {
  return ParseTime(value, edit.now, Outlook::kFuture, absl::UTCTimeZone());
}

absl::Status SetLimit(JobEdit& edit, Duration limit) {
  if (limit <= Duration()) return Invalid("no time would be left");
  if (limit > edit.job.time_limit && edit.job.state == JobState::kPending &&
      !IsOperator(edit.caller)) {
    edit.raises_own_limit = true;
    edit.request.time_limit_by_admin = false;
  } else if (limit > edit.job.time_limit) {
    WEFT_RETURN_IF_ERROR(
        RequireOperator(edit.caller, "raise the time limit of a job that has started"));
    edit.request.time_limit_by_admin = true;
    if (edit.job.attempt) {
      Attempt attempt = *edit.job.attempt;
      attempt.warned = false;
      edit.job.attempt = std::make_shared<Attempt>(std::move(attempt));
    }
  }
  edit.job.time_limit = edit.request.time_limit = std::min(limit, kUnlimited);
  return absl::OkStatus();
}

absl::Status TimeLimit(JobEdit& edit, Text value) {
  const bool more = absl::ConsumePrefix(&value, "+");
  const bool less = !more && value != "-1" && absl::ConsumePrefix(&value, "-");
  WEFT_ASSIGN_OR_RETURN(Duration limit, ParseTimeLimit(value));
  if (!more && !less) return SetLimit(edit, limit == Duration() ? kUnlimited : limit);
  if (edit.job.time_limit >= kUnlimited) return Invalid("the job has no limit to change");
  return SetLimit(edit, edit.job.time_limit + (more ? limit : -limit));
}

absl::Status EndTime(JobEdit& edit, Text value) {
  if (!edit.job.attempt) return Refused("Job is pending execution");
  WEFT_ASSIGN_OR_RETURN(const Time end, ReadTime(edit, value));
  return SetLimit(edit, edit.job.Elapsed(edit.now) + (end - edit.now));
}

absl::Status Nice(JobEdit& edit, Text value) {
  constexpr int64_t kMost = 2'147'483'645;
  WEFT_ASSIGN_OR_RETURN(const int64_t nice, ParseInteger(value, -kMost, kMost));
  if (nice < std::min(edit.job.nice, 0))
    WEFT_RETURN_IF_ERROR(RequireOperator(edit.caller, "give a negative nice value"));
  edit.job.nice = static_cast<int32_t>(nice);
  return absl::OkStatus();
}

absl::Status Priority(JobEdit& edit, Text value) {
  WEFT_RETURN_IF_ERROR(RequireOperator(edit.caller, "set a priority"));
  WEFT_ASSIGN_OR_RETURN(edit.job.fixed_priority, ParseCount(value, 0, UINT32_MAX));
  edit.job.hold = edit.job.fixed_priority == 0 ? Hold::kByAdmin : Hold::kNone;
  return absl::OkStatus();
}

absl::Status SetAdminComment(JobEdit& edit, Text value) {
  WEFT_RETURN_IF_ERROR(RequireAdmin(edit.caller, "set AdminComment"));
  edit.spec.admin_comment = std::string(value);
  return absl::OkStatus();
}

absl::Status SetSystemComment(JobEdit& edit, Text value) {
  WEFT_RETURN_IF_ERROR(RequireAdmin(edit.caller, "set SystemComment"));
  return SpecText<&JobSpec::system_comment>(edit, value);
}

absl::Status CorrectWcKey(JobEdit& edit, Text value) {
  WEFT_RETURN_IF_ERROR(RequireOperator(edit.caller, "set NewWCKey"));
  return SpecText<&JobSpec::wckey>(edit, value);
}

// PrepareUpdate has read the value.
absl::Status SetDependencies(JobEdit& edit, Text /*value*/) {
  WEFT_RETURN_IF_ERROR(edit.update.dependency->status());
  edit.job.dependencies = (*edit.update.dependency)->dependencies();
  return absl::OkStatus();
}

absl::Status Throttle(JobEdit& edit, Text value) {
  if (!edit.job.IsArray()) return Invalid("the job is not an array");
  return Assign(ParseCount(value), edit.job.array_throttle);
}

absl::Status Begin(JobEdit& edit, Text value) {
  WEFT_ASSIGN_OR_RETURN(const Time begin, ReadTime(edit, value));
  edit.job.begin_time = std::max(begin, edit.now);
  return absl::OkStatus();
}

absl::Status SetMailType(JobEdit& edit, Text value) {
  std::vector<std::string> types = SplitList(absl::AsciiStrToUpper(value));
  for (const std::string& type : types) {
    if (std::ranges::count(kMailTypes, type) == 0)
      return Invalid(Quoted(type), " is not among ", absl::StrJoin(kMailTypes, ", "));
  }
  std::erase(types, "NONE");
  edit.spec.mail_type = absl::StrJoin(types, ",");
  return absl::OkStatus();
}

absl::Status SetSiteFactor(JobEdit& edit, Text value) {
  constexpr int64_t kMost = 2'147'483'645;
  WEFT_RETURN_IF_ERROR(RequireOperator(edit.caller, "set SiteFactor"));
  WEFT_ASSIGN_OR_RETURN(const int64_t factor, ParseInteger(value, -kMost, kMost));
  edit.spec.site_factor = static_cast<int32_t>(factor);
  return absl::OkStatus();
}

absl::Status SetNodeCount(JobEdit& edit, Text value) {
  if (!edit.job.attempt) return SetNodeRange(value, edit.request);
  WEFT_ASSIGN_OR_RETURN(const uint32_t count, ParseCount(value, 1));
  return Assign(SlotsBeyond(edit.job, count), edit.departing);
}

absl::Status SetNodeList(JobEdit& edit, Text value) {
  if (!edit.job.attempt) return Refused("Job is pending execution: set ReqNodeList instead");
  return Assign(SlotsOutside(edit.job, value), edit.departing);
}

absl::Status SetReboot(JobEdit& edit, Text value) {
  WEFT_ASSIGN_OR_RETURN(edit.spec.reboots_nodes, ParseYesNo(value));
  if (!edit.spec.reboots_nodes) return absl::OkStatus();
  edit.request.exclusive = true;
  return CheckReboot(edit.settings, edit.caller);
}

// A job that has started may give licences back. As with its time limit, only an operator may give
// it more, whatever that delays.
absl::Status SetLicenses(JobEdit& edit, Text value) {
  edit.request.licenses = std::string(value);
  if (!edit.job.attempt) return absl::OkStatus();
  if (absl::StrContains(value, '|')) return Invalid("a job that has started has no choice to make");
  WEFT_ASSIGN_OR_RETURN(std::vector<ResourceCount> licenses,
                        ParseKnownLicenses(edit.settings, value));
  auto allocation = std::make_shared<Allocation>(*edit.job.attempt->allocation);
  for (const ResourceCount& wanted : licenses) {
    const auto held = std::ranges::find(allocation->licenses, wanted.name, &ResourceCount::name);
    if (held == allocation->licenses.end() || held->count < wanted.count)
      WEFT_RETURN_IF_ERROR(
          RequireOperator(edit.caller, "give more licences to a job that has started"));
  }
  allocation->licenses = std::move(licenses);
  EditAttempt(edit.job,
              [&allocation](Attempt& attempt) { attempt.allocation = std::move(allocation); });
  return absl::OkStatus();
}

// A path is opened as the job's owner, so only a caller who may act as the owner may set one.
enum class When : uint8_t { kAlways, kWhilePending, kByOwnerWhilePending };

struct Key {
  Text name;
  When when;
  Setter set;
};

using enum When;
constexpr auto kKeys = std::to_array<Key>({
    {"JobName", kAlways, SpecText<&JobSpec::name>},
    {"Name", kAlways, SpecText<&JobSpec::name>},
    {"Comment", kAlways, SpecText<&JobSpec::comment>},
    {kAdminCommentKey, kAlways, SetAdminComment},
    {"SystemComment", kAlways, SetSystemComment},
    {"NewWCKey", kAlways, CorrectWcKey},
    {"DerivedExitCode", kAlways,
     [](JobEdit& edit, Text value) {
       return Assign(ParseCount(value, 0, UINT16_MAX), edit.spec.derived_status);
     }},
    {"MailUser", kAlways, SpecText<&JobSpec::mail_user>},
    {"TimeLimit", kAlways, TimeLimit},
    {"EndTime", kAlways, EndTime},
    {"Nice", kAlways, Nice},
    {"Priority", kAlways, Priority},
    {"ArrayTaskThrottle", kAlways, Throttle},
    {"Requeue", kAlways,
     [](JobEdit& edit, Text value) { return Assign(ParseYesNo(value), edit.spec.requeue); }},
    {"Extra", kAlways, SpecText<&JobSpec::extra>},
    {"MailType", kAlways, SetMailType},
    {"SiteFactor", kAlways, SetSiteFactor},
    {"Reboot", kWhilePending, SetReboot},
    {"ResetAccrueTime", kWhilePending,
     [](JobEdit& edit, Text /*value*/) {
       if (edit.job.accrue_time != kNoTime) edit.job.accrue_time = edit.now;
       return absl::OkStatus();
     }},
    {"Account", kWhilePending, SpecText<&JobSpec::account>},
    {"QOS", kWhilePending, SpecText<&JobSpec::qos>},
    {"GPUBind", kWhilePending, SpecText<&JobSpec::gpu_binding>},
    {"WCKey", kWhilePending, SpecText<&JobSpec::wckey>},
    {"WorkDir", kByOwnerWhilePending, SpecText<&JobSpec::work_dir>},
    {"StdIn", kByOwnerWhilePending, SpecText<&JobSpec::input>},
    {"StdOut", kByOwnerWhilePending, SpecText<&JobSpec::output>},
    {"StdErr", kByOwnerWhilePending, SpecText<&JobSpec::error>},
    {kDependencyKey, kWhilePending, SetDependencies},
    {"StartTime", kWhilePending, Begin},
    {"EligibleTime", kWhilePending, Begin},
    {"Deadline", kWhilePending,
     [](JobEdit& edit, Text value) { return Assign(ReadTime(edit, value), edit.spec.deadline); }},
    {"NumNodes", kAlways, SetNodeCount},
    {"NodeList", kAlways, SetNodeList},
    {"Licenses", kAlways, SetLicenses},
});

}  // namespace

std::vector<std::string> JobKeyNames() {
  std::vector<std::string> names;
  names.reserve(kKeys.size() + RequestKeys().size());
  for (const Key& each : kKeys) names.emplace_back(each.name);
  for (const RequestKey& each : RequestKeys()) names.emplace_back(each.name);
  return names;
}

absl::Status ApplySetting(JobEdit& edit, const Setting& setting) {
  const auto* own = std::ranges::find_if(kKeys, [&setting](const Key& each) {
    return absl::EqualsIgnoreCase(each.name, setting.key);
  });
  const RequestKey* of_request = FindRequestKey(setting.key);
  if (own == kKeys.end() && of_request == nullptr)
    return Invalid("Update of this parameter is not supported: ", Printable(setting.key),
                   DidYouMean(setting.key, JobKeyNames()));
  const Key key = of_request != nullptr ? Key{of_request->name, kWhilePending} : *own;
  if (key.when == kByOwnerWhilePending)
    WEFT_RETURN_IF_ERROR(RequireOwnerOrAdmin(edit.caller, edit.job));
  if (key.when != kAlways && edit.job.state != JobState::kPending) {
    return Refused("Job is no longer pending execution: ", key.name, " cannot change");
  }
  const absl::Status status = of_request != nullptr ? of_request->set(setting.value, edit.request)
                                                    : key.set(edit, setting.value);
  return absl::IsInvalidArgument(status)
             ? WithContext(absl::StrCat("Invalid ", key.name, " value"), status)
             : status;
}

}  // namespace weft
