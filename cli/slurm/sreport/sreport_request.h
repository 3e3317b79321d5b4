// What a command line of sreport asks for: the report, its conditions and its unit.
#pragma once

#include <string>
#include <vector>

#include "cli/client/console.h"
#include "cli/format/report.h"

namespace weft {

struct TimeUnit {
  Text word;
  Text title;
  double seconds;  // Zero: only the percentage.
  bool with_percent;
};

inline constexpr TimeUnit kMinutesUnit = {"Minutes", "Minutes", 60, false};

struct SreportRequest {
  enum class Kind : uint8_t {
    kUtilization,
    kAccountByUser,
    kUserByAccount,
    kAccountByQos,
    kWcKeyByUser,
    kUserByWcKey,
    kTop,
    kSizesByAccount,
    kSizesByWcKey,
    kSizesByAccountAndWcKey,
    kReservations
  };

  ReportStyle style;
  Kind kind = Kind::kUtilization;
  TimeUnit unit = kMinutesUnit;
  Words tres;  // Empty: CPUs, and the report has no column for the TRES name.
  Words clusters;
  Words accounts;
  Words users;
  Words qos;
  Words wckeys;
  Words partitions;
  Words reservations;
  std::string start = "today";
  std::string end = "today";
  bool has_start = false;
  uint32_t top_count = 10;
  bool grouped = false;
  bool as_tree = false;
  bool counts_jobs = false;
  bool flat = false;
  std::vector<uint32_t> size_bounds = {50, 250, 500, 1000};

  bool IsOfSizes() const {
    return kind >= Kind::kSizesByAccount && kind <= Kind::kSizesByAccountAndWcKey;
  }
  bool IsOfWcKeys() const { return kind == Kind::kWcKeyByUser || kind == Kind::kUserByWcKey; }
};

absl::Status SetTimeUnit(Text word, SreportRequest& request);
// Reads the report's name, and the conditions that follow it.
absl::Status ReadReportWords(const Words& words, SreportRequest& request);

}  // namespace weft
