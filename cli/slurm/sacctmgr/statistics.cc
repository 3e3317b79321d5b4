#include "cli/slurm/sacctmgr/statistics.h"

#include "base/text.h"
#include "cli/options/options.h"
#include "cli/slurm/sdiag/calls.h"
#include "codec/controller.h"

namespace weft {

bool ShowsStatistics(const Words& words) {
  return words.size() >= 2 && (Abbreviates(words[0], "show", 2) || Abbreviates(words[0], "list")) &&
         Abbreviates(words[1], "stats");
}

bool ClearsStatistics(const Words& words) {
  return words.size() == 2 && Abbreviates(words[0], "clear", 3) && Abbreviates(words[1], "stats");
}

absl::Status ShowStatistics(Client& client, const Words& words) {
  CallOrder order = CallOrder::kCount;
  for (const std::string& word : std::span(words).subspan(2)) {
    const bool by_average = Abbreviates(word, "ave_time", 2);
    if (!by_average && !Abbreviates(word, "total_time", 2))
      return Invalid("Unknown option: ", Quoted(word), " is not ave_time or total_time");
    order = by_average ? CallOrder::kAverageTime : CallOrder::kTotalTime;
  }
  WEFT_ASSIGN_OR_RETURN(v1::Statistics all,
                        client.Call(methods::kGetStatistics, v1::Empty(), Repeat::kSafe));
  SortCallStatistics(order, all);
  const std::string rule(67, '*');
  PrintLine(rule, "\nsacctmgr show stats output at ", DiagTime(all.now()),
            "\nData since                    ", DiagTime(all.since()),
            "\nAll statistics are in microseconds\n", rule);
  PrintCallStatistics(all);
  return absl::OkStatus();
}

}  // namespace weft
