// Helpers for absl::Status. A status message is written for the user who will read it.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

#define WEFT_RETURN_IF_ERROR(expression)                              \
  do {                                                                \
    if (absl::Status weft_status = (expression); !weft_status.ok()) { \
      return weft_status;                                             \
    }                                                                 \
  } while (false)

#define WEFT_JOIN_INNER(a, b) a##b
#define WEFT_JOIN(a, b) WEFT_JOIN_INNER(a, b)
// NOLINTBEGIN(bugprone-macro-parentheses): the target may be a declaration.
#define WEFT_ASSIGN_OR_RETURN(target, expression)        \
  auto WEFT_JOIN(weft_result_, __LINE__) = (expression); \
  if (!WEFT_JOIN(weft_result_, __LINE__).ok()) {         \
    return WEFT_JOIN(weft_result_, __LINE__).status();   \
  }                                                      \
  target = *std::move(WEFT_JOIN(weft_result_, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)

namespace weft {

// Debian's Abseil has a string view of its own, which the standard one does not convert to. The
// project uses Abseil's throughout.
using Text = absl::string_view;

template <typename... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

template <typename... Parts>
absl::Status Refused(const Parts&... parts) {
  return absl::FailedPreconditionError(absl::StrCat(parts...));
}

template <typename... Parts>
absl::Status Denied(const Parts&... parts) {
  return absl::PermissionDeniedError(absl::StrCat("Access/permission denied: ", parts...));
}

// Prefixes the message of a failed status with `context` and a colon.
inline absl::Status WithContext(Text context, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(context, ": ", status.message())};
}

template <typename T>
absl::StatusOr<T> WithContext(Text context, absl::StatusOr<T> result) {
  if (result.ok()) return result;
  return WithContext(context, result.status());
}

// Stores a successful result in `target`.
template <typename T, typename Target>
absl::Status Assign(absl::StatusOr<T> result, Target& target) {
  if (!result.ok()) return result.status();
  target = *std::move(result);
  return absl::OkStatus();
}

}  // namespace weft
