#include "cli/options/components.h"

#include <algorithm>

#include "absl/strings/str_split.h"

namespace weft {
namespace {

constexpr Text kCarried =
    "account begin chdir clusters comment deadline dependency distribution epilog error exclude "
    "export export-file get-user-env gid hold ignore-pbs immediate input job-name jobid "
    "kill-on-bad-exit label mem mpi nice no-kill no-requeue no-shell open-mode output parsable "
    "priority prolog propagate qos quiet quit-on-interrupt requeue reservation signal task-epilog "
    "task-prolog test-only time time-min uid unbuffered verbose wait wckey wrap";

}  // namespace

absl::StatusOr<ComponentWords> SplitComponents(const Options& options, Words words) {
  ComponentWords split;
  for (;; words.assign(split.operands.begin() + 1, split.operands.end())) {
    WEFT_ASSIGN_OR_RETURN(split.operands, ApplyOptions(options, words, Operands::kEndOptions));
    words.resize(words.size() - split.operands.size());
    split.options.push_back(words);
    if (split.operands.empty() || split.operands.front() != kComponentSeparator) return split;
  }
}

absl::Status CarriedOptions::BeginComponent(Options& options) {
  for (const auto& [name, value] : carried_)
    WEFT_RETURN_IF_ERROR(OptionNamed(options, name).apply(value));
  for (const Text name : absl::StrSplit(kCarried, ' ')) {
    const auto option = std::ranges::find(options, name, FirstName);
    if (option == options.end()) continue;
    option->apply = [this, name, apply = std::move(option->apply)](Text value) {
      carried_.emplace_back(name, value);
      return apply(value);
    };
  }
  return absl::OkStatus();
}

void AddComponent(const JobOptions& component, JobOptions& leader) {
  // The controller reads only the leader's dependency, which holds back the whole job.
  if (!component.submission.dependency.empty())
    leader.submission.dependency = component.submission.dependency;
  leader.submission.components.push_back(std::make_shared<Submission>(component.submission));
}

}  // namespace weft
