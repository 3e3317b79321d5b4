#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <charconv>

#include "absl/strings/match.h"
#include "base/text.h"
#include "cli/options/job_options.h"
#include "node/job_environment.h"
#include "os/process.h"

namespace weft {
namespace {

// Splits at the commas outside quotes, and drops quotes that enclose a value.
absl::StatusOr<Words> SplitExports(Text text) {
  Words items(1);
  char quote = 0;
  char previous = ',';
  for (const char c : text) {
    if (c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '\'' || c == '"') && (previous == '=' || previous == ',')) {
      quote = c;
    } else if (quote == 0 && c == ',') {
      items.emplace_back();
    } else {
      items.back() += c;
    }
    previous = c;
  }
  if (quote != 0)
    return Invalid("Invalid --export specification: a quote is not closed in ", Quoted(text));
  std::erase(items, "");
  return items;
}

absl::Status ChooseVariables(Text exports, Environment& environment) {
  WEFT_ASSIGN_OR_RETURN(Words items, SplitExports(exports));
  const auto take = [&items](Text word) {
    return std::erase_if(items, [word](const std::string& item) {
             return absl::EqualsIgnoreCase(item, word);
           }) > 0;
  };
  const bool all = items.empty() || take("ALL");
  const bool bare = take("NIL");
  take("NONE");
  environment.from_login = !all && !bare;
  environment.variables = AllVariables();
  if (!all) {
    std::erase_if(environment.variables,
                  [](const std::string& word) { return !word.starts_with("SLURM_"); });
    environment.variables.push_back(absl::StrCat("SLURM_EXPORT_ENV=", exports));
  }
  // If a name is listed twice, the later value wins.
  for (const std::string& item : items) {
    if (absl::StrContains(item, '=')) {
      environment.variables.push_back(item);
    } else if (const auto value = GetVariable(item)) {
      environment.variables.push_back(absl::StrCat(item, "=", *value));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<uint32_t> ParseUmask(Text text) {
  uint32_t mask = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), mask, 8);
  if (error != std::errc() || end != text.data() + text.size() || mask > ACCESSPERMS)
    return Invalid("SLURM_UMASK: ", Quoted(text), " is not an octal mask, such as 027");
  return mask;
}

}  // namespace

absl::StatusOr<Environment> CaptureEnvironment(const JobOptions& job) {
  Environment environment{.umask = umask(0), .propagated_limits = job.propagated_limits};
  umask(environment.umask);
  WEFT_RETURN_IF_ERROR(ChooseVariables(job.exports, environment));
  if (job.drops_job_options) {
    std::erase_if(environment.variables,
                  [](Text word) { return IsOptionVariable(word.substr(0, word.find('='))); });
  }
  std::ranges::copy(job.added_variables, std::back_inserter(environment.variables));
  if (const std::optional<std::string> mask = GetVariable("SLURM_UMASK"))
    WEFT_RETURN_IF_ERROR(Assign(ParseUmask(*mask), environment.umask));
  for (const Text name : kLimitNames) {
    if (rlimit limit{}; getrlimit(LimitResource(name).value_or(-1), &limit) == 0) {
      environment.limits.push_back({std::string(name), limit.rlim_cur});
    }
  }
  return environment;
}

}  // namespace weft
