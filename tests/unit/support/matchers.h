// Matchers for statuses.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/status.h"

namespace weft {

inline absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// The message of a failure, or "OK".
template <typename T>
std::string MessageOf(const T& result) {
  return StatusOf(result).ok() ? "OK" : std::string(StatusOf(result).message());
}

}  // namespace weft

#define EXPECT_OK(result) EXPECT_EQ(::weft::MessageOf(result), "OK")
#define ASSERT_OK(result) ASSERT_EQ(::weft::MessageOf(result), "OK")
#define EXPECT_FAILS(result, phrase) \
  EXPECT_THAT(::weft::MessageOf(result), ::testing::HasSubstr(phrase))
