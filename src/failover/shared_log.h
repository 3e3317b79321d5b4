// The latest batches, in etcd. A batch is committed when it is there, and each controller's
// database follows.
//
//   weft/CLUSTER/leader        The name of the controller that leads, under its lease.
//   weft/CLUSTER/head          The epoch and sequence of the last batch.
//   weft/CLUSTER/log/SEQ/PART  A weft.stored.LogEntry, encrypted, in parts that etcd takes.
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
  std::optional<Position> head;  // Missing until the first has led.
  int64_t head_revision = 0;
};

class SharedLog {
 public:
  SharedLog(std::unique_ptr<Etcd> etcd, const std::string& cluster, std::string key)
      : etcd_(std::move(etcd)), prefix_("weft/" + cluster + "/"), key_(std::move(key)) {}
  Etcd& etcd() { return *etcd_; }

  absl::StatusOr<LeaderState> Look();
  // Some of the entries after the first sequence, up to the second, as far as they are still kept.
  absl::StatusOr<std::vector<stored::LogEntry>> Read(uint64_t after, uint64_t last);

  // These change nothing, and fail with Aborted, unless the leader and the head are still those of
  // `board`. They bring it up to date.
  absl::Status Claim(const std::string& name, int64_t lease, LeaderState& leader_state);
  absl::Status Check(LeaderState& leader_state);
  absl::Status Erase(uint64_t first, uint64_t last, LeaderState& leader_state);
  // It may be repeated after any failure, with the same bytes.
  absl::Status Append(Position next, Text sealed, LeaderState& leader_state);
  absl::StatusOr<std::string> Seal(const stored::LogEntry& entry) const;

  // Needs no right to lead, since it drops only what every later leader has.
  absl::Status Trim(uint64_t last);

 private:
  std::string EntryKey(uint64_t sequence) const;
  void AddErase(uint64_t first, uint64_t last, etcd::TxnRequest& request) const;
  absl::StatusOr<int64_t> Guarded(etcd::TxnRequest request, const LeaderState& leader_state);

  std::unique_ptr<Etcd> etcd_;
  std::string prefix_;
  std::string key_;
};

}  // namespace weft
