// A job script, and the #SBATCH lines in it.
#pragma once

#include <string>
#include <vector>

#include "cli/client/console.h"

namespace weft {

struct Directive {
  std::string where;  // "FILE:LINE"
  Words words;
};

// A #PBS or #BSUB line. It is not yet split into words, since it may never be read.
struct ForeignDirective {
  std::string where;
  bool is_pbs = false;
  std::string text;  // After the mark.
};

struct BatchScript {
  std::string text;  // As the script will run: without a byte-order mark or CRLF line ends.
  std::vector<Directive> directives;
  std::vector<std::string> warnings;  // What the script's author probably did not mean.
  std::vector<ForeignDirective> foreign_directives;
};

// `name` identifies the script in messages.
absl::StatusOr<BatchScript> ReadBatchScript(Text name, Text text);

// Quotes and backslashes work as in a shell, but nothing is expanded; '#' begins a comment.
absl::StatusOr<Words> SplitQuoted(Text text);

}  // namespace weft
