#include "cli/format/report.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "base/text.h"

namespace weft {

void AddReportOptions(Options& options, ReportStyle& style) {
  const auto parsable = [&style](bool closing) {
    return [&style, closing](Text) {
      style.closing_delimiter = closing;
      return SetFlag(style.parsable)("");
    };
  };
  const auto add_format = [&style](Text fields) {
    absl::StrAppend(&style.format, fields, ",");
    return absl::OkStatus();
  };
  options.insert(options.end(),
                 {
                     {"format fields", 'o', "FIELD[%WIDTH],...",
                      "The columns; a negative width aligns left", add_format},
                     {"noheader", 'n', "", "Leave out the heading", SetFlag(style.header, false)},
                     {"parsable2", 'P', "", "Separate the values with |, and do not truncate them",
                      parsable(false)},
                     {"parsable", 'p', "", "Like --parsable2, with a | at the end of each line",
                      parsable(true)},
                     {"delimiter", 0, "TEXT", "Separate the values with this instead of |",
                      SetText(style.delimiter)},
                 });
}

Option HelpFormatOption(std::vector<FieldName> (*fields)()) {
  return {"helpformat", 'e', "", "List the names of the fields", [fields](Text) -> absl::Status {
            constexpr size_t kPerLine = 4;
            std::vector<std::string> names;
            for (const FieldName& field : fields())
              names.emplace_back(field.names.substr(0, field.names.find(' ')));
            std::ranges::sort(names, {}, [](Text name) { return absl::AsciiStrToLower(name); });
            for (size_t i = 0; i < names.size(); ++i) {
              const bool ends_line = (i + 1) % kPerLine == 0 || i + 1 == names.size();
              Print(absl::StrFormat("%-19s%s", names[i], ends_line ? "\n" : " "));
            }
            Exit(0);
          }};
}

absl::StatusOr<ReportPrinter> ReportPrinter::Make(ReportStyle style, Text default_format,
                                                  std::vector<FieldName> fields) {
  constexpr int64_t kWidest = 65'536;
  if (style.format.empty()) style.format = std::string(default_format);
  ReportPrinter printer;
  std::vector<Column>& columns = printer.columns_;
  for (const Text item :
       absl::StrSplit(style.format, absl::ByAnyChar(", \t\n"), absl::SkipEmpty())) {
    const std::pair<Text, Text> parts = absl::StrSplit(item, absl::MaxSplits('%', 1));
    const bool all = absl::EqualsIgnoreCase(parts.first, "all");
    const std::optional<size_t> exact = FindField(parts.first, fields);
    const size_t before = columns.size();
    for (size_t i = 0; i < fields.size() && (all || columns.size() == before); ++i) {
      if (!all && (exact ? i != *exact : !absl::StartsWithIgnoreCase(fields[i].names, parts.first)))
        continue;
      WEFT_ASSIGN_OR_RETURN(
          const int64_t width,
          parts.second.empty() ? fields[i].width : ParseInteger(parts.second, -kWidest, kWidest));
      columns.push_back(
          {.field = i, .width = static_cast<size_t>(std::abs(width)), .right = width > 0});
    }
    if (columns.size() == before)
      return Invalid("Invalid field requested: ", Quoted(parts.first), "; --help lists them");
  }
  printer.style_ = std::move(style);
  printer.fields_ = std::move(fields);
  return printer;
}

void ReportPrinter::PrintCells(Text cut_mark,
                               absl::FunctionRef<std::string(const Column&)> text) const {
  std::string line;
  for (const Column& column : columns_) {
    line += style_.parsable ? text(column) + style_.delimiter
                            : FitText(text(column), column.width, column.right, cut_mark) + " ";
  }
  if (style_.parsable && !style_.closing_delimiter && !columns_.empty())
    line.resize(line.size() - style_.delimiter.size());
  PrintLine(line);
}

void ReportPrinter::PrintHeader() const {
  if (!style_.header) return;
  PrintCells("",
             [this](const Column& column) { return std::string(fields_[column.field].heading); });
  if (!style_.parsable)
    PrintCells("", [](const Column& column) { return std::string(column.width, '-'); });
}

void ReportPrinter::PrintRow(absl::FunctionRef<Cell(size_t field)> cell) const {
  PrintCells("+", [&cell](const Column& column) { return Printable(cell(column.field).text); });
}

}  // namespace weft
