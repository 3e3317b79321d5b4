#include "query/filter.h"

#include <algorithm>

#include "base/hostlist.h"
#include "base/text.h"

namespace weft {
namespace {

template <typename T, typename Value>
bool Allows(const std::vector<T>& wanted, const Value& value) {
  return wanted.empty() || std::find(wanted.begin(), wanted.end(), value) != wanted.end();
}

bool InPartitions(const std::vector<std::string>& wanted, const Job& job) {
  if (job.attempt) return Allows(wanted, job.attempt->allocation->partition);
  return std::ranges::any_of(job.request->partitions,
                             [&wanted](const std::string& name) { return Allows(wanted, name); });
}

bool HasQos(const std::vector<std::string>& wanted, const JobSpec& spec) {
  return wanted.empty() ||
         std::ranges::any_of(SplitList(spec.Qos()),
                             [&wanted](const std::string& name) { return Allows(wanted, name); });
}

bool InReservations(const std::vector<std::string>& wanted, const Job& job) {
  return Allows(wanted, job.request->reservation) ||
         std::ranges::any_of(SplitList(job.request->reservation),
                             [&wanted](const std::string& name) { return Allows(wanted, name); });
}

bool UsesLicenses(const std::vector<std::string>& wanted, const Job& job) {
  if (wanted.empty()) return true;
  const auto licenses = ParseLicenses(job.request->licenses);
  return licenses.ok() && std::ranges::any_of(*licenses, [&wanted](const ResourceCount& license) {
           return Allows(wanted, license.name);
         });
}

}  // namespace

absl::StatusOr<Selector> Selector::Make(JobFilter filter) {
  Selector selector;
  for (const std::string& text : filter.jobs) {
    WEFT_ASSIGN_OR_RETURN(selector.refs_.emplace_back(),
                          WithContext("Invalid job id specified", ParseJobRef(text)));
  }
  WEFT_ASSIGN_OR_RETURN(const std::vector<std::string> nodes,
                        WithContext("Invalid node name specified", ExpandHostList(filter.nodes)));
  selector.nodes_ = {nodes.begin(), nodes.end()};
  selector.filter_ = std::move(filter);
  return selector;
}

void Selector::AddComponents(const Job& leader) {
  const HetPlace& het = leader.spec->het;
  for (uint32_t offset = 1; het.offset == 0 && offset < het.size; ++offset)
    refs_.push_back({.id = het.IdOf(offset), .het_offset = offset});
}

bool Selector::MatchesState(JobState state) const { return Allows(filter_.states, state); }

bool Selector::MatchesTraits(const Job& job) const {
  const JobSpec& spec = *job.spec;
  const auto wanted_node = [this](const NodeAllocation& held) {
    return nodes_.contains(held.node);
  };
  return Allows(filter_.users, spec.owner.uid) && Allows(filter_.groups, spec.owner.gid) &&
         Allows(filter_.names, spec.name) && Allows(filter_.accounts, spec.account) &&
         HasQos(filter_.qos, spec) && Allows(filter_.wckeys, spec.wckey) &&
         InPartitions(filter_.partitions, job) && InReservations(filter_.reservations, job) &&
         UsesLicenses(filter_.licenses, job) &&
         (nodes_.empty() ||
          (job.attempt && std::ranges::any_of(job.attempt->HeldAllocation()->nodes, wanted_node)));
}

}  // namespace weft
