#include "query/open_accounts.h"

#include "policy/accounts.h"

namespace weft {

std::optional<Accounts> WithCallerEnrolled(const Snapshot& live, const Caller& caller) {
  // Such a caller is no user, so Users=ALL does not include it.
  if (caller.read_only) return std::nullopt;
  std::vector<Entity> members = NewMemberships(*live.accounts, caller);
  if (members.empty()) return std::nullopt;
  Accounts stored = *live.stored_accounts;
  for (Entity& member : members) {
    // Replace any membership that came from another group, or from a line that was removed.
    std::erase_if(stored.entities,
                  [&member](const Entity& each) { return each.Identity() == member.Identity(); });
    stored.entities.push_back(std::move(member));
  }
  return stored;
}

}  // namespace weft
