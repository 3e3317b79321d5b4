// Writes the audit trail. A record is committed in the batch that makes its change.
#pragma once

#include <string>
#include <vector>

#include "state/state.h"

namespace weft {

// What an audit record says of a change. See AuditRecord.
struct AuditedChange {
  std::string action;
  std::string where;
  std::string info;
};

// Long texts are cut short.
void Audit(State& state, const Caller& caller, AuditedChange change);
// For an action that has succeeded. Records it if the job is another user's, or if an operator has
// updated, suspended or resumed their own. Like actions in one batch share a record.
void AuditJobAction(State& state, const Caller& caller, const JobControl& control,
                    const std::vector<Setting>& settings, const Job& job, const IndexSet& tasks);

// These describe a request. They accept one that is invalid, and is going to be refused.
std::vector<AuditedChange> AuditedChangesOf(const AccountEdit& edit);
AuditedChange AuditedChangeOf(const ReservationEdit& edit);
AuditedChange AuditedChangeOf(const LeaseEdit& edit);
AuditedChange AuditedChangeOf(const PartitionEdit& edit);
AuditedChange AuditedChangeOf(const NodeUpdate& update);
AuditedChange AuditedChangeOf(const NodeEdit& edit);
AuditedChange AuditedChangeOf(const RebootRequest& request);
AuditedChange AuditedChangeOf(const Trigger& trigger);
AuditedChange AuditedChangeOf(const TriggerFilter& cleared);

}  // namespace weft
