#include "cli/options/tres_values.h"

#include <array>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/text.h"
#include "cli/options/values.h"
#include "node/gpu_view.h"

namespace weft {

absl::Status SetTresBinding(Text value, JobSpec& spec) {
  for (Text item : absl::StrSplit(value, '+')) {
    if (absl::ConsumePrefix(&item, "gres/gpu:")) {
      WEFT_RETURN_IF_ERROR(SetChecked(spec.gpu_binding, ParseGpuBinding)(
          absl::StrReplaceAll(item, {{"map:", "map_gpu:"}, {"mask:", "mask_gpu:"}})));
    } else if (absl::StartsWith(item, "gres/") && absl::StrContains(item, ':')) {
      spec.warnings.push_back(absl::StrCat("--tres-bind: ", Quoted(item),
                                           " has no effect: only GPUs are bound to tasks"));
    } else {
      return Invalid(Quoted(item), " is not gres/NAME:TYPE");
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> GpusOfTres(Text value) {
  std::vector<std::string> items = SplitList(absl::StrReplaceAll(value, {{"=", ":"}}));
  for (std::string& item : items) {
    Text rest = item;
    if (!absl::ConsumePrefix(&rest, "gres/")) absl::ConsumePrefix(&rest, "gres:");
    if (rest == kGpu) {
      item = "1";
    } else if (absl::ConsumePrefix(&rest, "gpu:")) {
      item = std::string(rest);
    } else if (rest != item) {
      return Invalid("only GPUs can be given here, and not ", Quoted(item));
    }
  }
  return absl::StrJoin(items, ",");
}

absl::StatusOr<std::vector<std::string>> TranslateTresKeys(std::vector<Setting>& settings) {
  constexpr auto kGpuKeys =
      std::to_array<std::pair<Text, Text>>({{"CpusPerTres", "CPUsPerGPU"},
                                            {"MemPerTres", "MinMemoryGPU"},
                                            {"TresPerJob", "GPUs"},
                                            {"TresPerSocket", "GPUsPerSocket"}});
  JobSpec spec;
  for (Setting& setting : settings) {
    if (absl::EqualsIgnoreCase(setting.key, "TresBind")) {
      if (!setting.value.empty())
        WEFT_RETURN_IF_ERROR(
            WithContext("Invalid TresBind value", SetTresBinding(setting.value, spec)));
      setting = {"GPUBind", spec.gpu_binding};
    }
    for (const auto& [key, gpu_key] : kGpuKeys) {
      if (!absl::EqualsIgnoreCase(setting.key, key)) continue;
      WEFT_ASSIGN_OR_RETURN(setting.value, WithContext(absl::StrCat("Invalid ", key, " value"),
                                                       GpusOfTres(setting.value)));
      setting.key = std::string(gpu_key);
    }
  }
  return std::move(spec.warnings);
}

}  // namespace weft
