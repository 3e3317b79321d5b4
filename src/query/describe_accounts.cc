#include <algorithm>
#include <cmath>
#include <set>

#include "absl/strings/str_join.h"
#include "config/account_keys.h"
#include "config/build_tree.h"
#include "policy/access.h"
#include "policy/accounts.h"
#include "query/account_visibility.h"
#include "query/open_accounts.h"
#include "query/queries.h"
#include "state/usage_tracker.h"

namespace weft {
namespace {

// The association with every value that applies to it, whether inherited or its own.
Entity Describe(const AccountTree& tree, const Association& association) {
  const bool member = !association.user.empty();
  Entity entity{member ? EntityKind::kMember : EntityKind::kAccount,
                member ? association.user : association.account, member ? association.account : "",
                association.partition};
  entity.id = association.id;
  entity.Set(
      {"Fairshare", association.shares_of_parent ? "parent" : absl::StrCat(association.shares)});
  entity.Set({"Priority", association.priority > 0 ? absl::StrCat(association.priority) : ""});
  entity.Set({"QOS", absl::StrJoin(association.qos, ",")});
  entity.Set({"DefaultQOS", association.default_qos});
  if (!member && association.users_coordinate) entity.Set({"Flags", std::string(kUsersAreCoords)});
  if (association.min_planned_priority)
    entity.Set({"MinPrioThreshold", absl::StrCat(*association.min_planned_priority)});
  if (!member && association.parent != kNoHolder)
    entity.Set({"Parent", tree.associations[association.parent].account});
  for (const Limit& limit : association.limits) {
    std::string value = limit.measure == Measure::kWall
                            ? FormatClock(Duration(std::llround(limit.value)))
                            : FormatTresCount(limit.tres, limit.value);
    if (!limit.tres.empty()) value = absl::StrCat(limit.tres, "=", value);
    SetAttribute(entity, {std::string(limit.key), value}).IgnoreError();
  }
  return entity;
}

void AddRunningJobs(const QueryContext& context, std::vector<ShareView>& views) {
  const Snapshot& live = context.snapshot;
  for (const Job* job : live.StartedJobs()) {
    const Charge& charge = *live.jobs.Find(job->id.value())->charge;
    const auto scaled = [&charge](Duration span) {
      return static_cast<double>(std::max(span, Duration()).count()) *
             charge.effective->usage_factor;
    };
    for (HolderIndex index = charge.effective->association; index != kNoHolder;
         index = live.accounts->associations[index].parent) {
      AddTres(views[index].uncharged, charge.load.tres,
              scaled(Uncharged(*job, live.shares->charged_until, context.now)));
      AddTres(views[index].run_seconds, charge.load.tres,
              scaled(ExpectedEnd(*job, context.now) - context.now));
    }
  }
}

}  // namespace

AccountListing DescribeAccounts(const QueryContext& context) {
  const Snapshot& live = context.snapshot;
  std::vector<ShareView> running(live.accounts->associations.size());
  AddRunningJobs(context, running);

  absl::StatusOr<AccountTree> enrolled = absl::NotFoundError("");
  if (const auto stored = WithCallerEnrolled(live, context.caller))
    enrolled = BuildTree(live.cluster().accounts, *stored);
  const AccountTree& tree = enrolled.ok() ? *enrolled : *live.accounts;
  std::vector<ShareView> views(tree.associations.size());
  std::vector<Consumption> usage(views.size());
  for (size_t i = 0; i < running.size(); ++i) {
    const Association& each = live.accounts->associations[i];
    if (each.account.empty()) continue;  // A removed association has left this index vacant.
    const HolderIndex index = each.user.empty()
                                  ? tree.FindAccount(each.account)
                                  : tree.FindMember(each.user, each.account, each.partition);
    views.at(index) = std::move(running[i]);
    usage.at(index) = live.shares->usage[i];
  }
  const std::vector<ShareFigures> figures =
      enrolled.ok() ? FairTree(tree, usage) : live.shares->figures;

  const AccountVisibility visibility(tree, context.caller, live.cluster().settings.privacy);
  AccountListing listing{.cluster = live.cluster().settings.cluster_name};
  std::vector<uint32_t> depths(views.size());
  for (const HolderIndex index : tree.InOrder()) {
    const Association& each = tree.associations[index];
    depths[index] = index == 0 ? 0 : depths[each.parent] + 1;
    Entity entity = Describe(tree, each);
    if (!visibility.Shows(entity)) continue;
    ShareView& view =
        listing.associations.emplace_back(ShareView{.depth = depths[index],
                                                    .normal_shares = figures[index].normal_shares,
                                                    .shows_usage = visibility.ShowsUsage(entity)});
    view.entity = std::move(entity);
    if (!view.shows_usage) continue;
    view.normal_usage = usage[0].billed > 0 ? usage[index].billed / usage[0].billed : 0;
    view.effective_usage = figures[index].effective_usage;
    view.level = figures[index].level;
    view.fair_share = figures[index].fair_share;
    view.used = usage[index];
    view.uncharged = std::move(views[index].uncharged);
    view.run_seconds = std::move(views[index].run_seconds);
  }

  std::ranges::copy_if(tree.merged.entities, std::back_inserter(listing.accounts.entities),
                       [&visibility](const Entity& entity) {
                         return entity.kind != EntityKind::kUser && visibility.Shows(entity);
                       });
  const EntityIndex written(tree.merged);
  for (const auto& [name, record] : tree.users) {
    const Entity* known = written.Find({EntityKind::kUser, name});
    Entity user = known != nullptr ? *known : Entity{EntityKind::kUser, name};
    user.Set({"DefaultAccount", DefaultAccount(tree, name, context.caller)});
    if (visibility.Shows(user)) listing.accounts.entities.push_back(std::move(user));
  }
  return listing;
}

}  // namespace weft
