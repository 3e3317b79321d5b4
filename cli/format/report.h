// The reports of sacct, sstat, sacctmgr and sshare: aligned columns under a line of dashes, or
// values separated by '|'.
#pragma once

#include <string>
#include <vector>

#include "cli/format/table.h"
#include "cli/options/options.h"

namespace weft {

struct ReportStyle {
  std::string format;  // "FIELD[%WIDTH],..."
  std::string delimiter = "|";
  bool header = true;
  bool parsable = false;
  bool closing_delimiter = false;
};

// --format, --noheader, --parsable, --parsable2 and --delimiter.
void AddReportOptions(Options& options, ReportStyle& style);

// --helpformat, which prints the names of the fields and exits. It prints nothing else, since tools
// turn its output into a --format.
Option HelpFormatOption(std::vector<FieldName> (*fields)());

class ReportPrinter {
 public:
  // A field's name may be abbreviated, and then means the first field that begins that way.
  static absl::StatusOr<ReportPrinter> Make(ReportStyle style, Text default_format,
                                            std::vector<FieldName> fields);

  void PrintHeader() const;
  void PrintRow(absl::FunctionRef<Cell(size_t field)> cell) const;

 private:
  void PrintCells(Text cut_mark, absl::FunctionRef<std::string(const Column&)> text) const;

  ReportStyle style_;
  std::vector<FieldName> fields_;
  std::vector<Column> columns_;
};

}  // namespace weft
