// Deletes the records that a Purge names.
#pragma once

#include <string>

#include "model/purge.h"
#include "store/database.h"

namespace weft {

// To be called within the transaction of the purge's batch.
absl::Status ApplyPurge(Database& database, const Purge& purge);

// Puts a page of zeros, which a parser skips, in front of an encoded environment.
//
// SQLite keeps the start of a row in its b-tree, and may leave copies of that behind when it moves
// rows. The rest is on overflow pages, which never move, and which secure_delete overwrites.
std::string PaddedEnvironment(const std::string& encoded);

}  // namespace weft
