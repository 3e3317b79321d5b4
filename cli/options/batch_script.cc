#include "cli/options/batch_script.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/text.h"

namespace weft {
namespace {

constexpr Text kMark = "#SBATCH";
constexpr size_t kMostWarnings = 20;

int64_t LineOf(Text text, size_t offset) {
  return 1 + std::ranges::count(text.substr(0, offset), '\n');
}

absl::Status Clean(Text name, Text text, BatchScript& script) {
  if (absl::StartsWith(text, "\xFF\xFE") || absl::StartsWith(text, "\xFE\xFF")) {
    return Invalid("This does not look like a batch script: ", name,
                   " is UTF-16; save it as UTF-8");
  }
  if (ConsumeByteOrderMark(text))
    script.warnings.push_back(
        absl::StrCat(name, " begins with a byte-order mark, which is dropped"));
  if (absl::StripAsciiWhitespace(text).empty()) return Invalid("Batch script is empty!");
  if (!absl::StartsWith(text, "#!")) {
    return Invalid("This does not look like a batch script: the first line of ", name,
                   " must name an interpreter, as in #!/bin/bash");
  }
  if (const size_t nul = text.find('\0'); nul != Text::npos) {
    return Invalid(name, ":", LineOf(text, nul), ": a batch script cannot contain a NUL character");
  }
  if (const size_t cr = text.find('\r'); cr < text.find('\n') && text.substr(cr, 2) != "\r\n") {
    return Invalid(name, ":1: the lines end in CR alone; save the script with Unix line ends");
  }
  script.text = absl::StrReplaceAll(text, {{"\r\n", "\n"}});
  if (script.text.size() == text.size()) return absl::OkStatus();
  // Where only some lines have a CR, it may be data, as in a here-document.
  for (size_t end = text.find('\n'); end != Text::npos; end = text.find('\n', end + 1)) {
    if (text[end - 1] == '\r') continue;
    return Invalid("Batch script contains DOS line breaks (\\r\\n): line ",
                   LineOf(text, text.find("\r\n")), " of ", name, " ends in CRLF and line ",
                   LineOf(text, end), " in LF, so it is not safe to convert; try dos2unix");
  }
  script.warnings.push_back(absl::StrCat(name, " has CRLF line ends, which are converted"));
  return absl::OkStatus();
}

struct Line {
  Words words;
  std::string unquoted;
};

absl::StatusOr<Line> SplitWords(Text text) {
  Line line;
  bool in_word = false;
  char quote = 0;
  for (size_t i = 0; i < text.size() && (quote != 0 || text[i] != '#'); ++i) {
    const char c = text[i];
    if (quote == 0) line.unquoted += c;
    if (quote == 0 && absl::ascii_isspace(static_cast<unsigned char>(c))) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) line.words.emplace_back();
    if (c == '\\' && i + 1 < text.size()) {
      line.words.back() += text[++i];
    } else if (c == quote || (quote == 0 && (c == '"' || c == '\''))) {
      quote = quote == 0 ? c : '\0';
    } else {
      line.words.back() += c;
    }
  }
  if (quote != 0) return Invalid("a quote is not closed");
  return line;
}

absl::Status CheckLookalikes(const Line& line) {
  // A long dash is harmless inside a value, such as a job's name.
  const std::string rest = absl::StrReplaceAll(line.unquoted, {{"\u2013", ""}, {"\u2014", ""}});
  std::string lookalike = DescribeLookalike(rest);
  for (const Text word : absl::StrSplit(line.unquoted, absl::ByAnyChar(" \t"), absl::SkipEmpty())) {
    const size_t dashes = absl::StartsWith(word, "-") ? 1 : 0;
    if (lookalike.empty())
      lookalike = DescribeLookalike(word.substr(dashes, Text("\u2013").size()));
  }
  return lookalike.empty() ? absl::OkStatus() : Invalid("the directive has ", lookalike);
}

class Scanner {
 public:
  explicit Scanner(BatchScript& script) : script_(script) {}

  absl::Status Scan(const std::string& where, Text line) {
    const Text trimmed = absl::StripLeadingAsciiWhitespace(line);
    if (trimmed.empty()) return absl::OkStatus();
    if (trimmed.front() != '#') {
      if (first_command_.empty()) first_command_ = where;
    } else if (!first_command_.empty()) {
      if (absl::StartsWith(line, kMark))
        Warn(where,
             "this #SBATCH is ignored, since it comes after the command at " + first_command_);
    } else if (absl::ConsumePrefix(&line, kMark) ||
               (absl::StartsWith(line, "#SLURM -") && absl::ConsumePrefix(&line, "#SLURM"))) {
      return WithContext(where, AddDirective(where, line));
    } else {
      ScanComment(where, trimmed);
    }
    return absl::OkStatus();
  }

 private:
  void Warn(const std::string& where, Text message) {
    if (script_.warnings.size() < kMostWarnings)
      script_.warnings.push_back(absl::StrCat(where, ": ", message));
  }

  absl::Status AddDirective(const std::string& where, Text text) {
    WEFT_ASSIGN_OR_RETURN(Line line, SplitWords(text));
    WEFT_RETURN_IF_ERROR(CheckLookalikes(line));
    for (const std::string& word : line.words) {
      if (absl::StrContains(word, '$') || absl::StartsWith(word, "~") ||
          absl::StrContains(word, "=~")) {
        Warn(where, absl::StrCat(
                        Quoted(word),
                        " is taken as written: variables and ~ are not expanded in #SBATCH lines"));
      }
    }
    script_.directives.push_back({where, std::move(line.words)});
    return absl::OkStatus();
  }

  void ScanComment(const std::string& where, Text comment) {
    const Text word = comment.substr(0, comment.find_first_of(" \t"));
    if (!absl::StartsWith(absl::StripLeadingAsciiWhitespace(comment.substr(word.size())), "-"))
      return;
    if (word == "#PBS" || word == "#BSUB") {
      script_.foreign_directives.push_back(
          {where, word == "#PBS", std::string(comment.substr(word.size()))});
    } else if (word == kMark) {
      Warn(where, "this #SBATCH is ignored, since it is indented");
    } else if (!absl::EndsWith(word, "SBATCH") &&
               !DidYouMean(absl::AsciiStrToUpper(word), {std::string(kMark)}).empty()) {
      // A word that ends in SBATCH, such as ##SBATCH, is a directive switched off on purpose.
      Warn(where, absl::StrCat(Quoted(word), " is only a comment; did you mean #SBATCH?"));
    }
  }

  BatchScript& script_;
  std::string first_command_;
};

}  // namespace

absl::StatusOr<BatchScript> ReadBatchScript(Text name, Text text) {
  BatchScript script;
  WEFT_RETURN_IF_ERROR(Clean(name, text, script));
  Scanner scanner(script);
  int number = 0;
  for (const Text line : absl::StrSplit(script.text, '\n')) {
    WEFT_RETURN_IF_ERROR(scanner.Scan(absl::StrCat(name, ":", ++number), line));
  }
  return script;
}

absl::StatusOr<Words> SplitQuoted(Text text) {
  WEFT_ASSIGN_OR_RETURN(Line line, SplitWords(text));
  return std::move(line.words);
}

}  // namespace weft
