#include "cli/account_fields.h"

#include <array>

#include "policy/accounts.h"

namespace weft {
namespace {

using R = const AccountRow&;

constexpr auto kFields = std::to_array<Field<AccountRow>>({
    {{0, "Account", "Account", 10}, [](R r) -> Cell { return r.association.account; }},
    {{0, "Cluster", "Cluster", 10}, [](R r) -> Cell { return r.cluster; }},
    {{0, "DefaultAccount", "Def Acct", 10},
     [](R r) -> Cell {
       return r.association.user.empty() ? "" : DefaultAccount(r.all, r.association.user);
     }},
    {{0, "Description", "Descr", 20}, [](R r) -> Cell { return r.association.description; }},
    {{0, "Fairshare Share", "Share", 9}, [](R r) -> Cell { return r.association.shares; }},
    {{0, "Organization", "Org", 20}, [](R r) -> Cell { return r.association.organization; }},
    {{0, "ParentName", "ParentName", 10}, [](R r) -> Cell { return r.association.parent; }},
    {{0, "Partition", "Partition", 10}, [](R) -> Cell { return ""; }},
    {{0, "QOS", "QOS", 20}, [](R) -> Cell { return "normal"; }},
    {{0, "RawShares", "RawShares", 10}, [](R r) -> Cell { return r.association.shares; }},
    {{0, "User", "User", 10}, [](R r) -> Cell { return r.association.user; }},
});

}  // namespace

std::span<const Field<AccountRow>> AccountFields() { return kFields; }

absl::Status PrintAssociations(const ReportStyle& style, Text default_format, const Accounts& all,
                               Text cluster, absl::FunctionRef<bool(const Association&)> wanted) {
  WEFT_ASSIGN_OR_RETURN(const ReportPrinter printer,
                        ReportPrinter::Make(style, default_format, NamesOf(kFields)));
  printer.PrintHeader();
  for (std::vector<std::string> open = {"root"}; !open.empty();) {
    const std::string account = std::move(open.back());
    open.pop_back();
    const auto children = std::ssize(open);
    for (const Association& each : all.associations) {
      if (each.parent == account) open.insert(open.begin() + children, each.account);
      if (each.account == account && wanted(each))
        printer.PrintRow([&](size_t field) { return kFields.at(field).get({each, all, cluster}); });
    }
  }
  return absl::OkStatus();
}

}  // namespace weft
