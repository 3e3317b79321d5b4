#include "rules/tres_fields.h"

#include <array>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/text.h"
#include "node/gpu_view.h"

namespace weft {
namespace {

template <MemoryBasis kBasis>
absl::Status WriteMemory(JobDraft& draft, const LuaValue& value) {
  MemoryRequest& memory = draft.submission.request.memory;
  if (MeansUnset(value)) {
    if (memory.basis == kBasis) memory = {};
    return absl::OkStatus();
  }
  WEFT_ASSIGN_OR_RETURN(const int64_t size, LuaInteger(value, 0, kLargestSize.value()));
  memory = {kBasis, Mib(size)};
  return absl::OkStatus();
}

absl::Status WriteFlaggedMemory(JobDraft& draft, const LuaValue& value) {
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
std::vector<std::string> TresItems(const JobDraft& draft, Text kind, Text list) {
  std::vector<std::string> items = SplitList(list == "none" ? "" : list);
  for (std::string& item : items)
    item = absl::StrCat(InterfaceOf(draft.release).gres_prefix, kind, item);
  return items;
}

LuaValue GpuTres(const JobDraft& draft, Text list) {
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
  return {names,
          [](const JobDraft& draft) { return GpuTres(draft, draft.submission.request.*kMember); },
          [](JobDraft& draft, const LuaValue& value) {
            return Assign(GpusIn(LuaText(value)), draft.submission.request.*kMember);
          }};
}

LuaValue ReadTresPerNode(const JobDraft& draft) {
  std::vector<std::string> items = TresItems(draft, "", draft.submission.request.gres);
  for (std::string& item : TresItems(draft, "gpu:", draft.submission.request.gpus_per_node))
    items.push_back(std::move(item));
  return TextOrNil(absl::StrJoin(items, ","));
}

absl::Status WriteTresPerNode(JobDraft& draft, const LuaValue& value) {
  draft.submission.request.gres = WithoutTresPrefix(LuaText(value));
  draft.submission.request.gpus_per_node.clear();
  return absl::OkStatus();
}

// "gres:gpu:1" for 22.05, and "cpu=2,gres/gpu=1" for 24.11.
LuaValue ReadTresPerTask(const JobDraft& draft) {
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

absl::Status WriteTresPerTask(JobDraft& draft, const LuaValue& value) {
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
absl::StatusOr<LuaValue> AmountPerGpu(const LuaValue& value) {
  WEFT_ASSIGN_OR_RETURN(const std::string amount, GpusIn(LuaText(value)));
  return TextOrNil(amount);
}

LuaValue ReadCpusPerTres(const JobDraft& draft) {
  const uint32_t cpus = draft.submission.request.cpus_per_gpu;
  return GpuTres(draft, cpus == 0 ? "" : absl::StrCat(cpus));
}

absl::Status WriteCpusPerTres(JobDraft& draft, const LuaValue& value) {
  WEFT_ASSIGN_OR_RETURN(const LuaValue amount, AmountPerGpu(value));
  return Assign(CountOf(amount), draft.submission.request.cpus_per_gpu);
}

LuaValue ReadMemoryPerTres(const JobDraft& draft) {
  return GpuTres(draft, LuaText(MemoryOn(MemoryBasis::kPerGpu, draft.submission.request.memory)));
}

absl::Status WriteMemoryPerTres(JobDraft& draft, const LuaValue& value) {
  WEFT_ASSIGN_OR_RETURN(const LuaValue amount, AmountPerGpu(value));
  return WriteMemory<MemoryBasis::kPerGpu>(draft, amount);
}

LuaValue ReadTresBinding(const JobDraft& draft) {
  const std::string& binding = draft.submission.spec.gpu_binding;
  if (binding.empty()) return {};
  return absl::StrCat(absl::StripPrefix(InterfaceOf(draft.release).gres_prefix, "gres:"),
                      "gpu:", binding);
}

absl::Status WriteTresBinding(JobDraft& draft, const LuaValue& value) {
  const std::string text = WithoutTresPrefix(LuaText(value));
  Text binding = text;
  if (!binding.empty() && !absl::ConsumePrefix(&binding, "gpu:"))
    return Invalid("only GPUs can be bound");
  if (!binding.empty()) WEFT_RETURN_IF_ERROR(ParseGpuBinding(binding).status());
  draft.submission.spec.gpu_binding = std::string(binding);
  return absl::OkStatus();
}

constexpr auto kTresFields = std::to_array<JobField>({
    GpuField<&ResourceRequest::gpus>("tres_per_job"),
    GpuField<&ResourceRequest::gpus_per_socket>("tres_per_socket"),
    {"tres_per_node gres", ReadTresPerNode, WriteTresPerNode},
    {"tres_per_task", ReadTresPerTask, WriteTresPerTask},
    {"cpus_per_tres", ReadCpusPerTres, WriteCpusPerTres},
    {"mem_per_tres", ReadMemoryPerTres, WriteMemoryPerTres},
    {"tres_bind", ReadTresBinding, WriteTresBinding},
    {"min_mem_per_node",
     [](const JobDraft& d) { return MemoryOn(MemoryBasis::kPerNode, d.submission.request.memory); },
     WriteMemory<MemoryBasis::kPerNode>},
    {"min_mem_per_cpu",
     [](const JobDraft& d) { return MemoryOn(MemoryBasis::kPerCpu, d.submission.request.memory); },
     WriteMemory<MemoryBasis::kPerCpu>},
    {"pn_min_memory", [](const JobDraft& d) { return FlaggedMemory(d.submission.request.memory); },
     WriteFlaggedMemory},
});

}  // namespace

std::span<const JobField> TresFields() { return kTresFields; }

LuaValue FlaggedMemory(const MemoryRequest& memory) {
  if (memory.basis == MemoryBasis::kPerNode) return memory.size.value();
  if (memory.basis != MemoryBasis::kPerCpu) return kNoValue64;
  return kMemoryPerCpuFlag + static_cast<double>(memory.size.value());
}

LuaValue MemoryOn(MemoryBasis basis, const MemoryRequest& memory) {
  return memory.basis == basis ? LuaValue(memory.size.value()) : LuaValue();
}

}  // namespace weft
