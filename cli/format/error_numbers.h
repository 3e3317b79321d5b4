// Slurm's numbers for the phrases that Weft's errors begin with.
#pragma once

#include <cstdint>
#include <span>

#include "base/status.h"

namespace weft {

struct ErrorNumber {
  int32_t number;
  Text phrase;

  // The phrase without a remark in parentheses at its end, which a message may leave out.
  Text Stem() const { return phrase.back() == ')' ? phrase.substr(0, phrase.rfind(" (")) : phrase; }
};

std::span<const ErrorNumber> ErrorNumbers();
// The one whose phrase comes first in the message. Null if it has none.
const ErrorNumber* ErrorNumberIn(Text message);

}  // namespace weft
