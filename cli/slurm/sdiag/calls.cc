#include "cli/slurm/sdiag/calls.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "base/calendar.h"
#include "base/text.h"
#include "cli/client/console.h"
#include "cli/slurm/sdiag/figures.h"

namespace weft {
namespace {

using CallList = google::protobuf::RepeatedPtrField<v1::CallStatistics>;

void SortCalls(CallOrder order, CallList& calls) {
  const auto weight = [order](const v1::Timing& timing) -> uint64_t {
    if (order == CallOrder::kCount) return timing.count();
    if (order == CallOrder::kTotalTime) return timing.total();
    return order == CallOrder::kAverageTime ? MeanOf(timing) : 0;
  };
  std::sort(calls.pointer_begin(), calls.pointer_end(), [&](const auto* a, const auto* b) {
    return std::pair(weight(b->timing()), a->id()) < std::pair(weight(a->timing()), b->id());
  });
}

void PrintCalls(const CallList& calls, int name_width, int id_width) {
  for (const v1::CallStatistics& each : calls) {
    PrintLine(absl::StrFormat("\t%-*s(%*d) count:%-6d ave_time:%-6d total_time:%d", name_width,
                              Printable(each.name()) + " ", id_width, each.id(),
                              each.timing().count(), MeanOf(each.timing()), each.timing().total()));
  }
}

}  // namespace

void SortCallStatistics(CallOrder order, v1::Statistics& all) {
  SortCalls(order, *all.mutable_methods());
  SortCalls(order, *all.mutable_users());
}

void PrintCallStatistics(const v1::Statistics& all) {
  PrintLine("\nRemote Procedure Call statistics by message type");
  PrintCalls(all.methods(), 40, 5);
  PrintLine("\nRemote Procedure Call statistics by user");
  PrintCalls(all.users(), 16, 8);
}

std::string DiagTime(int64_t seconds) {
  return absl::StrCat(
      FormatTime(FromUnixSeconds(seconds), absl::LocalTimeZone(), "%a %b %d %H:%M:%S %Y"), " (",
      seconds, ")");
}

}  // namespace weft
