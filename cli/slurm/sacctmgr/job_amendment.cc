#include "cli/slurm/sacctmgr/job_amendment.h"

#include <algorithm>
#include <span>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "cli/options/options.h"
#include "model/update_keys.h"

namespace weft {

bool ModifiesJobs(const Words& words) {
  return words.size() >= 2 &&
         (Abbreviates(words[0], "modify") || Abbreviates(words[0], "update")) &&
         Abbreviates(words[1], "jobs");
}

absl::StatusOr<JobControl> ReadJobAmendment(Client& client, const Words& words) {
  JobControl control{.action = JobAction::kAmend};
  bool setting = false;
  for (const std::string& word : std::span(words).subspan(2)) {
    const auto [key, value] =
        std::pair<std::string, std::string>(absl::StrSplit(word, absl::MaxSplits('=', 1)));
    const bool bare = !absl::StrContains(word, '=');
    if (absl::EqualsIgnoreCase(word, "where") || absl::EqualsIgnoreCase(word, "set")) {
      setting = absl::EqualsIgnoreCase(word, "set");
    } else if (setting) {
      const auto* known = std::ranges::find_if(
          kAmendableKeys, [typed = Text(key)](Text name) { return Abbreviates(typed, name); });
      if (bare || known == kAmendableKeys.end())
        return Invalid("Unknown option: ", Printable(key), "; a job takes ",
                       absl::StrJoin(kAmendableKeys, "=, "), "=");
      control.settings.push_back({std::string(*known), value});
    } else if (bare || Abbreviates(key, "JobID")) {
      std::ranges::move(SplitJobRefs(bare ? word : value), std::back_inserter(control.filter.jobs));
    } else if (Abbreviates(key, "Clusters")) {
      WEFT_RETURN_IF_ERROR(client.CheckCluster(SplitList(value)));
    } else {
      return Invalid("Unknown condition: ", Printable(key), "; jobs are chosen with JobID=");
    }
  }
  if (control.filter.jobs.empty()) return Invalid("Need JobID= to modify a job");
  if (control.settings.empty()) return Invalid("You didn't give me anything to set");
  return control;
}

}  // namespace weft
