// accounts.conf, which declares accounts, their members and QOS.
#pragma once

#include <vector>

#include "config/reader.h"
#include "model/accounts.h"

namespace weft {

// Checks each line by itself. BuildTree checks the references between entities.
Accounts ReadAccountLines(const std::vector<Statement>& lines, Diagnostics& diagnostics);

}  // namespace weft
