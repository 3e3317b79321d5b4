#include <array>
#include <cmath>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/text.h"
#include "model/tres.h"
#include "sim/trace_formats.h"

namespace weft {
namespace {

// For each value, the columns that can supply it, best first.
constexpr Text kId = "JobID JobIDRaw";
constexpr Text kSubmit = "Eligible Submit";
constexpr Text kLength = "ElapsedRaw Elapsed";
constexpr Text kLimit = "TimelimitRaw Timelimit";
constexpr Text kSize = "ReqTRES AllocTRES ReqCPUS NCPUS AllocCPUS";

// The ways in which sacct, spreadsheets and data frames write a date. The year comes first in all
// of them, since 03/04/2026 could be in March or in April.
constexpr auto kDateFormats = std::to_array<Text>({"%E4Y-%m-%d", "%E4Y/%m/%d", "%E4Y.%m.%d"});
constexpr auto kClockFormats = std::to_array<Text>({"%H:%M:%E*S", "%H:%M:%E*S %Ez", "%H:%M"});

std::optional<int64_t> ParseDateAndTime(Text text, absl::TimeZone zone) {
  for (const Text date : kDateFormats) {
    for (const Text separator : {"%ET", " ", "-"}) {
      for (const Text clock : kClockFormats) {
        if (absl::Time time;
            absl::ParseTime(absl::StrCat(date, separator, clock), text, zone, &time, nullptr))
          return absl::ToUnixSeconds(time);
      }
    }
  }
  return std::nullopt;
}

// "SECONDS", "M:S", "H:M:S" or "D-H:M:S".
absl::StatusOr<Duration> ParseElapsed(Text text) {
  const auto malformed = [text] {
    return Invalid(Quoted(text), " is not a duration in seconds, MM:SS, HH:MM:SS or D-HH:MM:SS");
  };
  const size_t dash = text.find('-');
  const bool has_days = dash != Text::npos;
  const auto days =
      ParseInteger(has_days ? text.substr(0, dash) : "0", 0, kLatestTraceSecond / 86400);
  const std::vector<Text> parts = absl::StrSplit(text.substr(dash + 1), ':');
  // Slurm's options and its manual for sacct disagree on what 1-02:03 means.
  if (!days.ok() || parts.size() > 3 || (has_days && parts.size() < 3)) return malformed();
  int64_t seconds = 0;
  for (int64_t most = has_days            ? 23
                      : parts.size() == 1 ? kLatestTraceSecond
                                          : 99'999;
       const Text part : parts) {
    const absl::StatusOr<int64_t> count = ParseInteger(part, 0, std::exchange(most, 59));
    if (!count.ok()) return malformed();
    seconds = (seconds * 60) + *count;
  }
  return std::chrono::days(*days) + Duration(seconds);
}

// Without --noconvert, sacct writes a count of 2048 as 2K.
absl::StatusOr<uint32_t> ParseShortenedCount(Text text) {
  constexpr uint32_t kThousand = 1024;
  if (Text digits = text; absl::ConsumeSuffix(&digits, "K")) {
    if (const auto count = ParseCount(digits, 0, kLargestCount / kThousand); count.ok())
      return *count * kThousand;
  }
  return ParseCount(text);
}

// sacct gives sizes with fractions, as in 1.50G.
absl::StatusOr<Mib> ParseRoughSize(Text text) {
  const size_t unit =
      text.empty()
          ? Text::npos
          : Text("KMGTP").find(absl::ascii_toupper(static_cast<unsigned char>(text.back())));
  double value = 0;
  if (!absl::SimpleAtod(unit == Text::npos ? text : text.substr(0, text.size() - 1), &value))
    return Invalid(Quoted(text), " is not a size");
  value *= unit == Text::npos ? 1 : std::pow(1024, static_cast<double>(unit) - 1);
  if (!std::isfinite(value) || value < 0 || value > static_cast<double>(kLargestSize.value()))
    return Invalid(Quoted(text), " is not a size up to ", FormatSize(kLargestSize));
  return Mib(std::llround(value));
}

// "billing=4,cpu=4,gres/gpu=1,mem=16G,node=1"
absl::Status ReadTres(Text text, ResourceRequest& request) {
  Mib memory;
  for (const Text item : absl::StrSplit(text, ',', absl::SkipEmpty())) {
    // This also catches a decimal comma, which would turn mem=1,50G into one megabyte.
    if (!absl::StrContains(item, '=')) return Invalid(Quoted(item), " is not NAME=AMOUNT");
    const auto [name, value] =
        std::pair<std::string, Text>(absl::StrSplit(item, absl::MaxSplits('=', 1)));
    const std::string lower = absl::AsciiStrToLower(absl::StripAsciiWhitespace(name));
    if (lower == kCpuTres) WEFT_RETURN_IF_ERROR(Assign(ParseCount(value), request.tasks));
    if (lower == kNodeTres) WEFT_RETURN_IF_ERROR(Assign(ParseCount(value), request.min_nodes));
    if (lower == kMemoryTres) WEFT_RETURN_IF_ERROR(Assign(ParseRoughSize(value), memory));
    // Typed GPUs are ignored: TRES gives types in lower case, and only if the site tracks them.
    if (lower == "gres/gpu") {
      WEFT_ASSIGN_OR_RETURN(const uint32_t gpus, ParseCount(value));
      request.gpus = gpus > 0 ? absl::StrCat(gpus) : "";
    }
  }
  if (memory > Mib())
    request.memory = {MemoryBasis::kPerNode,
                      Mib(DivideUp(memory.value(), std::max(request.min_nodes, 1U)))};
  return absl::OkStatus();
}

// A comma cannot be the delimiter, because TRES values contain commas.
char DelimiterOf(Text heading) {
  const size_t found = heading.find_first_of("|;\t");
  return found == Text::npos ? '|' : heading[found];
}

// A field without the blanks around it, or the quotes that a spreadsheet puts there.
Text Bare(Text field) {
  field = absl::StripAsciiWhitespace(field);
  const bool quoted = field.size() >= 2 && field.front() == '"' && field.back() == '"';
  return quoted ? field.substr(1, field.size() - 2) : field;
}

class Reader {
 public:
  Reader(Text heading, absl::TimeZone zone)
      : delimiter_(DelimiterOf(heading)),
        headings_(absl::StrSplit(heading, delimiter_)),
        zone_(zone) {}

  absl::Status CheckHeading() const {
    for (const Text names : {kId, kSubmit, kLength, kLimit, kSize}) {
      if (std::ranges::none_of(headings_, [names](Text heading) {
            const std::vector<Text> each = absl::StrSplit(names, ' ');
            return std::ranges::any_of(each, [heading](Text name) { return Is(heading, name); });
          }))
        return Invalid(
            "the heading has none of the columns ", names,
            "; use sacct -aXP -o "
            "JobID,User,Account,QOS,Partition,Submit,Eligible,Elapsed,Timelimit,ReqTRES");
    }
    return absl::OkStatus();
  }

  absl::Status Read(Text line, Workload& workload) {
    values_ = absl::StrSplit(line, delimiter_);
    if (std::ranges::all_of(values_, [](Text value) { return Bare(value).empty(); }))
      return absl::OkStatus();
    if (values_.size() != headings_.size())
      return Invalid("the record has ", Plural(std::ssize(values_), "field"),
                     ", and the heading has ", headings_.size());
    TraceJob job{.label = std::string(Get(kId)),
                 .user = std::string(Get("User UID")),
                 .account = std::string(Get("Account")),
                 .qos = std::string(Get("QOS"))};
    if (const size_t point = job.label.find('.'); point != std::string::npos) {
      // sacct lists a step after its job, and gives it no user. A data frame writes job 7 as 7.0.
      if (job.user.empty() || job.label.substr(0, point) == last_job_) return absl::OkStatus();
      if (WithoutZeroFraction(job.label) == job.label)
        return Invalid("JobID: ", Quoted(job.label),
                       " is neither a job nor a step of the one before it");
      job.label.resize(point);
    }
    last_job_ = job.label;
    WEFT_ASSIGN_OR_RETURN(job.runtime, WithContext("Elapsed", ParseElapsed(GetNumber(kLength))));
    if (job.runtime == Duration() || absl::StartsWithIgnoreCase(Get("State"), "RUNNING")) {
      ++workload.skipped;
      return absl::OkStatus();
    }
    WEFT_ASSIGN_OR_RETURN(job.submit, WithContext("Submit", ReadTime(GetNumber(kSubmit))));
    WEFT_ASSIGN_OR_RETURN(ResourceRequest request, ReadRequest());
    workload.Add(std::move(job), std::move(request));
    return absl::OkStatus();
  }

 private:
  static bool Is(Text heading, Text name) { return absl::EqualsIgnoreCase(Bare(heading), name); }

  // The value of the first of the named columns that has one.
  Text Get(Text names) const {
    for (const Text name : absl::StrSplit(names, ' ')) {
      const auto column =
          std::ranges::find_if(headings_, [name](Text heading) { return Is(heading, name); });
      const Text value = column == headings_.end() ? "" : Bare(values_[column - headings_.begin()]);
      if (!value.empty() && !Is(value, "Unknown") && !Is(value, "None")) return value;
    }
    return "";
  }

  Text GetNumber(Text names) const { return WithoutZeroFraction(Get(names)); }

  absl::StatusOr<Time> ReadTime(Text text) const {
    const absl::StatusOr<int64_t> number = ParseInteger(text, INT64_MIN, INT64_MAX);
    const int64_t seconds = number.ok() ? *number : ParseDateAndTime(text, zone_).value_or(0);
    if (seconds <= 0 || seconds > kLatestTraceSecond)
      return Invalid(Quoted(text),
                     " is not a time such as 2030-01-31T16:00:00, with the year first, or a count "
                     "of seconds since 1970");
    return FromUnixSeconds(seconds);
  }

  absl::StatusOr<ResourceRequest> ReadRequest() const {
    ResourceRequest request{.partitions = SplitList(Get("Partition"))};
    // With UNLIMITED or Partition_Limit, the partition decides the limit.
    if (const Text limit = GetNumber(kLimit);
        !Is(limit, "UNLIMITED") && !Is(limit, "Partition_Limit"))
      WEFT_RETURN_IF_ERROR(
          WithContext("Timelimit", Assign(ParseTimeLimit(limit), request.time_limit)));
    if (const Text size = GetNumber(kSize); absl::StrContains(size, '=')) {
      WEFT_RETURN_IF_ERROR(WithContext("TRES", ReadTres(size, request)));
    } else {
      WEFT_RETURN_IF_ERROR(WithContext("CPUs", Assign(ParseShortenedCount(size), request.tasks)));
      if (const Text nodes = GetNumber("ReqNodes NNodes"); !nodes.empty())
        WEFT_RETURN_IF_ERROR(
            WithContext("nodes", Assign(ParseShortenedCount(nodes), request.min_nodes)));
    }
    if (request.tasks == 0) return Invalid("the job has no CPUs");
    return request;
  }

  char delimiter_;
  std::vector<Text> headings_;
  std::vector<Text> values_;
  absl::TimeZone zone_;
  std::string last_job_;
};

}  // namespace

absl::Status ReadSacct(std::span<const Text> lines, absl::TimeZone zone, Workload& workload) {
  std::optional<Reader> reader;
  for (size_t line = 0; line < lines.size(); ++line) {
    if (absl::StripAsciiWhitespace(lines[line]).empty()) continue;
    if (!reader) {
      WEFT_RETURN_IF_ERROR(
          WithContext(absl::StrCat(line + 1), reader.emplace(lines[line], zone).CheckHeading()));
    } else if (const absl::Status status = reader->Read(lines[line], workload); !status.ok()) {
      workload.Reject(line + 1, status.message());
    }
  }
  return absl::OkStatus();
}

}  // namespace weft
