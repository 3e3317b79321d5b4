// Where the controller commits its batches.
#pragma once

#include <memory>
#include <string>

#include "core/changes.h"

namespace weft {

class Journal : public History {
 public:
  // The committed state, without ended jobs and submissions.
  virtual absl::StatusOr<ChangeSet> Load() = 0;
  // Returns once the record is durable. On failure none of it is stored. A record from an earlier
  // epoch, or out of sequence, is refused.
  virtual absl::Status Commit(const ChangeSet& changes) = 0;
};

// Creates or migrates the file, and begins a new epoch.
absl::StatusOr<std::unique_ptr<Journal>> OpenJournal(const std::string& path);

}  // namespace weft
