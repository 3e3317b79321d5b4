#include "cli/weft/import/reservations.h"

#include <algorithm>
#include <map>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "config/reservation_keys.h"
#include "os/process.h"

namespace weft {
namespace {

std::vector<Setting> WithWindow(std::vector<Setting> settings, Window window) {
  settings.push_back({"StartTime", absl::StrCat("uts", UnixSeconds(window.start))});
  settings.push_back({"EndTime", absl::StrCat("uts", UnixSeconds(window.end))});
  return settings;
}

// Reads the settings for a reservation that is as long as this one, and lies ahead.
absl::StatusOr<ReservationDraft> TryReservation(const ImportedReservation& reservation,
                                                std::vector<Setting> settings) {
  const Time start = Now() + std::chrono::hours(1);
  return ReadReservation(
      {}, WithWindow(std::move(settings), {start, start + (reservation.end - reservation.start)}),
      Now());
}

// Without the untyped totals of the resources that are also listed by type.
std::string ReservedGres(Text record) {
  Words items = SplitList(SlurmValue(record, "TRES"));
  const std::string all = absl::StrJoin(items, ",");
  std::erase_if(items, [&all](const std::string& item) {
    return !absl::StartsWith(item, kGresPrefix) ||
           absl::StrContains(all, item.substr(0, item.find('=')) + ":");
  });
  return absl::StrJoin(items, ",");
}

class ReservationImporter {
 public:
  ReservationImporter(ImportRun& run, ClusterView cluster)
      : run_(run), cluster_(std::move(cluster)) {
    for (const NodeView& view : cluster_.nodes)
      cores_[view.node.name] = int64_t{view.node.sockets} * view.node.cores_per_socket;
  }

  void Import(Text record) {
    const std::string name(SlurmValue(record, "ReservationName"));
    const ImportedReservation* last = FindLast(name);
    const absl::StatusOr<ImportedReservation> theirs = Read(record);
    const absl::Status status = theirs.ok() ? Apply(*theirs, last) : theirs.status();
    if (!status.ok()) run_.Omit("reservation ", name, ": ", status.message());
    if (status.ok()) {
      run_.next.reservations.push_back(*theirs);
    } else if (last != nullptr) {
      run_.next.reservations.push_back(*last);
    }
  }

  void Delete(const ImportedReservation& gone) {
    if (FindReservation(cluster_.reservations, gone.name) == nullptr) return;
    if (const absl::Status status = Edit({EditKind::kDelete, gone.name}); !status.ok()) {
      run_.Omit("the deletion of reservation ", gone.name, ": ", status.message());
      run_.next.reservations.push_back(gone);
    } else {
      ++deleted_;
    }
  }

  void Report() const {
    PrintImported("Reservations", made_, " added or changed, ", deleted_, " deleted");
  }

 private:
  const ImportedReservation* FindLast(const std::string& name) const {
    const auto found = std::ranges::find(run_.last.reservations, name, &ImportedReservation::name);
    return found == run_.last.reservations.end() ? nullptr : &*found;
  }

  absl::Status Edit(const ReservationEdit& edit) const {
    return run_.dry_run ? absl::OkStatus() : run_.client.EditReservation(edit).status();
  }

  absl::Status AddNodes(Text record, std::vector<Setting>& settings) const {
    const Text flags = SlurmValue(record, "Flags");
    const Text nodes = SlurmValue(record, "Nodes");
    if (nodes.empty() || absl::StrContains(flags, "PART_NODES")) return absl::OkStatus();
    settings.push_back(
        {"Nodes", std::string(absl::StrContains(flags, "ALL_NODES") ? "ALL" : nodes)});
    if (settings.back().value == "ALL") return absl::OkStatus();
    WEFT_ASSIGN_OR_RETURN(const Words names, ExpandHostList(nodes));
    int64_t all_cores = 0;
    for (const std::string& name : names) {
      if (!cores_.contains(name)) return Invalid("Weft has no node ", Quoted(name));
      all_cores += cores_.at(name);
    }
    if (const int64_t cores = ParseCount(SlurmValue(record, "CoreCnt")).value_or(0);
        cores > 0 && cores < all_cores)
      settings.push_back({"CoreCnt", absl::StrCat(cores)});
    return absl::OkStatus();
  }

  // Adds those of the flags and of the other settings that Weft takes.
  void AddDetails(Text record, ImportedReservation& reservation) const {
    std::vector<Setting> details = {{"TRES", ReservedGres(record)}};
    for (const Text key : {"Features", "Licenses", "BurstBuffer", "Watts", "MaxStartDelay"})
      details.push_back({std::string(key), std::string(SlurmValue(record, key))});
    details.push_back({"Comment", std::string(SlurmTextAfter(record, "Comment"))});
    for (const std::string& flag : SplitList(SlurmValue(record, "Flags"))) {
      // Slurm derives these two from how the nodes were named.
      if (flag != "SPEC_NODES" && flag != "ALL_NODES") details.push_back({"Flags", flag});
    }
    for (const Setting& detail : details) {
      if (detail.value.empty()) continue;
      std::vector<Setting> more = reservation.settings;
      if (detail.key == "Flags" && more.back().key == "Flags") {
        absl::StrAppend(&more.back().value, ",", detail.value);
      } else {
        more.push_back(detail);
      }
      if (const absl::Status status = TryReservation(reservation, more).status(); status.ok()) {
        reservation.settings = std::move(more);
      } else {
        run_.Omit("reservation ", reservation.name, ": ", detail.key, "=", detail.value, " (",
                  status.message(), ")");
      }
    }
  }

  absl::StatusOr<ImportedReservation> Read(Text record) const {
    ImportedReservation reservation{std::string(SlurmValue(record, "ReservationName"))};
    for (const auto& [key, time] :
         {std::pair("StartTime", &reservation.start), std::pair("EndTime", &reservation.end)}) {
      WEFT_ASSIGN_OR_RETURN(
          const int64_t seconds,
          WithContext(key, ParseInteger(SlurmValue(record, key), 0, UnixSeconds(kNever))));
      *time = FromUnixSeconds(seconds);
    }
    for (const Text key : {"Users", "Groups", "Accounts", "PartitionName"}) {
      if (const Text value = SlurmValue(record, key); !value.empty())
        reservation.settings.push_back({std::string(key), std::string(value)});
    }
    WEFT_RETURN_IF_ERROR(AddNodes(record, reservation.settings));
    WEFT_RETURN_IF_ERROR(TryReservation(reservation, reservation.settings).status());
    AddDetails(record, reservation);
    return reservation;
  }

  // No reservation can be made in the past. One that has begun starts now, but one that recurs has
  // to keep its time of day, and so starts with its next occurrence.
  absl::StatusOr<Window> FirstWindow(const ImportedReservation& theirs) const {
    const Time now = Now();
    Window window{theirs.start, theirs.end};
    WEFT_ASSIGN_OR_RETURN(const ReservationDraft draft, TryReservation(theirs, theirs.settings));
    if (draft.reservation.recurrence == Recurrence::kOnce)
      return Window{std::max(window.start, now), window.end};
    if (window.start < now)
      run_.Omit("reservation ", theirs.name, ": the occurrence that has begun");
    while (window.start < now) window = draft.reservation.After(window, absl::LocalTimeZone());
    return window;
  }

  absl::Status Apply(const ImportedReservation& theirs, const ImportedReservation* last) {
    const Reservation* ours = FindReservation(cluster_.reservations, theirs.name);
    const bool ends_alike = ours != nullptr && ours->end == theirs.end;
    // An import that was interrupted may have made the reservation, and not recorded it.
    if (last == nullptr && ours != nullptr)
      return ends_alike ? absl::OkStatus() : Refused("Weft has another reservation of that name");
    // The times of a recurring reservation move on in both schedulers.
    const bool has_recurred = ends_alike && ours->recurrence != Recurrence::kOnce;
    if (last != nullptr && last->settings == theirs.settings &&
        (has_recurred || (last->start == theirs.start && last->end == theirs.end)))
      return absl::OkStatus();
    WEFT_ASSIGN_OR_RETURN(const Window window, FirstWindow(theirs));
    if (ours != nullptr) WEFT_RETURN_IF_ERROR(Edit({EditKind::kDelete, theirs.name}));
    WEFT_RETURN_IF_ERROR(
        Edit({EditKind::kCreate, theirs.name, WithWindow(theirs.settings, window)}));
    ++made_;
    return absl::OkStatus();
  }

  ImportRun& run_;
  ClusterView cluster_;
  std::map<std::string, int64_t> cores_;  // Of each of Weft's nodes.
  int64_t made_ = 0;
  int64_t deleted_ = 0;
};

}  // namespace

absl::Status ImportReservations(ImportRun& run) {
  WEFT_ASSIGN_OR_RETURN(const std::string output,
                        run.slurm.Run({"scontrol", "-o", "show", "reservation"}));
  WEFT_ASSIGN_OR_RETURN(ClusterView cluster, run.client.Describe());
  std::vector<Text> records = SplitSlurmRecords(output, "ReservationName");
  // Those that may overlap others are made last.
  std::ranges::stable_partition(records, [](Text record) {
    const Text flags = SlurmValue(record, "Flags");
    return !absl::StrContains(flags, "MAINT") && !absl::StrContains(flags, "OVERLAP");
  });
  ReservationImporter importer(run, std::move(cluster));
  for (const ImportedReservation& last : run.last.reservations) {
    if (std::ranges::none_of(records, [&last](Text record) {
          return SlurmValue(record, "ReservationName") == last.name;
        }))
      importer.Delete(last);
  }
  for (const Text record : records) importer.Import(record);
  importer.Report();
  return absl::OkStatus();
}

}  // namespace weft
