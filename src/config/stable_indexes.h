// Carries the indexes of associations and QOS over from one account tree to the next.
#pragma once

#include "model/account_tree.h"

namespace weft {

// Renumbers `next`, which is fresh from BuildTree, so that its associations and QOS have the
// indexes that they have in `previous`. Job classes and limit counters hold these indexes, and so
// stay valid across an edit that does not concern them.
//
// A parent must come before its children. So an association does get a new index if it is moved
// below an account with a higher one.
//
// Whatever is removed leaves a vacant entry, which a later addition fills. A vacant QOS has no
// name, and a vacant association has no account.
AccountTree KeepIndexes(const AccountTree& previous, AccountTree next);

}  // namespace weft
