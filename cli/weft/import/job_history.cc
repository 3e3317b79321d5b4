#include "cli/weft/import/job_history.h"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "absl/strings/str_join.h"
#include "base/calendar.h"
#include "base/text.h"
#include "cli/format/screen.h"
#include "cli/weft/import/job_records.h"
#include "codec/controller.h"
#include "codec/import.h"
#include "os/process.h"
#include "query/imported_jobs.h"

namespace weft {
namespace {

using std::chrono::days;

constexpr Time kBeforeSlurmExisted = FromUnixSeconds(1'009'843'200);  // 2002
// Slurm's database may learn of a job's end late, so an import looks back this far into the last.
constexpr Duration kImportOverlap = days(2);
constexpr Duration kLongestWindow = days(64);
constexpr size_t kLargestWindowBytes = size_t{64} << 20U;
constexpr size_t kLargestSacctBytes = size_t{2} << 30U;  // For output that cannot be divided.

class HistoryImporter {
 public:
  explicit HistoryImporter(ImportRun& run) : run_(run) {}

  // Goes through the period in windows, whose length follows the number of jobs in them.
  absl::Status Import(Time since, Time until) {
    ProgressBar bar("Importing jobs", static_cast<size_t>((until - since).count()));
    Duration length = kLongestWindow;
    for (Time from = since; from < until;) {
      const Time to = std::min(from + length, until);
      const absl::StatusOr<std::string> output = ListWindow(from, to);
      // Slurm's database also refuses a query whose answer is too large.
      const Duration shortest(absl::IsResourceExhausted(output.status()) ? 1 : 3600);
      if (!output.ok() && to - from > shortest) {
        length = std::max((to - from) / 8, Duration(1));
        continue;
      }
      WEFT_RETURN_IF_ERROR(output.status());
      WEFT_RETURN_IF_ERROR(ImportWindow(*output, from, to));
      if (output->size() < kLargestWindowBytes / 4) length = std::min(length * 2, kLongestWindow);
      from = to;
      bar.Show(static_cast<size_t>((from - since).count()));
    }
    return Send();
  }

  void Report() const {
    constexpr size_t kMostIdsShown = 10;
    PrintImported("Job records", added_, " added, ", known_, " there already");
    // Slurm's ids start again from the bottom when they reach MaxJobId.
    if (highest_id_ >= run_.next_job_id)
      PrintImported("Next job id", highest_id_ + 1, " instead, to be above every imported job's");
    for (const auto& [what, ids] : losses_) {
      const Words shown(ids.begin(),
                        ids.begin() + static_cast<ptrdiff_t>(std::min(ids.size(), kMostIdsShown)));
      run_.Omit(Plural(std::ssize(ids), "job"), " (", absl::StrJoin(shown, ", "),
                ids.size() > shown.size() ? ", ..." : "", "): ", what);
    }
  }

 private:
  absl::StatusOr<std::string> RunSacct(const Words& selection, size_t limit) const {
    Words command = {"sacct",
                     "--allusers",
                     "--duplicates",
                     "--noconvert",
                     "--noheader",
                     "--parsable",
                     "--delimiter=" + delimiter_,
                     "--format=" + SacctFormat()};
    command.insert(command.end(), selection.begin(), selection.end());
    return run_.slurm.Run(std::move(command), limit);
  }

  // With these states, sacct selects jobs by the time of their end.
  absl::StatusOr<std::string> ListWindow(Time from, Time to) const {
    return RunSacct({"--state=BF,CA,CD,DL,F,NF,OOM,PR,RQ,RS,TO",
                     "--starttime=" + FormatTime(from, absl::UTCTimeZone()),
                     "--endtime=" + FormatTime(to, absl::UTCTimeZone())},
                    to - from > Duration(1) ? kLargestWindowBytes : kLargestSacctBytes);
  }

  // Slurm 24.11 leaves out the steps that ended before the window. So the jobs that started before
  // it are read again by id. Their records then point into `outputs`.
  absl::Status AddEarlySteps(Time from, std::vector<SacctRecord>& records,
                             std::deque<std::string>& outputs) const {
    constexpr size_t kIdsPerCall = 500;
    std::map<std::pair<Text, Time>, SacctRecord*> early;
    for (SacctRecord& record : records) {
      if (record.start_time() != kNoTime && record.start_time() <= from)
        early[{record.raw_id(), record.submit_time()}] = &record;
    }
    for (auto next = early.begin(); next != early.end();) {
      std::vector<Text> ids;
      for (; next != early.end() && ids.size() < kIdsPerCall; ++next)
        ids.push_back(next->first.first);
      WEFT_ASSIGN_OR_RETURN(outputs.emplace_back(),
                            RunSacct({"--jobs=" + absl::StrJoin(ids, ",")}, kLargestSacctBytes));
      WEFT_ASSIGN_OR_RETURN(std::vector<SacctRecord> whole,
                            SacctRecord::Split(outputs.back(), delimiter_));
      for (SacctRecord& record : whole) {
        if (const auto same = early.find({record.raw_id(), record.submit_time()});
            same != early.end())
          *same->second = std::move(record);
      }
    }
    return absl::OkStatus();
  }

  absl::Status ImportWindow(Text output, Time from, Time to) {
    WEFT_ASSIGN_OR_RETURN(std::vector<SacctRecord> records, SacctRecord::Split(output, delimiter_));
    std::erase_if(records, [&](const SacctRecord& each) {
      return each.end_time() < from || each.end_time() >= to;
    });
    std::deque<std::string> outputs;
    WEFT_RETURN_IF_ERROR(AddEarlySteps(from, records, outputs));
    std::ranges::stable_sort(records, {}, &SacctRecord::submit_time);
    for (const SacctRecord& record : records) WEFT_RETURN_IF_ERROR(Offer(record));
    return absl::OkStatus();
  }

  absl::Status Offer(const SacctRecord& record) {
    constexpr size_t kBytesPerCall = size_t{1} << 20U;
    const absl::StatusOr<SacctRecord::Converted> converted = record.Convert();
    if (const absl::Status status = converted.ok()
                                        ? CheckImportedJob(converted->job, converted->steps)
                                        : converted.status();
        !status.ok()) {
      losses_[absl::StrCat("the whole record, since ", status.message())].emplace_back(
          record.raw_id());
      return absl::OkStatus();
    }
    for (const Text loss : std::set(converted->losses.begin(), converted->losses.end()))
      losses_[std::string(loss)].emplace_back(record.raw_id());
    if (Time& began = run_.next.usage.began; record.submit_time() != kNoTime)
      began = began == kNoTime ? record.submit_time() : std::min(began, record.submit_time());
    highest_id_ =
        std::max({highest_id_, converted->job.id.value(), converted->job.array_id.value()});
    v1::ImportedJob& offer = *request_.add_jobs();
    *offer.mutable_job() = Encode(converted->job);
    codec::Put(converted->steps, *offer.mutable_steps());
    request_bytes_ += offer.ByteSizeLong();
    return request_bytes_ < kBytesPerCall ? absl::OkStatus() : Send();
  }

  absl::Status Send() {
    request_.set_dry_run(run_.dry_run);
    WEFT_ASSIGN_OR_RETURN(const v1::JobImportResult result,
                          run_.client.Call(methods::kImportJobs, request_, Repeat::kSafe));
    added_ += result.added();
    known_ += result.known();
    for (const uint32_t id : result.clashes())
      losses_["the whole record, since another job has the id in Weft"].push_back(absl::StrCat(id));
    request_.Clear();
    request_bytes_ = 0;
    return absl::OkStatus();
  }

  ImportRun& run_;
  // A job's name or comment may hold any character, but its owner cannot guess this.
  std::string delimiter_ = absl::StrCat("<", RandomHex(4), ">");
  v1::JobImport request_;
  size_t request_bytes_ = 0;
  uint32_t highest_id_ = 0;
  int64_t added_ = 0;
  int64_t known_ = 0;
  std::map<std::string, Words> losses_;  // The ids of the jobs that have lost each thing.
};

}  // namespace

absl::Status ImportJobHistory(ImportRun& run, std::optional<Time> since) {
  const Time now = Now();
  const Time from =
      std::max(since.value_or(run.last.history_until - kImportOverlap), kBeforeSlurmExisted);
  if (from > now) return Invalid("--since is in the future");
  HistoryImporter importer(run);
  // Slurm's clock may be ahead of this host's.
  WEFT_RETURN_IF_ERROR(importer.Import(from, now + std::chrono::hours(1)));
  importer.Report();
  run.next.history_until = now;
  return absl::OkStatus();
}

}  // namespace weft
