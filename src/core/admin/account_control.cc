#include "core/admin/account_control.h"

#include <memory>

#include "base/text.h"
#include "config/account_edits.h"
#include "config/build_tree.h"
#include "config/stable_indexes.h"
#include "policy/accounts.h"
#include "query/open_accounts.h"

namespace weft {
namespace {

// Refuses a tree that lacks an association or a QOS that a job or a partition uses.
absl::Status CheckNoneInUse(const State& state, const AccountTree& next) {
  const Snapshot& live = state.live();
  for (const Partition& partition : live.cluster().partitions) {
    if (live.accounts->FindQos(partition.qos) != kNoHolder &&
        next.FindQos(partition.qos) == kNoHolder)
      return Refused("The QOS ", partition.qos, " is that of partition ", partition.name);
  }
  for (const JobId id : state.jobs().index().FirstOfEachGroup()) {
    const JobEntry& entry = *live.jobs.Find(id.value());
    const JobSpec& spec = *entry.job.spec;
    const EffectiveLimits& effective =
        entry.charge ? *entry.charge->effective : *live.ClassOf(entry)->Best().effective;
    const bool loses_account =
        effective.association != kNoHolder &&
        next.FindMember(spec.owner.user, spec.account,
                        live.accounts->associations[effective.association].partition) == kNoHolder;
    const bool loses_qos =
        effective.qos != kNoHolder &&
        std::ranges::any_of(SplitList(spec.Qos()), [&next](const std::string& name) {
          return next.FindQos(name) == kNoHolder;
        });
    if (loses_account || loses_qos) {
      return Refused("Job(s) active, cancel job(s) before remove: job ", entry.job.Label(), " of ",
                     spec.owner.user, " has the ",
                     loses_account ? "account " + spec.account : absl::StrCat("QOS ", spec.Qos()));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckDefaults(const AccountTree& tree, const AccountEdit& edit) {
  for (const auto& [kind, entity] : edit.changes) {
    const Text chosen = entity.kind == EntityKind::kUser ? entity.Value("DefaultAccount") : "";
    const UserRecord* user = tree.FindUser(entity.name);
    if (!chosen.empty() && chosen != "-1" && user != nullptr && user->default_account.empty())
      return Invalid(entity.Label(), ": DefaultAccount=", Printable(chosen),
                     " is not one of their accounts");
  }
  return absl::OkStatus();
}

// Refuses to take a user's default account from them while they keep another.
absl::Status CheckDefaultsStay(const AccountTree& before, const AccountTree& after,
                               const Caller& caller, const AccountEdit& edit) {
  const auto removes = [](const EntityChange& each) { return each.kind == ChangeKind::kRemove; };
  if (std::ranges::none_of(edit.changes, removes)) return absl::OkStatus();
  for (const auto& [name, user] : after.users) {
    const std::string usual = DefaultAccount(before, name, caller);
    const auto is_usual = [&](HolderIndex index) {
      return after.associations[index].account == usual;
    };
    if (!usual.empty() && user.default_account.empty() && !user.associations.empty() &&
        std::ranges::none_of(user.associations, is_usual))
      return Refused("You can not remove the default account of a user: ", usual, " is that of ",
                     name, "; set their DefaultAccount first");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<RawUsage>> ReadRawUsages(const AccountTree& tree,
                                                    const AccountEdit& edit) {
  std::vector<RawUsage> usages;
  for (const auto& [kind, entity] : edit.changes) {
    const Attribute* usage = entity.Find(kRawUsageKey);
    if (usage == nullptr) continue;
    WEFT_ASSIGN_OR_RETURN(const int64_t seconds,
                          WithContext(kRawUsageKey, ParseInteger(usage->value, 0, INT64_MAX)));
    const HolderIndex holder = entity.kind == EntityKind::kQos ? tree.FindQos(entity.name)
                               : entity.kind == EntityKind::kAccount
                                   ? tree.FindAccount(entity.name)
                                   : tree.FindMember(entity.name, entity.account, entity.partition);
    if (holder == kNoHolder)
      return Invalid(kRawUsageKey, ": the ", entity.Label(), " has no usage of its own");
    usages.push_back({holder, entity.kind == EntityKind::kQos, static_cast<double>(seconds)});
  }
  return usages;
}

}  // namespace

absl::StatusOr<AccountChange> PlanAccountChange(const Snapshot& snapshot, const Caller& caller,
                                                const AccountEdit& typed) {
  AccountChange change{snapshot.accounts};
  const AccountTree& before = *change.before;
  WEFT_ASSIGN_OR_RETURN(const AccountEdit edit, CheckNames(typed));
  WEFT_RETURN_IF_ERROR(CheckMayEdit(before, caller, edit));
  WEFT_ASSIGN_OR_RETURN(change.stored, ApplyAccountEdit(before, *snapshot.stored_accounts, edit));
  WEFT_ASSIGN_OR_RETURN(AccountTree tree, BuildTree(snapshot.cluster().accounts, change.stored));
  tree = KeepIndexes(before, std::move(tree));
  WEFT_RETURN_IF_ERROR(CheckMayGrant(before, tree, caller, edit));
  WEFT_RETURN_IF_ERROR(CheckDefaults(tree, edit));
  if (snapshot.cluster().settings.interface().protects_what_is_in_use)
    WEFT_RETURN_IF_ERROR(CheckDefaultsStay(before, tree, caller, edit));
  WEFT_ASSIGN_OR_RETURN(change.usage, ReadRawUsages(tree, edit));
  change.tree = std::make_shared<AccountTree>(std::move(tree));
  change.only_users = std::ranges::all_of(edit.changes, [](const EntityChange& each) {
    return each.entity.kind == EntityKind::kUser && each.kind != ChangeKind::kRemove &&
           each.entity.Find(kNewNameKey) == nullptr;
  });
  return change;
}

absl::Status ApplyAccountChange(State& state, AccountChange change) {
  if (change.before != state.live().accounts)
    return absl::AbortedError("the accounts have changed since the edit was planned");
  if (!change.only_users || !change.usage.empty()) {
    WEFT_RETURN_IF_ERROR(CheckNoneInUse(state, *change.tree));
    state.CloseUsagePeriod();  // Charges the time that jobs have run so far under the old rules.
  }
  state.SetAccounts(std::move(change.stored), std::move(change.tree));
  state.SetUsage(change.usage);
  return absl::OkStatus();
}

void Enrol(State& state, const Caller& caller) {
  std::optional<Accounts> stored = WithCallerEnrolled(state.live(), caller);
  if (!stored) return;
  auto built = BuildTree(state.cluster().accounts, *stored);
  if (!built.ok()) return;  // The job is then refused for want of an account.
  state.SetAccounts(*std::move(stored), std::make_shared<AccountTree>(KeepIndexes(
                                            *state.live().accounts, *std::move(built))));
}

}  // namespace weft
