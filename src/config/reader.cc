#include "config/reader.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/text.h"

namespace weft {
namespace {

constexpr size_t kDeepestInclude = 16;
constexpr size_t kMostFiles = 4096;
constexpr Text kBlanks = " \t\r\f\v";

// Cuts the line at the first '#' that is not written "\#".
std::string WithoutComment(Text line) {
  size_t hash = line.find('#');
  while (hash != Text::npos && hash > 0 && line[hash - 1] == '\\') hash = line.find('#', hash + 1);
  return absl::StrReplaceAll(absl::StripTrailingAsciiWhitespace(line.substr(0, hash)),
                             {{"\\#", "#"}});
}

bool SkipBlanks(Text& text) {
  const size_t before = text.size();
  text = absl::StripLeadingAsciiWhitespace(text);
  return text.size() < before;
}

Text TakeUntil(Text& text, Text stops) {
  const Text word = text.substr(0, text.find_first_of(stops));
  text.remove_prefix(word.size());
  return word;
}

absl::StatusOr<Setting> TakeSetting(Text& line) {
  const Text key = TakeUntil(line, " \t=");
  const bool spaced = SkipBlanks(line);
  if (key.empty() || !absl::ConsumePrefix(&line, "=")) {
    return Invalid("expected Key=Value, but found ", Quoted(key.empty() ? line : key));
  }
  // In "Features= Weight=1" the first value is empty, but in "Key = a=1" the value is "a=1".
  if (SkipBlanks(line) && !spaced) {
    if (Text next = line; absl::StrContains(TakeUntil(next, kBlanks), '=')) {
      return Setting{std::string(key), ""};
    }
  }
  if (!absl::ConsumePrefix(&line, "\"")) {
    return Setting{std::string(key), std::string(TakeUntil(line, kBlanks))};
  }
  const Text value = TakeUntil(line, "\"");
  if (!absl::ConsumePrefix(&line, "\""))
    return Invalid("the quote after ", key, "= is never closed");
  return Setting{std::string(key), std::string(value)};
}

// Quoted values may hold any text, so only what lies outside quotes is searched.
std::string LookalikeOutsideQuotes(Text line) {
  for (bool quoted = false; !line.empty(); quoted = !quoted) {
    const Text part = TakeUntil(line, "\"");
    absl::ConsumePrefix(&line, "\"");
    if (std::string found = DescribeLookalike(part); !quoted && !found.empty()) return found;
  }
  return "";
}

}  // namespace

absl::StatusOr<std::vector<Statement>> StatementReader::Read(const std::string& path) {
  std::vector<Statement> statements;
  WEFT_RETURN_IF_ERROR(ReadInto(path, statements));
  return statements;
}

// NOLINTBEGIN(misc-no-recursion): bounded by kDeepestInclude.
absl::Status StatementReader::ReadInto(const std::string& path,
                                       std::vector<Statement>& statements) {
  WEFT_ASSIGN_OR_RETURN(const std::vector<SourceFile> files, read_(path));
  for (const SourceFile& file : files) {
    if (std::ranges::find(open_paths_, file.path) != open_paths_.end()) {
      return Invalid(file.path, " includes itself");
    }
    if (open_paths_.size() > kDeepestInclude || files_.size() >= kMostFiles) {
      return Invalid("includes may nest at most ", kDeepestInclude,
                     " deep, and their number may not exceed ", kMostFiles);
    }
    files_.push_back(file);
    open_paths_.push_back(file.path);
    ReadFile(file, statements);
    open_paths_.pop_back();
  }
  return absl::OkStatus();
}

void StatementReader::ReadFile(const SourceFile& file, std::vector<Statement>& statements) {
  if (absl::StrContains(file.text, '\0')) {
    diagnostics_.Error({file.path, 1}, "this is not plain text; if it is UTF-16, save it as UTF-8");
    return;
  }
  const std::vector<Text> lines = SplitLines(file.text);
  for (size_t next = 0; next < lines.size();) {
    const Location where{file.path, static_cast<int>(next + 1)};
    std::string line = WithoutComment(lines[next++]);
    while (absl::EndsWith(line, "\\")) {
      line.pop_back();
      if (next < lines.size()) line += WithoutComment(lines[next++]);
    }
    ReadLine(absl::StripAsciiWhitespace(line), where, statements);
  }
}

void StatementReader::ReadLine(Text line, const Location& where,
                               std::vector<Statement>& statements) {
  if (const std::string lookalike = LookalikeOutsideQuotes(line); !lookalike.empty()) {
    diagnostics_.Error(where, "the line has ", lookalike);
    return;
  }
  if (Text rest = line; absl::EqualsIgnoreCase(TakeUntil(rest, kBlanks), "Include")) {
    SkipBlanks(rest);
    const std::string path = absl::StrReplaceAll(rest, {{"%c", cluster_name_}, {"\"", ""}});
    inclusions_.push_back({where, path});
    const absl::Status status = path.empty()
                                    ? Invalid("it names no file")
                                    : ReadInto(path[0] == '/' ? path : folder_ + path, statements);
    if (!status.ok()) diagnostics_.Error(where, "Include: ", status.message());
    return;
  }
  Statement statement{.where = where, .settings = {}};
  for (; !line.empty(); SkipBlanks(line)) {
    auto setting = TakeSetting(line);
    if (!setting.ok()) {
      diagnostics_.Error(where, setting.status().message());
      break;
    }
    if (absl::EqualsIgnoreCase(setting->key, "ClusterName")) cluster_name_ = setting->value;
    statement.settings.push_back(*std::move(setting));
  }
  if (!statement.settings.empty()) statements.push_back(std::move(statement));
}
// NOLINTEND(misc-no-recursion)

}  // namespace weft
