#include "policy/accounts.h"

#include <algorithm>

#include "base/text.h"
#include "model/requests.h"

namespace weft {
namespace {

constexpr Text kRoot = "root";
using List = std::vector<Association>;

bool Has(const List& list, Text account, Text user) {
  return std::ranges::any_of(
      list, [&](const Association& each) { return each.account == account && each.user == user; });
}

absl::Status Add(List& list, Association added) {
  const size_t size = added.account.size() + added.user.size() + added.parent.size() +
                      added.description.size() + added.organization.size();
  if (size > kMaxTextBytes)
    return Invalid("an association has ", size, " bytes of text, and the limit is ", kMaxTextBytes);
  if (added.account.empty()) return Invalid("Need name of account");
  if (added.user.empty() && added.parent.empty()) added.parent = std::string(kRoot);
  const std::string& above = added.user.empty() ? added.parent : added.account;
  if (!Has(list, above, "")) return Invalid("This account ", Quoted(above), " doesn't exist");
  if (Has(list, added.account, added.user)) return absl::OkStatus();
  for (Association& each : list) each.is_default &= !added.is_default || each.user != added.user;
  list.push_back(std::move(added));
  return absl::OkStatus();
}

absl::Status Remove(List& list, const Association& pattern) {
  if (pattern.user.empty() && (pattern.account.empty() || pattern.account == kRoot))
    return Invalid("The root account cannot be removed");
  const auto child = std::ranges::find(list, pattern.account, &Association::parent);
  if (pattern.user.empty() && child != list.end())
    return Refused("The account ", pattern.account, " still holds the account ", child->account);
  const size_t removed = std::erase_if(list, [&pattern](const Association& each) {
    return (pattern.account.empty() || each.account == pattern.account) &&
           (pattern.user.empty() || each.user == pattern.user);
  });
  return removed > 0 ? absl::OkStatus() : absl::NotFoundError("Nothing deleted");
}

}  // namespace

Accounts FirstAccounts() {
  const std::string root(kRoot);
  return {{{.account = root, .description = "default root account", .organization = root},
           {.account = root, .user = root, .is_default = true}}};
}

std::string DefaultAccount(const Accounts& accounts, Text user) {
  const Association* found = nullptr;
  for (const Association& each : accounts.associations) {
    if (each.user == user && (found == nullptr || each.is_default)) found = &each;
  }
  return found == nullptr ? "" : found->account;
}

absl::StatusOr<Accounts> ApplyAccountEdit(Accounts accounts, const AccountEdit& edit) {
  for (const Association& each : edit.associations) {
    WEFT_RETURN_IF_ERROR(edit.remove ? Remove(accounts.associations, each)
                                     : Add(accounts.associations, each));
  }
  return accounts;
}

}  // namespace weft
