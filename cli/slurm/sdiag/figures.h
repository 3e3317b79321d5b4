// The numbers of sdiag, in the groups in which it prints them.
#pragma once

#include <vector>

#include "base/status.h"
#include "weft/v1/diagnostics.pb.h"

namespace weft {

// One number, with its label in the text and its key in JSON. Either may be empty. Only the keys of
// Slurm's schema are used, since clients that were generated from it refuse any other.
struct DiagFigure {
  Text label;
  Text key;
  uint64_t value;
  uint32_t since_version = 0;  // Of the schema.
};
using DiagFigures = std::vector<DiagFigure>;

DiagFigures ServerFigures(const v1::Statistics& all);
DiagFigures JobFigures(const v1::Statistics& all);
DiagFigures StateFigures(const v1::Statistics& all);
DiagFigures PassFigures(const v1::Statistics& all);
DiagFigures BackfillFigures(const v1::Statistics& all);
DiagFigures CommitFigures(const v1::Statistics& all);
DiagFigures AllFigures(const v1::Statistics& all);

uint64_t MeanOf(const v1::Timing& timing);

}  // namespace weft
