// The latest batches, in etcd. A batch counts as committed once etcd has it, and each controller
// then applies it to its own database.
//
//   weft/CLUSTER/leader        The name of the controller that leads, under its etcd lease.
//   weft/CLUSTER/successor     For a few seconds, the only controller that may take the lead.
//   weft/CLUSTER/head          The epoch and sequence of the last batch.
//   weft/CLUSTER/log/SEQ/PART  A weft.stored.LogEntry, encrypted, in parts small enough for etcd.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "failover/etcd.h"
#include "weft/stored/state.pb.h"

namespace weft {

struct Position {
  uint64_t epoch = 0;
  uint64_t sequence = 0;
  bool operator==(const Position&) const = default;
};

struct LeaderState {
  std::string leader;  // Empty if there is none.
  int64_t leader_revision = 0;
  std::optional<Position> head;  // Unset until some controller has led.
  int64_t head_revision = 0;
  std::string successor;  // Empty if any controller may take the lead.
};

class SharedLog {
 public:
  SharedLog(std::unique_ptr<Etcd> etcd, const std::string& cluster, std::string key)
      : etcd_(std::move(etcd)), prefix_("weft/" + cluster + "/"), key_(std::move(key)) {}
  Etcd& etcd() { return *etcd_; }

  absl::StatusOr<LeaderState> ReadLeaderState();
  // Reads entries from sequence `after` + 1 up to at most `last`. May return only the first few,
  // and cannot return trimmed ones.
  absl::StatusOr<std::vector<stored::LogEntry>> Read(uint64_t after, uint64_t last);

  // Claim, Check, Erase and Append fail with Aborted, and change nothing, unless etcd's leader and
  // head still match `seen`. On success they update `seen`.
  absl::Status Claim(const std::string& name, int64_t lease, LeaderState& seen);
  absl::Status Check(LeaderState& seen);
  absl::Status Erase(uint64_t first, uint64_t last, LeaderState& seen);
  // After any failure, the call may be repeated with the same bytes.
  absl::Status Append(Position next, Text sealed, LeaderState& seen);
  absl::StatusOr<std::string> Seal(const stored::LogEntry& entry) const;

  // Keeps the lead, once it is free, for this controller. If that one does not take it soon, any
  // other may.
  absl::Status NameSuccessor(const std::string& name);

  // Erases the entries up to `last`. This is safe without checking the lead, since every later
  // leader already has them.
  absl::Status Trim(uint64_t last);

 private:
  std::string EntryKey(uint64_t sequence) const;
  void AddErase(uint64_t first, uint64_t last, etcd::TxnRequest& request) const;
  absl::StatusOr<int64_t> Guarded(etcd::TxnRequest request, const LeaderState& seen);

  std::unique_ptr<Etcd> etcd_;
  std::string prefix_;
  std::string key_;
};

}  // namespace weft
