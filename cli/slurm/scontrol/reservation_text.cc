#include "cli/slurm/scontrol/reservation_text.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "cli/client/console.h"
#include "cli/format/node_text.h"
#include "cli/options/values.h"
#include "model/tres.h"

namespace weft {
namespace {

Text StateOf(const ClusterView& cluster, const Reservation& reservation) {
  return reservation.IsActive(cluster.header.now) ? "ACTIVE" : "INACTIVE";
}
std::string List(const std::vector<std::string>& names) {
  return OrNull(absl::StrJoin(names, ","));
}

}  // namespace

std::string ReservationFlags(const Reservation& reservation) {
  constexpr auto kRecurrences =
      std::to_array<Text>({"", "HOURLY", "DAILY", "WEEKDAY", "WEEKEND", "WEEKLY"});
  const std::string purge = reservation.purge_after == Duration()
                                ? ""
                                : "PURGE_COMP=" + FormatClock(reservation.purge_after);
  std::vector<std::string> flags = {
      reservation.maintenance ? "MAINT" : "",
      reservation.overlaps ? "OVERLAP" : "",
      reservation.ignores_jobs ? "IGNORE_JOBS" : "",
      reservation.flex ? "FLEX" : "",
      std::string(kRecurrences.at(static_cast<size_t>(reservation.recurrence))),
      reservation.named_nodes ? "SPEC_NODES" : "",
      reservation.any_nodes ? "ANY_NODES" : "",
      reservation.static_nodes ? "STATIC" : "",
      reservation.partition_nodes ? "PART_NODES" : "",
      reservation.IsFloating() ? "TIME_FLOAT" : "",
      reservation.replaces_busy ? "REPLACE" : "",
      reservation.replaces_down ? "REPLACE_DOWN" : "",
      purge,
      reservation.frees_jobs ? "NO_HOLD_JOBS_AFTER_END" : "",
      reservation.magnetic ? "MAGNETIC" : "",
      reservation.users_may_delete ? "USER_DELETE" : ""};
  std::erase(flags, "");
  return absl::StrJoin(flags, ",");
}

// A type of generic resource is shown only if AccountingStorageTRES has it.
std::string ReservedTres(const ClusterView& cluster, const Reservation& reservation) {
  if (reservation.nodes.empty()) return "";
  std::string text = absl::StrCat("cpu=", ReservedCpusOf(cluster, reservation).cpus);
  for (const auto& [name, count] : TresOf(0, Mib(), 0, reservation.GresCounts(), {})) {
    if (name.find(':') == std::string::npos ||
        std::ranges::count(cluster.header.tracked_tres, name) > 0)
      absl::StrAppend(&text, ",", name, "=", FormatTresCount(name, count));
  }
  return text;
}

ReservedCpus ReservedCpusOf(const ClusterView& cluster, const Reservation& reservation) {
  int64_t cpus = 0;
  int64_t cores = 0;
  for (const ReservedNode& part : reservation.nodes) {
    const NodeView* view = FindNode(cluster, part.name);
    if (view == nullptr) continue;  // PrivateData hides the nodes.
    const uint32_t own = part.socket_cpus.empty() ? view->node.cpus
                                                  : std::accumulate(part.socket_cpus.begin(),
                                                                    part.socket_cpus.end(), 0U);
    cpus += own;
    cores += own / view->node.CpusPerCore();
  }
  return {cpus, cores};
}

Record ReservationRecord(const ClusterView& cluster, const Reservation& reservation) {
  Record record = {
      absl::StrFormat("ReservationName=%s StartTime=%s EndTime=%s Duration=%s", reservation.name,
                      ShowTime(reservation.start, "").text, ShowTime(reservation.end, "").text,
                      FormatClock(reservation.end - reservation.start)),
      absl::StrFormat("Nodes=%s NodeCnt=%d CoreCnt=%d Features=%s PartitionName=%s Flags=%s",
                      OrNull(reservation.HostList()), reservation.nodes.size(),
                      ReservedCpusOf(cluster, reservation).cores, OrNull(reservation.features),
                      OrNull(reservation.partition), ReservationFlags(reservation)),
      "TRES=" + OrNull(ReservedTres(cluster, reservation)),
      absl::StrFormat("Users=%s Groups=%s Accounts=%s Licenses=%s State=%s BurstBuffer=(null)",
                      List(reservation.users), List(reservation.groups), List(reservation.accounts),
                      OrNull(FormatLicenses(reservation.licenses)), StateOf(cluster, reservation)),
      "MaxStartDelay=" + OrNull(reservation.max_start_delay > Duration()
                                    ? FormatClock(reservation.max_start_delay)
                                    : "")};
  if (!reservation.comment.empty()) record.push_back("Comment=" + reservation.comment);
  return record;
}

void PrintReservations(const ClusterView& cluster, bool with_header) {
  int width = 0;
  for (const Reservation& each : cluster.reservations)
    width = std::max(width, each.is_lease ? 0 : std::max(static_cast<int>(each.name.size()), 9));
  if (width == 0) return PrintLine("No reservations in the system");
  const auto print = [width](const auto&... cells) {
    PrintLine(Printable(absl::StrFormat("%-*s  %8s  %19s  %19s  %11s  %s", width, cells...)));
  };
  if (with_header) print("RESV_NAME", "STATE", "START_TIME", "END_TIME", "DURATION", "NODELIST");
  for (const Reservation& each : cluster.reservations) {
    if (!each.is_lease)
      print(each.name, StateOf(cluster, each), ShowTime(each.start, "").text,
            ShowTime(each.end, "").text, FormatClock(each.end - each.start), each.HostList());
  }
}

}  // namespace weft
