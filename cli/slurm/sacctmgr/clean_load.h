// What `sacctmgr load FILE clean` does beyond an ordinary load.
#pragma once

#include "model/usage.h"

namespace weft {

// Extends the edit of a load so that it leaves only the file's accounts, users and values. QOS
// stay, and so does whatever accounts.conf declares.
AccountEdit ReplacingEdit(const AccountEdit& load, const AccountListing& listing);

}  // namespace weft
