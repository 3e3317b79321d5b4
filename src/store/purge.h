// Deletes the records that a Purge names.
#pragma once

#include <string>

#include "model/purge.h"
#include "store/database.h"

namespace weft {

// To be called within the transaction of the purge's batch.
//
// A purge of scripts, environments or job records first enters all new submissions in the table
// content_uses. Any other purge, even an empty one, enters a slice of them.
absl::Status ApplyPurge(Database& database, const Purge& purge);
// Whether more than such a slice is waiting, so that entering all at once might take long.
absl::StatusOr<bool> AreContentUsesBehind(Database& database);

// Whether one of the purge's attempts still has steps or a script, which would go with it.
absl::StatusOr<bool> TakesJobParts(Database& database, const Purge& purge);

// Puts a page of zeros, which a parser skips, in front of an encoded environment.
//
// SQLite keeps the start of a row in its b-tree, and may leave copies of that behind when it moves
// rows. The rest is on overflow pages, which never move, and which secure_delete overwrites.
std::string PaddedEnvironment(const std::string& encoded);

}  // namespace weft
