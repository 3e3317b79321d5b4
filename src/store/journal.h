// Where the controller commits its batches.
#pragma once

#include <memory>
#include <string>

#include "model/change_set.h"

namespace weft {

class Journal : public History {
 public:
  // The committed state, without ended jobs and submissions.
  virtual absl::StatusOr<ChangeSet> Load() = 0;
  // Returns once the record is durable. On failure none of it is stored. A record from an earlier
  // epoch, or out of sequence, is refused.
  virtual absl::Status Commit(const ChangeSet& changes) = 0;
  // The epoch, sequence and next job id alone.
  virtual absl::StatusOr<ChangeSet> ReadProgress() = 0;

  // These two matter where a standby could take over. Confirm checks that this controller still
  // leads, for a batch that has nothing to commit. Leads only guesses that from the clock, and is
  // safe from any thread. Aborted, from Confirm or Commit, means that this controller must stop.
  virtual absl::Status Confirm() { return absl::OkStatus(); }
  virtual bool Leads() const { return true; }
};

// Opens the database, and migrates it if it has an earlier format.
absl::StatusOr<std::unique_ptr<Journal>> OpenJournal(const std::string& path,
                                                     bool may_create = true);

}  // namespace weft
