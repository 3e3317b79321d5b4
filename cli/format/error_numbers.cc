#include "cli/format/error_numbers.h"

#include <algorithm>
#include <array>

namespace weft {
namespace {

constexpr auto kNumberedPhrases = std::to_array<ErrorNumber>({
    {1005, "Incompatible versions of client and server code"},
    {1007, "Protocol authentication error"},
    {1800, "Unable to contact slurm controller (connect failure)"},
    {2000, "Invalid partition name specified"},
    {2001, "No partition specified or system default partition"},
    {2002, "Access/permission denied"},
    {2003, "User's group not permitted to use this partition"},
    {2004, "Requested nodes not in this partition"},
    {2005, "More processors requested than permitted"},
    {2006, "Node count specification invalid"},
    {2008, "Job size specification needs to be provided"},
    {2009, "Job script not specified"},
    {2010, "Invalid user id"},
    {2012, "Pathname of a file, directory or other parameter too long"},
    {2014, "Requested node configuration is not available"},
    {2015, "Requested partition configuration not available now"},
    {2016, "Requested nodes are busy"},
    {2017, "Invalid job id specified"},
    {2018, "Invalid node name specified"},
    {2020, "Job can not be altered now, try again later"},
    {2021, "Job/step already completing or completed"},
    {2023, "Task distribution specification invalid"},
    {2024, "Job is pending execution"},
    {2025, "Task count specification invalid"},
    {2028, "Invalid node state specified"},
    {2029, "Invalid feature specification"},
    {2031, "Active features not subset of available features"},
    {2036, "Requested operation not supported on this system"},
    {2037, "Requested operation is presently disabled"},
    {2038, "Job dependency problem"},
    {2039, "Only batch jobs are accepted or processed"},
    {2040, "Licenses currently unavailable"},
    {2042, "Job is in held state, pending scheduler release"},
    {2044, "Memory required by task is not available"},
    {2045, "Invalid account or account/partition combination specified"},
    {2048, "Invalid license specification"},
    {2050, "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)"},
    {2051, "Requested time limit is invalid (missing or exceeds some limit)"},
    {2052, "Access denied to requested reservation"},
    {2053, "Requested reservation is invalid"},
    {2054, "Invalid time specified"},
    {2055, "Requested reservation is in use"},
    {2056, "Requested reservation not usable now"},
    {2057, "Invalid wckey specification"},
    {2060, "Requires more ports than can be reserved"},
    {2063, "Job cannot be submitted without the current working directory specified."},
    {2066, "Invalid qos specification"},
    {2068, "Required node not available (down, drained or reserved)"},
    {2069, "CPU count specification invalid"},
    {2070, "Required partition not available (inactive or drain)"},
    {2071, "Circular job dependency"},
    {2072, "Invalid generic resource (gres) specification"},
    {2073, "Job is no longer pending execution"},
    {2075, "Partition is in use"},
    {2076, "Step limit reached for this job"},
    {2078, "Job can not start immediately"},
    {2081, "Invalid job array specification"},
    {2082, "Duplicate reservation name"},
    {2084, "Job has already finished"},
    {2085, "Job is not running"},
    {2087, "Job is not suspended"},
    {2090, "Slurm internal error, contact system administrator"},
    {2098, "Cannot cancel scrontab jobs without --cron flag."},
    {2101, "Partition in DOWN state"},
    {2102, "Duplicate generic resource (gres) specification"},
    {2105, "System submissions disabled"},
    {2108, "Operation not permitted on individual component of heterogeneous job"},
    {2113, "Invalid group id"},
    {2115, "Invalid Trackable RESource (TRES) specification"},
    {2119, "Invalid GRES specification (with and without type identification)"},
    {2122, "Requested GRES option unsupported by configured SelectType plugin"},
    {2123, "Invalid --nice value"},
    {2124, "Invalid time-min specification (exceeds job's time or other limits)"},
    {2128, "Reservation given is not skipable, try deleting instead"},
    {2132, "Cannot request more threads per core than the job allocation"},
    {2133, "Invalid preferred feature specification"},
    {2134, "Insufficient GRES available in allocation"},
    {2167, "Invalid or unknown association"},
    {2178, "Requested topology configuration is not available"},
    {5004, "Socket timed out on send/recv operation"},
    {7001, "Job(s) active, cancel job(s) before remove"},
    {9001, "Failure during parsing"},
});

}  // namespace

std::span<const ErrorNumber> ErrorNumbers() { return kNumberedPhrases; }

const ErrorNumber* ErrorNumberIn(Text message) {
  const auto position = [message](const ErrorNumber& each) { return message.find(each.Stem()); };
  const ErrorNumber* first = std::ranges::min_element(kNumberedPhrases, {}, position);
  return position(*first) == Text::npos ? nullptr : first;
}

}  // namespace weft
