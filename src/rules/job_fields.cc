#include "rules/job_fields.h"

#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/text.h"
#include "lua/slurm_names.h"
#include "node/gpu_view.h"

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

// Zero if the value is not set.
absl::StatusOr<int64_t> CountOf(Given value, int64_t unset = kNoValue) {
  if (MeansUnset(value) || LuaNumber(value).value_or(0) == static_cast<double>(unset)) return 0;
  return LuaInteger(value, 0, kLargestCount);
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

template <MemoryBasis kBasis>
absl::Status WriteMemory(Draft draft, Given value) {
  MemoryRequest& memory = draft.submission.request.memory;
  if (MeansUnset(value)) {
    if (memory.basis == kBasis) memory = {};
    return absl::OkStatus();
  }
  WEFT_ASSIGN_OR_RETURN(const int64_t size, LuaInteger(value, 0, kLargestSize.value()));
  memory = {kBasis, Mib(size)};
  return absl::OkStatus();
}

absl::Status WriteFlaggedMemory(Draft draft, Given value) {
  using enum MemoryBasis;
  if (MeansUnset(value)) {
    WEFT_RETURN_IF_ERROR(WriteMemory<kPerCpu>(draft, value));
    return WriteMemory<kPerNode>(draft, value);
  }
  // Among Lua's integers, the flag is the sign bit.
  if (const auto* bits = std::get_if<int64_t>(&value); bits != nullptr && *bits < 0)
    return WriteMemory<kPerCpu>(draft, *bits & INT64_MAX);
  WEFT_ASSIGN_OR_RETURN(const double number, LuaNumber(value));
  // Beside the flag, a float keeps only multiples of 2048. Zero would mean all of a node's memory.
  if (number == kMemoryPerCpuFlag)
    return Invalid("the amount is lost in adding slurm.MEM_PER_CPU; set min_mem_per_cpu instead");
  return number > kMemoryPerCpuFlag ? WriteMemory<kPerCpu>(draft, number - kMemoryPerCpuFlag)
                                    : WriteMemory<kPerNode>(draft, value);
}

// Each item of the list, with `kind` and then Slurm's prefix for a generic resource before it.
std::vector<std::string> TresItems(Seen draft, Text kind, Text list) {
  std::vector<std::string> items = SplitList(list == "none" ? "" : list);
  for (std::string& item : items)
    item = absl::StrCat(InterfaceOf(draft.release).gres_prefix, kind, item);
  return items;
}

LuaValue GpuTres(Seen draft, Text list) {
  return TextOrNil(absl::StrJoin(TresItems(draft, "gpu:", list), ","));
}

// Takes the forms of either release, and gives the form of --gres.
std::string WithoutTresPrefix(Text text) {
  return absl::StrReplaceAll(text, {{"gres/", ""}, {"gres:", ""}, {"=", ":"}});
}

// Gives the form of --gpus.
absl::StatusOr<std::string> GpusIn(Text text) {
  WEFT_ASSIGN_OR_RETURN(const auto counts, ParseGres(WithoutTresPrefix(text)));
  std::vector<std::string> items;
  for (const auto& [name, type, count] : counts) {
    if (name != kGpu) return Invalid("only GPUs can be given here, and not ", Quoted(name));
    items.push_back(absl::StrCat(type, type.empty() ? "" : ":", count));
  }
  return absl::StrJoin(items, ",");
}

template <auto kMember>
constexpr JobField GpuField(Text names) {
  return {names, [](Seen draft) { return GpuTres(draft, MemberOf(draft, kMember)); },
          [](Draft draft, Given value) {
            return Assign(GpusIn(LuaText(value)), MemberOf(draft, kMember));
          }};
}

LuaValue ReadTresPerNode(Seen draft) {
  std::vector<std::string> items = TresItems(draft, "", draft.submission.request.gres);
  for (std::string& item : TresItems(draft, "gpu:", draft.submission.request.gpus_per_node))
    items.push_back(std::move(item));
  return TextOrNil(absl::StrJoin(items, ","));
}

absl::Status WriteTresPerNode(Draft draft, Given value) {
  draft.submission.request.gres = WithoutTresPrefix(LuaText(value));
  draft.submission.request.gpus_per_node.clear();
  return absl::OkStatus();
}

// "gres:gpu:1" for 22.05, and "cpu=2,gres/gpu=1" for 24.11.
LuaValue ReadTresPerTask(Seen draft) {
  const ResourceRequest& request = draft.submission.request;
  if (!InterfaceOf(draft.release).counts_cpus_as_tres_per_task)
    return TextOrNil(FormatTresPerTask(request, InterfaceOf(draft.release)));
  std::vector<std::string> items = TresItems(draft, "gpu:", request.gpus_per_task);
  for (std::string& item : items) item[item.rfind(':')] = '=';
  if (request.cpus_per_task > 0)
    items.insert(items.begin(), absl::StrCat("cpu=", request.cpus_per_task));
  if (!request.tres_per_task.empty()) items.push_back(request.tres_per_task);
  return TextOrNil(absl::StrJoin(items, ","));
}

absl::Status WriteTresPerTask(Draft draft, Given value) {
  ResourceRequest& request = draft.submission.request;
  std::vector<std::string> gpus;
  std::vector<std::string> others;
  for (const std::string& typed : SplitList(LuaText(value))) {
    const std::string item = WithoutTresPrefix(typed);
    if (Text count = item; absl::ConsumePrefix(&count, "cpu:")) {
      WEFT_ASSIGN_OR_RETURN(request.cpus_per_task, ParseCount(count));
    } else if (item.substr(0, item.find(':')) == kGpu) {
      gpus.push_back(item);
    } else {
      others.push_back(typed);
    }
  }
  WEFT_RETURN_IF_ERROR(SetTresPerTask(absl::StrJoin(others, ","), request));
  return Assign(GpusIn(absl::StrJoin(gpus, ",")), request.gpus_per_task);
}

// The number in "gres/gpu:4", or nil for an empty text.
absl::StatusOr<LuaValue> AmountPerGpu(Given value) {
  WEFT_ASSIGN_OR_RETURN(const std::string amount, GpusIn(LuaText(value)));
  return TextOrNil(amount);
}

LuaValue ReadCpusPerTres(Seen draft) {
  const uint32_t cpus = draft.submission.request.cpus_per_gpu;
  return GpuTres(draft, cpus == 0 ? "" : absl::StrCat(cpus));
}

absl::Status WriteCpusPerTres(Draft draft, Given value) {
  WEFT_ASSIGN_OR_RETURN(const LuaValue amount, AmountPerGpu(value));
  return Assign(CountOf(amount), draft.submission.request.cpus_per_gpu);
}

LuaValue ReadMemoryPerTres(Seen draft) {
  return GpuTres(draft, LuaText(MemoryOn(MemoryBasis::kPerGpu, draft.submission.request.memory)));
}

absl::Status WriteMemoryPerTres(Draft draft, Given value) {
  WEFT_ASSIGN_OR_RETURN(const LuaValue amount, AmountPerGpu(value));
  return WriteMemory<MemoryBasis::kPerGpu>(draft, amount);
}

LuaValue ReadTresBinding(Seen draft) {
  const std::string& binding = draft.submission.spec.gpu_binding;
  if (binding.empty()) return {};
  return absl::StrCat(absl::StripPrefix(InterfaceOf(draft.release).gres_prefix, "gres:"),
                      "gpu:", binding);
}

absl::Status WriteTresBinding(Draft draft, Given value) {
  const std::string text = WithoutTresPrefix(LuaText(value));
  Text binding = text;
  if (!binding.empty() && !absl::ConsumePrefix(&binding, "gpu:"))
    return Invalid("only GPUs can be bound");
  if (!binding.empty()) WEFT_RETURN_IF_ERROR(ParseGpuBinding(binding).status());
  draft.submission.spec.gpu_binding = std::string(binding);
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
    GpuField<&Asked::gpus>("tres_per_job"),
    GpuField<&Asked::gpus_per_socket>("tres_per_socket"),
    {"tres_per_node gres", ReadTresPerNode, WriteTresPerNode},
    {"tres_per_task", ReadTresPerTask, WriteTresPerTask},
    {"cpus_per_tres", ReadCpusPerTres, WriteCpusPerTres},
    {"mem_per_tres", ReadMemoryPerTres, WriteMemoryPerTres},
    {"tres_bind", ReadTresBinding, WriteTresBinding},
    {"partition", [](Seen d) { return TextOrNil(absl::StrJoin(d.submission.request.partitions, ",")); },
     [](Draft d, Given v) {
       d.submission.request.partitions = SplitList(LuaText(v));
       return absl::OkStatus();
     }},
    {"time_limit", [](Seen d) { return LuaMinutes(d.submission.request.time_limit); }, WriteTimeLimit},
    {"time_min", [](Seen d) { return LuaMinutes(d.submission.request.least_time); }, WriteLeastTime},
    {"het_job_offset pack_job_offset", ReadHetOffset, nullptr},
    {"min_mem_per_node", [](Seen d) { return MemoryOn(MemoryBasis::kPerNode, d.submission.request.memory); },
     WriteMemory<MemoryBasis::kPerNode>},
    {"min_mem_per_cpu", [](Seen d) { return MemoryOn(MemoryBasis::kPerCpu, d.submission.request.memory); },
     WriteMemory<MemoryBasis::kPerCpu>},
    {"pn_min_memory", [](Seen d) { return FlaggedMemory(d.submission.request.memory); }, WriteFlaggedMemory},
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
    for (const JobField& field : kJobFields) {
      for (const Text each : absl::StrSplit(field.names, ' ')) fields[each] = &field;
    }
    return fields;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

bool MeansUnset(const LuaValue& value) {
  const double number = LuaNumber(value).value_or(0);
  return IsNil(value) || number == kNoValue || number == kNoValue64;
}

LuaValue FlaggedMemory(const MemoryRequest& memory) {
  if (memory.basis == MemoryBasis::kPerNode) return memory.size.value();
  if (memory.basis != MemoryBasis::kPerCpu) return kNoValue64;
  return kMemoryPerCpuFlag + static_cast<double>(memory.size.value());
}

LuaValue MemoryOn(MemoryBasis basis, const MemoryRequest& memory) {
  return memory.basis == basis ? LuaValue(memory.size.value()) : LuaValue();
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
