// Values that several commands read or show alike.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "base/calendar.h"
#include "cli/format/table.h"
#include "cli/options/options.h"
#include "model/views.h"

namespace weft {

// Formats in the local zone, as $SLURM_TIME_FORMAT says. Returns `otherwise` for kNoTime and
// kNever.
Cell ShowTime(Time time, Text otherwise);
// "11:29" on the day of `now`, and otherwise "2026-12-27 11:29".
std::string ShowMoment(Time time, Time now);
// "Fri Dec 25 13:18:10 2026"
std::string ShowDate(Time time);
absl::StatusOr<Time> ReadTime(Text text, Outlook outlook);

inline std::string OrNull(Text text) { return std::string(text.empty() ? "(null)" : text); }

inline std::string OrNotApplicable(Text text) { return std::string(text.empty() ? "N/A" : text); }
inline std::string CountOrStar(uint32_t count) { return count == 0 ? "*" : absl::StrCat(count); }

// Whether `name` passes a filter by names. An empty filter lets any name pass.
inline bool Allows(const Words& names, Text name) {
  return names.empty() || std::ranges::count(names, name) > 0;
}

Action SetUsers(std::vector<Uid>& users);
// Sets `matches_nothing` if none of the given states exists in Weft, because the resulting empty
// filter would match every state.
Action SetStates(std::vector<JobState>& states, bool& matches_nothing);
Action AddJobs(std::vector<std::string>& jobs);
// Parses operands, which may be comma-separated lists, into jobs, arrays or sets of tasks. Fails if
// there are none.
absl::StatusOr<std::vector<JobRef>> ReadJobOperands(const Words& operands);
Option ClustersOption(std::vector<std::string>& clusters);

// -v, for a command whose output does not depend on it.
inline Option VerboseOption() { return Implied("verbose", 'v'); }

// Prints the letters of a command's fields, or else their names, and exits.
Option HelpFormatOption(Text name, std::vector<FieldName> fields, bool as_letters);

// Runs `show` once if `seconds` is zero, and otherwise at that interval until it fails. Returns the
// exit status.
int Iterate(uint32_t seconds, absl::FunctionRef<int()> show);

// Trackable resources, in the order that scontrol gives them.
struct Tres {
  int64_t cpus = 0;
  Mib memory;
  int64_t nodes = 0;
  int64_t billing = 0;
  std::vector<ResourceCount> gres;
  std::vector<ResourceCount> licenses;
};
// "cpu=4", "mem=2G" and so on, without those that are zero or that the cluster does not track.
std::vector<std::string> ListTres(const Tres& tres, const ClusterHeader& header,
                                  absl::FunctionRef<std::string(Mib)> show_size = FormatSize);
std::string ShowTres(const Tres& tres, const ClusterHeader& header);

}  // namespace weft
