#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "sim/trace_formats.h"

namespace weft {
namespace {

constexpr size_t kFields = 18;

absl::Status ReadRecord(const std::vector<Text>& words, Workload& workload) {
  if (words.size() != kFields)
    return Invalid("the record has ", Plural(std::ssize(words), "field"), ", and the format has ",
                   kFields);
  absl::Status status;
  const auto field = [&](size_t number, int64_t most) {
    int64_t value = 0;
    status.Update(WithContext(
        absl::StrCat("field ", number),
        Assign(ParseInteger(WithoutZeroFraction(words[number - 1]), -most, most), value)));
    return value;
  };
  const int64_t number = field(1, INT64_MAX);
  const int64_t submit = field(2, kLatestTraceSecond);
  const int64_t ran = field(4, kLatestTraceSecond);
  const int64_t allocated = field(5, kLargestCount);
  const int64_t requested = field(8, kLargestCount);
  const int64_t limit = field(9, kLatestTraceSecond);
  const int64_t user = field(12, INT64_MAX);
  WEFT_RETURN_IF_ERROR(status);
  const int64_t processors = requested > 0 ? requested : allocated;
  if (submit < 0 || ran <= 0 || limit <= 0 || processors <= 0) {
    ++workload.skipped;
  } else {
    workload.Add(
        {absl::StrCat(number), FromUnixSeconds(submit), Duration(ran), absl::StrCat("user", user)},
        {.time_limit = Duration(limit), .tasks = static_cast<uint32_t>(processors)});
  }
  return absl::OkStatus();
}

}  // namespace

void ReadSwf(std::span<const Text> lines, Workload& workload) {
  for (size_t line = 0; line < lines.size(); ++line) {
    Text text = absl::StripAsciiWhitespace(lines[line]);
    absl::Status status;
    if (absl::ConsumePrefix(&text, ";")) {
      const auto [key, value] =
          std::pair<Text, Text>(absl::StrSplit(text, absl::MaxSplits(':', 1)));
      if (absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(key), "MaxProcs") &&
          workload.processors == 0)
        status = WithContext("MaxProcs", Assign(ParseCount(absl::StripAsciiWhitespace(value), 1),
                                                workload.processors));
    } else if (!text.empty()) {
      status =
          ReadRecord(absl::StrSplit(text, absl::ByAnyChar(" \t"), absl::SkipEmpty()), workload);
    }
    if (!status.ok()) workload.Reject(line + 1, status.message());
  }
}

}  // namespace weft
