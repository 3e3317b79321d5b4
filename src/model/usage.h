// What accounts, users and QOS have used.
#pragma once

#include <string>
#include <vector>

#include "base/strong.h"
#include "base/time.h"
#include "model/accounts.h"
#include "model/tres.h"

namespace weft {

// All in seconds, decayed, and multiplied by each job's UsageFactor.
struct Consumption {
  double billed = 0;
  double wall = 0;
  TresValues tres;
  bool operator==(const Consumption&) const = default;
};

// An association's own, without those below it; or a QOS's.
struct UsageRecord {
  std::string account;
  std::string user;
  std::string partition;
  std::string qos;
  Consumption used;
  bool operator==(const UsageRecord&) const = default;
};

struct PastRun {
  Time end;
  JobId job;
  Duration limit{};
  uint32_t cpus = 0;
  Duration length{};
};

// What a user's next run times are predicted from.
struct RecentRuns {
  Uid user;
  std::vector<PastRun> runs;  // The latest is first.
};

// Jobs that ran after `charged_until` are not in it.
struct UsageBook {
  Time began;  // When the cluster first ran.
  Time reset_at;
  Time charged_until;
  std::vector<UsageRecord> records;
  std::vector<RecentRuns> recent_runs;
};

// CPUs and the rest that no job could have had.
struct Outage {
  Time start;
  Time end;
  TresValues tres;
  bool planned = false;
};

// A row of sshare.
struct ShareView {
  Entity entity;  // An account or a member, with what it inherits.
  uint32_t depth = 0;
  double normal_shares = 0;
  double normal_usage = 0;     // Of the whole cluster's.
  double effective_usage = 0;  // Of its siblings' and its own.
  double level = 0;
  double fair_share = 0;
  bool shows_usage = true;  // If not, the figures that follow from it are zero.
  Consumption used;         // As priorities and limits count it.
  TresValues uncharged;     // What running jobs have used since.
  TresValues run_seconds;   // And what they have left.
};

struct AccountListing {
  std::string cluster;
  std::vector<ShareView> associations;  // In the order of the tree.
  Accounts accounts;                    // As written.
};

struct UsageQuery {
  Time since;
  Time until;
};

// In seconds, neither decayed nor scaled.
struct UsageReport {
  Time since;
  Time until;
  std::vector<UsageRecord> records;  // One for each user of each account.
  TresValues capacity;
  TresValues allocated;
  TresValues down;
  TresValues planned_down;
  TresValues planned;  // Idle while jobs waited for it.
};

}  // namespace weft
