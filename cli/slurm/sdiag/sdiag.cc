// sdiag: the controller's statistics, under the labels that Slurm's exporters look for.
#include "absl/strings/str_format.h"
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/commands.h"
#include "cli/json/cluster.h"
#include "cli/json/document.h"
#include "cli/options/values.h"
#include "cli/slurm/sdiag/calls.h"
#include "cli/slurm/sdiag/figures.h"
#include "os/config_files.h"
#include "os/host_paths.h"
#include "weft/v1/controller.pb.h"

namespace weft {
namespace {

struct SdiagRequest {
  bool reset = false;
  JsonStyle json;
  CallOrder order = CallOrder::kCount;
  Words clusters;
};

// The values begin at `column`, or else after one blank.
void PrintFigures(const DiagFigures& figures, Text indent, int column) {
  for (const DiagFigure& figure : figures) {
    if (!figure.label.empty())
      PrintLine(indent, absl::StrFormat("%-*s %d", column - 1, absl::StrCat(figure.label, ":"),
                                        figure.value));
  }
}

void PrintDiagText(const v1::Statistics& all) {
  const std::string rule(55, '*');
  PrintLine(rule, "\nsdiag output at ", DiagTime(all.now()), "\nData since      ",
            DiagTime(all.since()), "\n", rule);
  PrintFigures(ServerFigures(all), "", 22);
  PrintLine();
  PrintFigures(JobFigures(all), "", 16);
  PrintLine("\nJob states ts:  ", DiagTime(all.now()));
  PrintFigures(StateFigures(all), "", 16);
  PrintLine("\nMain schedule statistics (microseconds):");
  PrintFigures(PassFigures(all), "\t", 14);
  PrintLine("\nBackfilling stats");
  PrintFigures(BackfillFigures(all), "\t", 12);
  if (const int64_t last = all.backfill_passes().last_time(); last != 0)
    PrintLine("\tLast cycle when: ", DiagTime(last));
  PrintLine("\nCommit statistics (microseconds):");
  PrintFigures(CommitFigures(all), "\t", 16);
  PrintCallStatistics(all);
}

absl::Status RunSdiag(const SdiagRequest& request) {
  Client client;
  WEFT_RETURN_IF_ERROR(client.CheckCluster(request.clusters));
  if (request.reset) {
    WEFT_RETURN_IF_ERROR(
        WithContext("slurm_reset_statistics",
                    client.Call(methods::kResetStatistics, v1::Empty(), Repeat::kSafe).status()));
    PrintLine("Reset scheduling statistics");
    return absl::OkStatus();
  }
  WEFT_ASSIGN_OR_RETURN(v1::Statistics all,
                        client.Call(methods::kGetStatistics, v1::Empty(), Repeat::kSafe));
  SortCallStatistics(request.order, all);
  if (!request.json.is_wanted) {
    PrintDiagText(all);
    return absl::OkStatus();
  }
  request.json.Print(ReadSettingsFile(ConfigPath()).value_or(Settings()).cluster_name, "statistics",
                     JsonStatistics{&all});
  return absl::OkStatus();
}

}  // namespace

int Sdiag(const Words& words) {
  SdiagRequest request;
  const auto sort_by = [&request](CallOrder order) {
    return [&request, order](Text) {
      request.order = order;
      return absl::OkStatus();
    };
  };
  Options options = {
      {"all", 'a', "", "Print the statistics (the default)", SetFlag(request.reset, false)},
      {"reset", 'r', "", "Set the counts to zero; for administrators", SetFlag(request.reset)},
      {"sort-by-id", 'i', "", "Sort calls by the method's number or the uid",
       sort_by(CallOrder::kId)},
      {"sort-by-time", 't', "", "Sort calls by their total time", sort_by(CallOrder::kTotalTime)},
      {"sort-by-time2", 'T', "", "Sort calls by their average time",
       sort_by(CallOrder::kAverageTime)},
      ClustersOption(request.clusters),
  };
  AddJsonOptions(options, request.json);
  AddHelp(options,
          {"[OPTION]...",
           "Shows what the controller has done since it started, and how long that has taken."},
          'h');
  if (const absl::Status status = ApplyOnlyOptions(options, words, "SDIAG_"); !status.ok())
    return FailUsage(status);
  return ExitStatus(RunSdiag(request));
}

}  // namespace weft
