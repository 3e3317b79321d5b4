// Checks of what the code itself must guarantee. Input that may be wrong gets a Status instead.
#pragma once

#include <stdexcept>

#include "absl/strings/str_cat.h"

// Throws if the condition is false; the other arguments are joined into the message. No daemon
// catches that. A controller therefore ends before it commits the batch, and starts again from the
// stored state.
#define WEFT_INVARIANT(condition, ...)                                             \
  ((condition) ? void()                                                            \
               : throw std::logic_error(absl::StrCat(__FILE_NAME__, ":", __LINE__, \
                                                     ": broken invariant: ", __VA_ARGS__)))
