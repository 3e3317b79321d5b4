// The formats and sort keys of squeue and sinfo.
#include "cli/format/table.h"
#include "tests/fuzz/fuzz.h"

namespace weft {

void Fuzz(Text input) {
  const std::vector<FieldName> fields = {{'i', "JobID", "JOBID", 8},
                                         {'j', "Name", "NAME", -20},
                                         {'P', "Partition Queue", "PARTITION"}};
  for (const auto parse : {ParseLetterFormat, ParseNamedFormat}) {
    for (const Column& column : parse(input, fields).value_or(TableFormat()).columns) {
      Require(column.field < fields.size());
      const std::string fitted = FitText(input, column.width, column.right, "+");
      Require(column.width == 0 || CountCharacters(fitted) == column.width);
    }
  }
  const auto rows =
      SortRows(input, fields, 3, [](size_t row, size_t field) { return Cell(row ^ field); });
  Require(!rows.ok() || rows->size() == 3);
}

}  // namespace weft
