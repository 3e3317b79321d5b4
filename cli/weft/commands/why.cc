// weft why: why a job waits, or why it ended.
#include "absl/strings/str_format.h"
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/commands.h"
#include "cli/format/explanation_json.h"
#include "cli/format/screen.h"
#include "cli/options/values.h"
#include "os/process.h"

namespace weft {
namespace {

void ShowExplanation(const Explanation& explanation) {
  PrintLine(
      Paint(Ink::kBold,
            absl::StrCat("Job ", explanation.job, " (", Printable(explanation.name), ") is ",
                         StateName(explanation.state),
                         explanation.reason == "None" ? "" : ": " + Printable(explanation.reason))),
      explanation.others > 0 ? absl::StrCat(", like ", explanation.others, " more of its array")
                             : "");
  Text last;
  bool of_root = false;
  for (const auto& [topic, text, time] : explanation.findings) {
    of_root &= topic != "warning" && topic != "rules";
    const std::string label =
        absl::StrFormat("%-9s", std::exchange(last, topic) == topic ? "" : topic);
    PrintLine(of_root ? "    " : "  ", Paint(topic == "sooner" ? Ink::kGreen : Ink::kCyan, label),
              Printable(text), time == kNoTime ? "" : " " + ShowMoment(time, Now()));
    of_root |= topic == "root";
  }
}

absl::Status Explain(const Words& operands, bool as_json) {
  WEFT_ASSIGN_OR_RETURN(const std::vector<JobRef> jobs, ReadJobOperands(operands));
  Client client;
  for (const JobRef& job : jobs) {
    WEFT_ASSIGN_OR_RETURN(const std::vector<Explanation> explanations, client.ExplainJob(job));
    if (!as_json) std::ranges::for_each(explanations, ShowExplanation);
    for (const Json& each : as_json ? ToJson(explanations) : Json::array()) PrintLine(Dump(each));
  }
  return absl::OkStatus();
}

}  // namespace

int Why(const Words& words) {
  bool as_json = false;
  Options options = {{"json", 0, "", "Print a line of JSON for each job", SetFlag(as_json)}};
  AddHelp(options,
          {"[OPTION]... JOB...",
           "Says why a job waits, who holds what it needs, when it should start and what would "
           "start it sooner; or why it ended."},
          'h');
  const auto operands = ApplyOptions(options, words, Operands::kAnywhere);
  if (!operands.ok()) return FailUsage(operands.status());
  return ExitStatus(Explain(*operands, as_json));
}

}  // namespace weft
