#include "lua/slurm_names.h"

#include <algorithm>
#include <array>
#include <system_error>

namespace weft {
namespace {

struct SlurmErrorRow {
  Text name;  // After "ESLURM_".
  int64_t code;
  Text phrase;
};

// The errors that are about jobs. Any other name that begins with ESLURM reads as slurm.ERROR.
constexpr auto kSlurmErrors = std::to_array<SlurmErrorRow>({
    {"INVALID_PARTITION_NAME", 2000, "Invalid partition name specified"},
    {"DEFAULT_PARTITION_NOT_SET", 2001, "No partition specified or system default partition"},
    {"ACCESS_DENIED", 2002, "Access/permission denied"},
    {"JOB_MISSING_REQUIRED_PARTITION_GROUP", 2003,
     "User's group not permitted to use this partition"},
    {"REQUESTED_NODES_NOT_IN_PARTITION", 2004, "Requested nodes not in this partition"},
    {"TOO_MANY_REQUESTED_CPUS", 2005, "More processors requested than permitted"},
    {"INVALID_NODE_COUNT", 2006, "Node count specification invalid"},
    {"JOB_MISSING_SIZE_SPECIFICATION", 2008, "Job size specification needs to be provided"},
    {"JOB_SCRIPT_MISSING", 2009, "Job script not specified"},
    {"USER_ID_MISSING", 2010, "Invalid user id"},
    {"PATHNAME_TOO_LONG", 2012, "Pathname of a file, directory or other parameter too long"},
    {"REQUESTED_NODE_CONFIG_UNAVAILABLE", 2014, "Requested node configuration is not available"},
    {"REQUESTED_PART_CONFIG_UNAVAILABLE", 2015,
     "Requested partition configuration not available now"},
    {"INVALID_JOB_ID", 2017, "Invalid job id specified"},
    {"INVALID_NODE_NAME", 2018, "Invalid node name specified"},
    {"TRANSITION_STATE_NO_UPDATE", 2020, "Job can not be altered now, try again later"},
    {"BAD_DIST", 2023, "Task distribution specification invalid"},
    {"BAD_TASK_COUNT", 2025, "Task count specification invalid"},
    {"INVALID_FEATURE", 2029, "Invalid feature specification"},
    {"NOT_SUPPORTED", 2036, "Requested operation not supported on this system"},
    {"DISABLED", 2037, "Requested operation is presently disabled"},
    {"DEPENDENCY", 2038, "Job dependency problem"},
    {"BATCH_ONLY", 2039, "Only batch jobs are accepted or processed"},
    {"LICENSES_UNAVAILABLE", 2040, "Licenses currently unavailable"},
    {"INVALID_TASK_MEMORY", 2044, "Memory required by task is not available"},
    {"INVALID_ACCOUNT", 2045, "Invalid account or account/partition combination specified"},
    {"INVALID_LICENSES", 2048, "Invalid license specification"},
    {"ACCOUNTING_POLICY", 2050,
     "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)"},
    {"INVALID_TIME_LIMIT", 2051, "Requested time limit is invalid (missing or exceeds some limit)"},
    {"RESERVATION_ACCESS", 2052, "Access denied to requested reservation"},
    {"RESERVATION_INVALID", 2053, "Requested reservation is invalid"},
    {"INVALID_TIME_VALUE", 2054, "Invalid time specified"},
    {"RESERVATION_NOT_USABLE", 2056, "Requested reservation not usable now"},
    {"INVALID_WCKEY", 2057, "Invalid wckey specification"},
    {"MISSING_WORK_DIR", 2063,
     "Job cannot be submitted without the current working directory specified."},
    {"INVALID_QOS", 2066, "Invalid qos specification"},
    {"NODE_NOT_AVAIL", 2068, "Required node not available (down, drained or reserved)"},
    {"INVALID_CPU_COUNT", 2069, "CPU count specification invalid"},
    {"PARTITION_NOT_AVAIL", 2070, "Required partition not available (inactive or drain)"},
    {"INVALID_GRES", 2072, "Invalid generic resource (gres) specification"},
    {"JOB_NOT_PENDING", 2073, "Job is no longer pending execution"},
    {"CAN_NOT_START_IMMEDIATELY", 2078, "Job can not start immediately"},
    {"INVALID_ARRAY", 2081, "Invalid job array specification"},
    {"INTERNAL", 2090, "Slurm internal error, contact system administrator"},
    {"PARTITION_DOWN", 2101, "Partition in DOWN state"},
    {"DUPLICATE_GRES", 2102, "Duplicate generic resource (gres) specification"},
    {"SUBMISSIONS_DISABLED", 2105, "System submissions disabled"},
    {"GROUP_ID_MISSING", 2113, "Invalid group id"},
    {"INVALID_TRES", 2115, "Invalid Trackable RESource (TRES) specification"},
    {"INVALID_GRES_TYPE", 2119,
     "Invalid GRES specification (with and without type identification)"},
    {"UNSUPPORTED_GRES", 2122, "Requested GRES option unsupported by configured SelectType plugin"},
    {"INVALID_NICE", 2123, "Invalid --nice value"},
    {"INVALID_TIME_MIN_LIMIT", 2124,
     "Invalid time-min specification (exceeds job's time or other limits)"},
    {"BAD_THREAD_PER_CORE", 2132, "Cannot request more threads per core than the job allocation"},
    {"INVALID_PREFER", 2133, "Invalid preferred feature specification"},
    {"INSUFFICIENT_GRES", 2134, "Insufficient GRES available in allocation"},
    {"INVALID_ASSOC", 2167, "Invalid or unknown association"},
});

constexpr auto kSlurmIntegers = std::to_array<std::pair<Text, int64_t>>({
    {"SUCCESS", 0},
    {"ERROR", kSlurmError},
    {"FAILURE", kSlurmError},
    {"NO_VAL", kNoValue},
    {"NO_VAL16", kNoValue16},
    {"NO_VAL8", 0xfe},
    {"INFINITE", kInfiniteValue},
    {"NICE_OFFSET", kNiceOffset},
    {"ALLOC_SID_ADMIN_HOLD", 1},
    {"ALLOC_SID_USER_HOLD", 2},
    {"JOB_SHARED_NONE", 0},
    {"JOB_SHARED_OK", 1},
    {"JOB_SHARED_USER", 2},
    {"JOB_SHARED_MCS", 3},
    {"SHARED_FORCE", 0x8000},
    {"KILL_INV_DEP", kKillOnInvalidDependencyBit},
    {"NO_KILL_INV_DEP", kKeepOnInvalidDependencyBit},
    {"GRES_ENFORCE_BIND", kEnforceBindingBit},
    {"GRES_DISABLE_BIND", kDisableBindingBit},
    {"SPREAD_JOB", kSpreadBit},
    {"USE_MIN_NODES", kUseMinNodesBit},
    {"MAIL_JOB_BEGIN", 1},
    {"MAIL_JOB_END", 2},
    {"MAIL_JOB_FAIL", 4},
    {"MAIL_JOB_REQUEUE", 8},
    {"MAIL_JOB_TIME100", 16},
    {"MAIL_JOB_TIME90", 32},
    {"MAIL_JOB_TIME890", 32},  // Slurm spells it so.
    {"MAIL_JOB_TIME80", 64},
    {"MAIL_JOB_TIME50", 128},
    {"MAIL_JOB_STAGE_OUT", 256},
    {"MAIL_INVALID_DEPEND", 1024},
});

}  // namespace

LuaValue SlurmConstants(const std::string& cluster_name) {
  LuaItems items = {{"CLUSTER_NAME", cluster_name},
                    {"NO_VAL64", kNoValue64},
                    {"INFINITE64", kNoValue64},
                    {"MEM_PER_CPU", kMemoryPerCpuFlag}};
  for (const auto& [name, value] : kSlurmIntegers) items.emplace_back(std::string(name), value);
  for (const SlurmErrorRow& error : kSlurmErrors)
    items.emplace_back(absl::StrCat("ESLURM_", error.name), error.code);
  return LuaTable(std::move(items));
}

LuaValue LuaMinutes(Duration limit) {
  if (limit == Duration()) return kNoValue;
  return limit >= kUnlimited ? kInfiniteValue
                             : std::chrono::ceil<std::chrono::minutes>(limit).count();
}

std::string SlurmErrorPhrase(int64_t code) {
  constexpr int64_t kFirstOfSlurm = 1000;
  const auto* error = std::ranges::find(kSlurmErrors, code, &SlurmErrorRow::code);
  if (error != kSlurmErrors.end()) return std::string(error->phrase);
  if (code > 0 && code < kFirstOfSlurm)
    return std::generic_category().message(static_cast<int>(code));
  return code == kSlurmError ? "Unspecified error" : absl::StrCat("Unknown error ", code);
}

}  // namespace weft
