// Reads ended attempts.
#pragma once

#include "query/queries.h"
#include "store/database.h"

namespace weft {

// Reads a page at a time and visits between pages, so a slow visitor holds no lock. The visits may
// include tasks that the query's job reference does not name.
absl::Status ReadEnded(Database& database, const HistoryQuery& query, JobVisitor visit);

}  // namespace weft
