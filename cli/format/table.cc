#include "cli/format/table.h"

#include <algorithm>
#include <numeric>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/hostlist.h"
#include "base/text.h"

namespace weft {
namespace {

constexpr uint32_t kWidest = 1U << 16U;

bool StartsCharacter(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; }

Text FirstName(const FieldName& field) { return field.names.substr(0, field.names.find(' ')); }

// Consumes "[.][WIDTH]".
absl::Status ReadWidth(Text& text, Column& column) {
  column.right = absl::ConsumePrefix(&text, ".");
  if (!column.right) absl::ConsumePrefix(&text, "-");
  const Text digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  if (digits.empty()) return absl::OkStatus();
  return WithContext("Invalid field width", Assign(ParseCount(digits, 0, kWidest), column.width));
}

absl::StatusOr<size_t> FindLetter(Text text, const std::vector<FieldName>& fields) {
  const auto field =
      std::ranges::find(fields, text.empty() ? '%' : text.front(), &FieldName::letter);
  if (field == fields.end())
    return Invalid("Invalid format specification: there is no field ", Quoted(text.substr(0, 1)),
                   "; --help lists them");
  return static_cast<size_t>(field - fields.begin());
}

struct SortKey {
  size_t field;
  bool descending;
  bool by_text;
};

// Sorts `rows` by one key, and adds each group of rows that are still equal to `ties`.
void SortTie(std::span<size_t> rows, SortKey key, CellSource cell,
             std::vector<std::span<size_t>>& ties) {
  using Entry = std::pair<Cell, size_t>;
  std::vector<Entry> entries;
  entries.reserve(rows.size());
  for (const size_t row : rows) entries.emplace_back(cell(row, key.field), row);
  const auto less = [key](const Entry& first, const Entry& second) {
    const Cell& a = (key.descending ? second : first).first;
    const Cell& b = (key.descending ? first : second).first;
    return a.rank != b.rank && !key.by_text ? a.rank < b.rank
                                            : a.text != b.text && HostLess(a.text, b.text);
  };
  if (!std::ranges::is_sorted(entries, less)) std::ranges::stable_sort(entries, less);
  for (size_t first = 0, i = 0; i < entries.size(); ++i) {
    rows[i] = entries[i].second;
    if (i + 1 < entries.size() && !less(entries[i], entries[i + 1])) continue;
    if (i > first) ties.push_back(rows.subspan(first, i + 1 - first));
    first = i + 1;
  }
}

// Appends FitText(Printable(text)), with a fast path for plain ASCII.
void AppendCell(Text text, const Column& column, std::string& line) {
  const bool plain = std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
  if (!plain) {
    line += FitText(Printable(text), column.width, column.right);
  } else {
    if (column.width > 0) text = text.substr(0, column.width);
    const size_t padding = column.width > 0 ? column.width - text.size() : 0;
    line.append(column.right ? padding : 0, ' ')
        .append(text.data(), text.size())
        .append(column.right ? 0 : padding, ' ');
  }
  line += column.suffix;
}

TableFormat EveryLetter(const std::vector<FieldName>& fields) {
  TableFormat format;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].letter != 0) format.columns.push_back({.field = i, .suffix = "|"});
  }
  format.columns.back().suffix.clear();
  return format;
}

}  // namespace

absl::StatusOr<TableFormat> ParseLetterFormat(Text text, const std::vector<FieldName>& fields) {
  if (absl::EqualsIgnoreCase(text, "%all")) return EveryLetter(fields);
  TableFormat format;
  while (!text.empty()) {
    if (absl::ConsumePrefix(&text, "%") && !absl::StartsWith(text, "%")) {
      Column& column = format.columns.emplace_back();
      column.fitted = absl::ConsumePrefix(&text, "#");
      WEFT_RETURN_IF_ERROR(ReadWidth(text, column));
      WEFT_ASSIGN_OR_RETURN(column.field, FindLetter(text, fields));
    } else {
      (format.columns.empty() ? format.prefix : format.columns.back().suffix) += text.front();
    }
    text.remove_prefix(1);
  }
  return format;
}

std::optional<size_t> FindField(Text name, const std::vector<FieldName>& fields) {
  for (size_t i = 0; i < fields.size(); ++i) {
    for (const Text each : absl::StrSplit(fields[i].names, ' ')) {
      if (absl::EqualsIgnoreCase(each, name)) return i;
    }
  }
  return std::nullopt;
}

absl::StatusOr<TableFormat> ParseNamedFormat(Text text, const std::vector<FieldName>& fields) {
  constexpr size_t kDefaultWidth = 20;
  if (absl::EqualsIgnoreCase(text, "all")) return EveryLetter(fields);
  TableFormat format;
  for (const Text item : absl::StrSplit(text, ',', absl::SkipEmpty())) {
    const Text name = absl::StripAsciiWhitespace(item.substr(0, item.find(':')));
    const std::optional<size_t> field = FindField(name, fields);
    if (!field) {
      std::vector<std::string> names;
      names.reserve(fields.size());
      for (const FieldName& each : fields) names.emplace_back(FirstName(each));
      return Invalid("Invalid format specification: there is no field ", Quoted(name),
                     DidYouMean(name, names));
    }
    Column& column = format.columns.emplace_back(Column{.field = *field, .width = kDefaultWidth});
    if (!absl::StrContains(item, ':')) continue;
    Text rest = item.substr(item.find(':') + 1);
    column.width = 0;
    WEFT_RETURN_IF_ERROR(ReadWidth(rest, column));
    column.suffix = std::string(rest);
  }
  return format;
}

std::string DescribeFields(const std::vector<FieldName>& fields) {
  constexpr size_t kPerLine = 4;
  std::string text = "Fields:";
  for (size_t i = 0; i < fields.size(); ++i) {
    const std::string letter = fields[i].letter == 0 ? "" : std::string{'%', fields[i].letter};
    absl::StrAppendFormat(&text, "%s%2s %-20s", i % kPerLine == 0 ? "\n  " : "", letter,
                          FirstName(fields[i]));
  }
  return text + "\n";
}

size_t CountCharacters(Text text) {
  return static_cast<size_t>(std::ranges::count_if(text, StartsCharacter));
}

std::string FitText(Text text, size_t width, bool right, Text cut_mark) {
  if (width == 0) return std::string(text);
  const size_t length = CountCharacters(text);
  if (length <= width) {
    const std::string padding(width - length, ' ');
    return right ? absl::StrCat(padding, text) : absl::StrCat(text, padding);
  }
  size_t end = 0;
  for (size_t kept = 0; !StartsCharacter(text[end]) || kept++ < width - cut_mark.size();) ++end;
  return absl::StrCat(text.substr(0, end), cut_mark);
}

absl::StatusOr<std::vector<size_t>> SortRows(Text keys, const std::vector<FieldName>& fields,
                                             size_t rows, CellSource cell) {
  std::vector<size_t> order(rows);
  std::iota(order.begin(), order.end(), 0);
  const std::vector<Text> words = absl::StrSplit(keys, ',', absl::SkipEmpty());
  // The groups of rows that are equal under the keys so far. Later keys are evaluated only for
  // these.
  std::vector<std::span<size_t>> ties = {order};
  for (Text key : words) {
    const bool descending = absl::ConsumePrefix(&key, "-");
    absl::ConsumePrefix(&key, "+");
    if (absl::EqualsIgnoreCase(key, "cluster")) continue;  // All rows are of one cluster.
    // "#P" is the configured order.
    const bool by_text = !absl::ConsumePrefix(&key, "#") && key == "P";
    WEFT_ASSIGN_OR_RETURN(const size_t field,
                          WithContext("Invalid sort specification", FindLetter(key, fields)));
    for (const std::span<size_t> tie : std::exchange(ties, {}))
      SortTie(tie, {field, descending, by_text}, cell, ties);
  }
  return order;
}

void PrintTable(TableFormat format, const std::vector<FieldName>& fields, bool with_header,
                const std::vector<size_t>& rows, CellSource cell) {
  for (Column& column : format.columns) {
    if (!column.fitted) continue;
    column.width = std::max(column.width, fields[column.field].heading.size());
    for (const size_t row : rows)
      column.width =
          std::max(column.width, CountCharacters(Printable(cell(row, column.field).text)));
  }
  std::string line;
  const auto print = [&](absl::FunctionRef<Cell(size_t)> of) {
    line = format.prefix;
    for (const Column& column : format.columns) AppendCell(of(column.field).text, column, line);
    Print(line += '\n');
  };
  if (with_header) print([&fields](size_t field) { return fields[field].heading; });
  for (const size_t row : rows) print([&](size_t field) { return cell(row, field); });
}

void PrintFitted(const std::vector<Text>& headings,
                 const std::vector<std::vector<std::string>>& rows) {
  TableFormat format;
  std::vector<FieldName> fields;
  for (Text heading : headings) {
    const bool right = absl::ConsumePrefix(&heading, ">");
    const bool last = fields.size() + 1 == headings.size();
    format.columns.push_back({.field = fields.size(),
                              .width = last && !right ? 0 : heading.size(),
                              .right = right,
                              .fitted = !last || right,
                              .suffix = last ? "" : "  "});
    fields.push_back({0, heading, heading});
  }
  std::vector<size_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  PrintTable(std::move(format), fields, true, order,
             [&rows](size_t row, size_t field) { return rows[row][field]; });
}

}  // namespace weft
