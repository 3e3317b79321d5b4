#include "sim/workload.h"

#include "absl/strings/ascii.h"
#include "base/text.h"
#include "sim/trace_formats.h"

namespace weft {

Text WithoutZeroFraction(Text text) {
  // Three zeros are not dropped, since 1.000 is a thousand in many countries.
  const size_t point = text.find_first_not_of("-0123456789");
  const Text rest = text.substr(std::min(point, text.size()));
  return rest == ".0" || rest == ".00" ? text.substr(0, point) : text;
}

void Workload::Add(TraceJob job, ResourceRequest request) {
  std::shared_ptr<const ResourceRequest>& known = requests[request];
  if (request.time_limit > Duration()) job.runtime = std::min(job.runtime, request.time_limit);
  if (!known) known = std::make_shared<ResourceRequest>(std::move(request));
  job.request = known;
  jobs.push_back(std::move(job));
}

void Workload::Add(const Job& job) {
  if (!job.attempt || !HasEnded(job.state)) {
    ++skipped;
    return;
  }
  ResourceRequest request = *job.request;
  request.time_limit = job.time_limit < kUnlimited ? job.time_limit : Duration();
  request.reservation.clear();
  // The job is submitted when it became eligible, because holds and dependencies are not replayed.
  const Time submit = std::clamp(job.accrue_time, job.submit_time,
                                 std::max(job.submit_time, job.attempt->start_time));
  Add({job.Label(), submit, std::max(job.Elapsed(job.end_time), Duration(1)), job.spec->owner.user,
       job.spec->account, job.spec->qos, nullptr, job.id},
      std::move(request));
}

void Workload::Reject(size_t line, Text why) {
  constexpr int64_t kMostComplaints = 20;
  if (++malformed <= kMostComplaints) complaints.push_back(absl::StrCat(line, ": ", why));
}

void Workload::Finish() {
  requests.clear();
  std::ranges::stable_sort(jobs, {},
                           [](const TraceJob& job) { return std::pair(job.submit, job.id); });
}

absl::StatusOr<Workload> ReadWorkload(Text text, absl::TimeZone zone) {
  const std::vector<Text> lines = SplitLines(text);
  const auto first = std::ranges::find_if(
      lines, [](Text line) { return !absl::StripAsciiWhitespace(line).empty(); });
  Workload workload;
  // A record of SWF begins with a number, and a comment with a semicolon.
  const char start = first == lines.end() ? ';' : absl::StripAsciiWhitespace(*first).front();
  if (start == '"' || absl::ascii_isalpha(static_cast<unsigned char>(start))) {
    WEFT_RETURN_IF_ERROR(ReadSacct(lines, zone, workload));
  } else {
    ReadSwf(lines, workload);
  }
  workload.Finish();
  return workload;
}

}  // namespace weft
