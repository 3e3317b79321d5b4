// The audit trail: who changed what, when and from where.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/strong.h"
#include "base/time.h"

namespace weft {

// One administrative change. The fields are the columns of `sacctmgr show transactions`.
struct AuditRecord {
  Time time;
  std::string actor;
  Uid uid;
  std::string host;    // Where the call came from.
  std::string action;  // As in "Add Accounts" or "Modify Nodes".
  std::string where;   // What was changed.
  std::string info;    // The new values.
};

// A record matches if it is within the window, and matches some item of every list that is not
// empty. Actions are compared without regard to case.
struct AuditQuery {
  Time since;
  Time until;  // kNoTime: up to now.
  std::vector<std::string> actors;
  std::vector<std::string> actions;
  std::vector<std::string> hosts;
  // Set in the query for a further page: the last row that was read among those of the time
  // `since`.
  int64_t after = 0;
};

// Some records, oldest first.
struct AuditPage {
  std::vector<AuditRecord> records;
  std::optional<AuditQuery> next;  // The query for the next page, if there may be more.
};

}  // namespace weft
