#include "rules/job_fields.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "lua/slurm_names.h"
#include "rules/tres_fields.h"

namespace weft {
namespace {

using Draft = JobDraft&;
using Seen = const JobDraft&;
using Given = const LuaValue&;

// The member of a draft that a pointer to a member of one of its parts names.
template <typename AnyDraft, typename T>
auto& MemberOf(AnyDraft& draft, T JobSpec::* member) {
  return draft.submission.spec.*member;
}
template <typename AnyDraft, typename T>
auto& MemberOf(AnyDraft& draft, T ResourceRequest::* member) {
  return draft.submission.request.*member;
}
template <typename AnyDraft, typename T>
auto& MemberOf(AnyDraft& draft, T Submission::* member) {
  return draft.submission.*member;
}
template <typename AnyDraft, typename T>
auto& MemberOf(AnyDraft& draft, T JobDraft::* member) {
  return draft.*member;
}

template <auto kMember>
absl::Status WriteText(Draft draft, Given value) {
  if (std::holds_alternative<bool>(value)) return Invalid(LuaText(value), " is not a string");
  MemberOf(draft, kMember) = LuaText(value);
  return absl::OkStatus();
}

template <auto kMember>
constexpr JobField TextField(Text names) {
  return {names, [](Seen draft) { return TextOrNil(MemberOf(draft, kMember)); },
          WriteText<kMember>};
}

template <auto kMember, int64_t kUnset>
constexpr JobField CountField(Text names) {
  return {names,
          [](Seen draft) -> LuaValue {
            const int64_t count = MemberOf(draft, kMember);
            return count == 0 ? kUnset : count;
          },
          [](Draft draft, Given value) {
            return Assign(CountOf(value, kUnset), MemberOf(draft, kMember));
          }};
}

template <auto kMember>
constexpr JobField TimeField(Text names) {
  return {names, [](Seen draft) -> LuaValue { return UnixSeconds(MemberOf(draft, kMember)); },
          [](Draft draft, Given value) -> absl::Status {
            WEFT_ASSIGN_OR_RETURN(const int64_t seconds, LuaInteger(value, 0, UnixSeconds(kNever)));
            MemberOf(draft, kMember) = FromUnixSeconds(seconds);
            return absl::OkStatus();
          }};
}

template <auto kMember>
constexpr JobField PathField(Text names) {
  return {names,
          [](Seen draft) {
            const std::string& path = MemberOf(draft, kMember);
            const std::string& folder = draft.submission.spec.work_dir;
            const bool is_relative = !path.empty() && !path.starts_with('/') && !folder.empty();
            return TextOrNil(is_relative ? absl::StrCat(folder, "/", path) : path);
          },
          WriteText<kMember>};
}

absl::Status WriteTimeLimit(Draft draft, Given value) {
  Duration& limit = draft.submission.request.time_limit;
  if (MeansUnset(value)) {
    limit = {};
    return absl::OkStatus();
  }
  WEFT_ASSIGN_OR_RETURN(const int64_t minutes, LuaInteger(value, 0, kInfiniteValue));
  limit = minutes == 0 ? kUnlimited : std::min<Duration>(std::chrono::minutes(minutes), kUnlimited);
  return absl::OkStatus();
}

constexpr int64_t kSharedByUser = 2;

LuaValue ReadShared(Seen draft) {
  const ResourceRequest& request = draft.submission.request;
  if (request.exclusive_user) return kSharedByUser;
  return request.exclusive ? 0 : request.shares_cores ? 1 : kNoValue16;
}

// Zero, one, or nothing if the value is not set.
absl::StatusOr<std::optional<bool>> ChoiceOf(Given value) {
  if (MeansUnset(value) || LuaNumber(value).value_or(0) == kNoValue16) return std::optional<bool>();
  WEFT_ASSIGN_OR_RETURN(const int64_t number, LuaInteger(value, 0, 1));
  return std::optional<bool>(number == 1);
}

absl::Status WriteShared(Draft draft, Given value) {
  const bool by_user = LuaNumber(value).value_or(0) == kSharedByUser;
  std::optional<bool> shares;
  if (!by_user) WEFT_RETURN_IF_ERROR(Assign(ChoiceOf(value), shares));
  draft.submission.request.exclusive_user = by_user;
  draft.submission.request.exclusive = !shares.value_or(true);
  draft.submission.request.shares_cores = shares.value_or(false);
  return absl::OkStatus();
}

absl::Status WriteContiguous(Draft draft, Given value) {
  WEFT_ASSIGN_OR_RETURN(const std::optional<bool> choice, ChoiceOf(value));
  draft.submission.request.contiguous = choice.value_or(false);
  return absl::OkStatus();
}

absl::Status WriteReboot(Draft draft, Given value) {
  WEFT_ASSIGN_OR_RETURN(const std::optional<bool> choice, ChoiceOf(value));
  draft.submission.spec.reboots_nodes = choice.value_or(false);
  return absl::OkStatus();
}

LuaValue ReadSwitchWait(Seen draft) {
  const std::optional<Duration> wait = draft.submission.request.switch_wait;
  return wait ? std::min(wait->count(), kInfiniteValue) : kNoValue;
}

absl::Status WriteSwitchWait(Draft draft, Given value) {
  std::optional<Duration>& wait = draft.submission.request.switch_wait;
  wait.reset();
  if (MeansUnset(value)) return absl::OkStatus();
  WEFT_ASSIGN_OR_RETURN(const int64_t seconds, LuaInteger(value, 0, kInfiniteValue));
  wait = seconds == kInfiniteValue ? kUnlimited : Duration(seconds);
  return absl::OkStatus();
}

LuaValue ReadContainer(Seen draft) {
  const std::shared_ptr<const Container>& container = draft.submission.spec.container;
  return container ? TextOrNil(container->Source()) : LuaValue();
}

LuaValue ReadHetOffset(Seen draft) {
  const HetPlace& het = draft.submission.spec.het;
  return het.size > 0 ? int64_t{het.offset} : kNoValue;
}

// It takes the same values as the time limit.
absl::Status WriteLeastTime(Draft draft, Given value) {
  ResourceRequest& request = draft.submission.request;
  std::swap(request.time_limit, request.least_time);
  absl::Status status = WriteTimeLimit(draft, value);
  std::swap(request.time_limit, request.least_time);
  return status;
}

absl::Status WriteNice(Draft draft, Given value) {
  constexpr int64_t kMost = 2'147'483'645;
  draft.nice.reset();
  if (MeansUnset(value)) return absl::OkStatus();
  WEFT_ASSIGN_OR_RETURN(const int64_t number,
                        LuaInteger(value, kNiceOffset - kMost, kNiceOffset + kMost));
  draft.nice = static_cast<int32_t>(number - kNiceOffset);
  return absl::OkStatus();
}

absl::Status WritePriority(Draft draft, Given value) {
  draft.priority.reset();
  // An infinite priority asks for the job's release.
  if (MeansUnset(value) || LuaNumber(value).value_or(0) == kInfiniteValue) return absl::OkStatus();
  return Assign(LuaInteger(value, 0, kInfiniteValue), draft.priority);
}

constexpr auto kMailBits = std::to_array<std::pair<Text, int64_t>>({{"BEGIN", 1},
                                                                    {"END", 2},
                                                                    {"FAIL", 4},
                                                                    {"REQUEUE", 8},
                                                                    {"TIME_LIMIT", 16},
                                                                    {"TIME_LIMIT_90", 32},
                                                                    {"TIME_LIMIT_80", 64},
                                                                    {"TIME_LIMIT_50", 128},
                                                                    {"STAGE_OUT", 256},
                                                                    {"ARRAY_TASKS", 512},
                                                                    {"INVALID_DEPEND", 1024}});

LuaValue ReadMailType(Seen draft) {
  constexpr int64_t kAll = 1 | 2 | 4 | 8 | 256 | 1024;
  int64_t bits = 0;
  for (const std::string& type : SplitList(draft.submission.spec.mail_type)) {
    if (type == "ALL") bits |= kAll;
    for (const auto& [name, bit] : kMailBits) bits |= type == name ? bit : 0;
  }
  return bits;
}

absl::Status WriteMailType(Draft draft, Given value) {
  WEFT_ASSIGN_OR_RETURN(const int64_t bits, CountOf(value, kNoValue16));
  std::vector<Text> types;
  for (const auto& [name, bit] : kMailBits) {
    if ((bits & bit) != 0) types.push_back(name);
  }
  draft.submission.spec.mail_type = absl::StrJoin(types, ",");
  return absl::OkStatus();
}

LuaValue ReadBitFlags(Seen draft) {
  const ResourceRequest& request = draft.submission.request;
  int64_t bits = (request.spread ? kSpreadBit : 0) | (request.use_min_nodes ? kUseMinNodesBit : 0);
  if (request.gres_binding == GresBinding::kEnforce) bits |= kEnforceBindingBit;
  if (request.gres_binding == GresBinding::kDisable) bits |= kDisableBindingBit;
  if (const std::optional<bool> kills = draft.submission.spec.kill_on_invalid_dependency)
    bits |= *kills ? kKillOnInvalidDependencyBit : kKeepOnInvalidDependencyBit;
  return bits;
}

absl::Status WriteBitFlags(Draft draft, Given value) {
  constexpr int64_t kDependencyBits = kKillOnInvalidDependencyBit | kKeepOnInvalidDependencyBit;
  constexpr int64_t kKnown =
      kDependencyBits | kEnforceBindingBit | kDisableBindingBit | kSpreadBit | kUseMinNodesBit;
  WEFT_ASSIGN_OR_RETURN(const int64_t bits, LuaInteger(value, 0, int64_t{1} << 53));
  if ((bits & ~kKnown) != 0) return Invalid("Weft has no use for the bits of ", bits & ~kKnown);
  ResourceRequest& request = draft.submission.request;
  request.spread = (bits & kSpreadBit) != 0;
  request.use_min_nodes = (bits & kUseMinNodesBit) != 0;
  request.gres_binding = (bits & kEnforceBindingBit) != 0   ? GresBinding::kEnforce
                         : (bits & kDisableBindingBit) != 0 ? GresBinding::kDisable
                                                            : GresBinding::kPrefer;
  std::optional<bool>& kills = draft.submission.spec.kill_on_invalid_dependency;
  kills.reset();
  if ((bits & kDependencyBits) != 0) kills = (bits & kKillOnInvalidDependencyBit) != 0;
  return absl::OkStatus();
}

LuaValue ReadArguments(Seen draft) {
  const JobSpec& spec = draft.submission.spec;
  if (spec.command.empty()) return {};
  LuaItems items = {{int64_t{0}, spec.command}};
  for (const std::string& word : spec.arguments) items.emplace_back(std::ssize(items), word);
  return LuaTable(std::move(items));
}

absl::Status WriteScript(Draft draft, Given value) {
  if (draft.submission.spec.interactive) return Invalid("only a new batch job has a script");
  if (!LuaText(value).starts_with("#!")) return Invalid("a script must begin with #!");
  draft.payload = std::make_shared<Payload>(Payload{LuaText(value), draft.payload->environment});
  return absl::OkStatus();
}

absl::Status WriteTmpDisk(Draft draft, Given value) {
  WEFT_ASSIGN_OR_RETURN(const int64_t size, CountOf(value));
  draft.submission.request.tmp_disk = Mib(size);
  return absl::OkStatus();
}

// The most that retries may give the job, in units of `kUnit` MiB or seconds. A write cannot add a
// retry that the user has not asked for.
template <Retry JobSpec::* kMember, int64_t kUnit>
constexpr JobField RetryLimitField(Text names) {
  return {names,
          [](Seen draft) -> LuaValue {
            const Retry& retry = draft.submission.spec.*kMember;
            if (retry == Retry()) return kNoValue;
            return retry.most == 0 ? kInfiniteValue : retry.most / kUnit;
          },
          [](Draft draft, Given value) -> absl::Status {
            Retry& retry = draft.submission.spec.*kMember;
            if (MeansUnset(value)) retry = {};
            if (retry == Retry()) return absl::OkStatus();
            WEFT_ASSIGN_OR_RETURN(const int64_t most, LuaInteger(value, 1, kInfiniteValue));
            retry.most = most == kInfiniteValue ? 0 : most * kUnit;
            return absl::OkStatus();
          }};
}

absl::Status WriteAllowRetry(Draft draft, Given value) {
  WEFT_ASSIGN_OR_RETURN(const std::optional<bool> choice, ChoiceOf(value));
  draft.allows_retry = choice.value_or(false);
  return absl::OkStatus();
}

using Asked = ResourceRequest;
constexpr auto kJobFields = std::to_array<JobField>({
    TextField<&JobSpec::account>("account"),
    TextField<&JobDraft::admin_comment>("admin_comment"),
    TextField<&Submission::array>("array_inx"),
    TextField<&JobSpec::comment>("comment"),
    TextField<&Submission::dependency>("dependency"),
    TextField<&Asked::excluded_nodes>("exc_nodes"),
    TextField<&JobSpec::extra>("extra"),
    TextField<&Asked::constraint>("features"),
    TextField<&Asked::licenses>("licenses"),
    TextField<&JobSpec::mail_user>("mail_user"),
    TextField<&JobSpec::name>("name"),
    TextField<&Asked::prefer>("prefer"),
    TextField<&Asked::batch_features>("batch_features"),
    TextField<&JobSpec::qos>("qos"),
    TextField<&Asked::required_nodes>("req_nodes"),
    TextField<&Asked::reservation>("reservation resv_name"),
    TextField<&JobSpec::wckey>("wckey"),
    TextField<&JobSpec::work_dir>("work_dir"),
    PathField<&JobSpec::output>("std_out"),
    PathField<&JobSpec::error>("std_err"),
    CountField<&Asked::min_nodes, kNoValue>("min_nodes"),
    CountField<&Asked::max_nodes, kNoValue>("max_nodes"),
    CountField<&Asked::tasks, kNoValue>("num_tasks"),
    CountField<&Asked::cpus_per_task, kNoValue16>("cpus_per_task"),
    CountField<&Asked::tasks_per_node, kNoValue16>("ntasks_per_node"),
    CountField<&Asked::tasks_per_socket, kNoValue16>("ntasks_per_socket"),
    CountField<&Asked::tasks_per_core, kNoValue16>("ntasks_per_core"),
    CountField<&Asked::tasks_per_gpu, kNoValue16>("ntasks_per_gpu ntasks_per_tres"),
    CountField<&Asked::sockets_per_node, kNoValue16>("sockets_per_node"),
    CountField<&Asked::cores_per_socket, kNoValue16>("cores_per_socket"),
    CountField<&Asked::threads_per_core, kNoValue16>("threads_per_core"),
    TimeField<&Submission::begin_time>("begin_time"),
    TimeField<&JobSpec::deadline>("deadline"),
    RetryLimitField<&JobSpec::retry_memory, 1>("retry_max_mem"),
    RetryLimitField<&JobSpec::retry_time, 60>("retry_max_time"),
    {"allow_retry", [](Seen d) -> LuaValue { return int64_t{d.allows_retry}; }, WriteAllowRetry},
    {"partition", [](Seen d) { return TextOrNil(absl::StrJoin(d.submission.request.partitions, ",")); },
     [](Draft d, Given v) {
       d.submission.request.partitions = SplitList(LuaText(v));
       return absl::OkStatus();
     }},
    {"time_limit", [](Seen d) { return LuaMinutes(d.submission.request.time_limit); }, WriteTimeLimit},
    {"time_min", [](Seen d) { return LuaMinutes(d.submission.request.least_time); }, WriteLeastTime},
    {"het_job_offset pack_job_offset", ReadHetOffset, nullptr},
    {"pn_min_cpus",
     [](Seen d) -> LuaValue {
       const Asked& request = d.submission.request;
       const int64_t cpus = std::max(request.min_cpus_per_node, request.cpus_per_task);
       return cpus == 0 ? kNoValue16 : cpus;
     },
     CountField<&Asked::min_cpus_per_node, kNoValue16>("").set},
    {"pn_min_tmp_disk",
     [](Seen d) -> LuaValue {
       const int64_t size = d.submission.request.tmp_disk.value();
       return size == 0 ? kNoValue : size;
     },
     WriteTmpDisk},
    {"shared oversubscribe", ReadShared, WriteShared},
    {"contiguous", [](Seen d) -> LuaValue { return int64_t{d.submission.request.contiguous}; }, WriteContiguous},
    {"reboot", [](Seen d) -> LuaValue { return d.submission.spec.reboots_nodes ? 1 : kNoValue16; }, WriteReboot},
    CountField<&Asked::switches, kNoValue>("req_switch"),
    {"wait4switch", ReadSwitchWait, WriteSwitchWait},
    {"container", ReadContainer, nullptr},
    {"requeue",
     [](Seen d) -> LuaValue {
       const std::optional<bool> requeue = d.submission.spec.requeue;
       return requeue ? int64_t{*requeue} : kNoValue16;
     },
     [](Draft d, Given v) { return Assign(ChoiceOf(v), d.submission.spec.requeue); }},
    {"nice", [](Seen d) -> LuaValue { return d.nice ? kNiceOffset + *d.nice : kNoValue; }, WriteNice},
    {"priority", [](Seen d) -> LuaValue { return d.priority ? int64_t{*d.priority} : kNoValue; }, WritePriority},
    {"mail_type", ReadMailType, WriteMailType},
    {"bitflags", ReadBitFlags, WriteBitFlags},
    {"std_in",
     [](Seen d) {
       const JobSpec& spec = d.submission.spec;
       return TextOrNil(spec.input.empty() && !spec.interactive ? "/dev/null" : spec.input);
     },
     WriteText<&JobSpec::input>},
    {"script", [](Seen d) { return TextOrNil(d.payload->script); }, WriteScript},
    {"argv", ReadArguments, nullptr},
    {"argc",
     [](Seen d) -> LuaValue {
       const JobSpec& spec = d.submission.spec;
       return spec.command.empty() ? 0 : 1 + std::ssize(spec.arguments);
     },
     nullptr},
    {"alloc_node",
     [](Seen d) {
       const std::string& host = d.caller_host;
       return TextOrNil(host.substr(0, host.find('.')));
     },
     nullptr},
    {"user_id", [](Seen d) -> LuaValue { return int64_t{d.submission.spec.owner.uid.value()}; }, nullptr},
    {"group_id", [](Seen d) -> LuaValue { return int64_t{d.submission.spec.owner.gid.value()}; }, nullptr},
    {"user_name", [](Seen d) { return TextOrNil(d.submission.spec.owner.user); }, nullptr},
});

}  // namespace

const JobField* FindJobField(Text name) {
  static const auto by_name = [] {
    std::map<Text, const JobField*> fields;
    for (const auto table : {std::span<const JobField>(kJobFields), TresFields()}) {
      for (const JobField& field : table) {
        for (const Text each : absl::StrSplit(field.names, ' ')) fields[each] = &field;
      }
    }
    return fields;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

absl::StatusOr<int64_t> CountOf(const LuaValue& value, int64_t unset) {
  if (MeansUnset(value) || LuaNumber(value).value_or(0) == static_cast<double>(unset)) return 0;
  return LuaInteger(value, 0, kLargestCount);
}

bool MeansUnset(const LuaValue& value) {
  const double number = LuaNumber(value).value_or(0);
  return IsNil(value) || number == kNoValue || number == kNoValue64;
}

int64_t LeastCpus(const ResourceRequest& request) {
  const auto times = [](int64_t a, uint32_t b) {
    return std::min<int64_t>(a * std::max(b, 1U), kLargestCount);
  };
  const int64_t nodes = times(1, request.min_nodes);
  const int64_t tasks =
      request.tasks > 0 ? times(1, request.tasks) : times(nodes, request.tasks_per_node);
  return std::max(request.overcommit ? nodes : times(tasks, request.cpus_per_task),
                  times(nodes, request.min_cpus_per_node));
}

}  // namespace weft
