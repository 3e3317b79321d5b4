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

struct BatchScript {
  std::string text;  // As the script will run: without a byte-order mark or CRLF line ends.
  std::vector<Directive> directives;
  std::vector<std::string> warnings;  // What the script's author probably did not mean.
  std::string foreign_directive;      // Where the first #PBS or #BSUB line is, if there is one.
};

// `name` identifies the script in messages.
absl::StatusOr<BatchScript> ReadBatchScript(Text name, Text text);

// Quotes and backslashes work as in a shell, but nothing is expanded; '#' begins a comment.
absl::StatusOr<Words> SplitQuoted(Text text);

}  // namespace weft
