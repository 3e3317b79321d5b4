#include "cli/weft/import/accounts.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "absl/strings/match.h"
#include "base/text.h"
#include "cli/slurm/sacctmgr/dump.h"
#include "codec/controller.h"
#include "config/account_keys.h"
#include "config/build_tree.h"

namespace weft {
namespace {

using EntityChanges = std::vector<EntityChange>;
using EntityIdentity = std::tuple<EntityKind, std::string, std::string, std::string>;

// Description is last, since it may contain the separator.
constexpr Text kSlurmQosFormat =
    "format=Name,Priority,GraceTime,Preempt,PreemptExemptTime,PreemptMode,Flags,UsageThres,"
    "UsageFactor,LimitFactor,MinPrioThreshold,GrpTRES,GrpTRESMins,GrpTRESRunMins,GrpJobs,"
    "GrpJobsAccrue,GrpSubmit,GrpWall,MaxTRES,MaxTRESPerNode,MaxTRESMins,MaxWall,MaxTRESPU,"
    "MaxJobsPU,"
    "MaxJobsAccruePU,MaxSubmitPU,MaxTRESRunMinsPU,MaxTRESPA,MaxJobsPA,MaxJobsAccruePA,MaxSubmitPA,"
    "MaxTRESRunMinsPA,MinTRES,Description";

// What an entity refers to comes before it: QOS, accounts from the root down, members, users.
void SortEntities(std::vector<Entity>& entities) {
  std::ranges::stable_sort(entities, {}, [](const Entity& entity) {
    return entity.kind == EntityKind::kQos ? -1 : static_cast<int>(entity.kind);
  });
}

// Returns each entity once, with its values in their stored spelling.
absl::StatusOr<Accounts> ReadSlurmAccounts(ImportRun& run) {
  Accounts accounts;
  std::map<EntityIdentity, size_t> positions;
  for (const Words& command : {Words{"sacctmgr", "-P", "show", "qos", std::string(kSlurmQosFormat)},
                               Words{"sacctmgr", "dump", run.next.cluster, "file=/dev/stdout"}}) {
    WEFT_ASSIGN_OR_RETURN(const std::string text, run.slurm.Run(command));
    WEFT_ASSIGN_OR_RETURN(const LoadedDump loaded,
                          ReadDump("the output of sacctmgr", text, DumpFaults::kSkip));
    for (const std::string& warning : loaded.warnings) run.Omit(warning);
    for (const auto& [kind, read] : loaded.edit.changes) {
      const auto [position, is_new] =
          positions.try_emplace(read.Identity(), accounts.entities.size());
      if (is_new) accounts.entities.push_back({read.kind, read.name, read.account, read.partition});
      for (const Attribute& attribute : read.attributes)
        WEFT_RETURN_IF_ERROR(SetAttribute(accounts.entities[position->second], attribute));
    }
  }
  SortEntities(accounts.entities);
  return accounts;
}

// The values that Weft's entity is to get. `was` is the entity as last imported. It and `ours` may
// be null.
std::vector<Attribute> ChangedAttributes(ImportRun& run, const Entity& theirs, const Entity* was,
                                         const Entity* ours) {
  std::set<std::string> keys;
  for (const Attribute& attribute : theirs.attributes) keys.insert(attribute.key);
  for (const Attribute& attribute : was == nullptr ? std::vector<Attribute>() : was->attributes)
    keys.insert(attribute.key);
  std::vector<Attribute> changed;
  for (const std::string& key : keys) {
    const std::string wanted(theirs.Value(key));
    const Attribute* held = ours == nullptr ? nullptr : ours->Find(key);
    const std::string have = held == nullptr ? "" : held->value;
    if (held != nullptr && !held->origin.empty()) {
      if (have != wanted)
        run.Omit(theirs.Label(), ": ", key, "=", wanted, ", since ", held->origin, " gives it ",
                 have);
      continue;
    }
    if (ours != nullptr && was != nullptr && was->Value(key) == wanted) continue;
    // A listing also shows a default account that has only been inferred.
    if (have == wanted && key != "DefaultAccount") continue;
    // A list of TRES or of signed QOS would be merged with the one that is there.
    if (absl::StrContains(have, '=') || (key == "QOS" && !have.empty())) changed.push_back({key});
    changed.push_back({key, wanted});
  }
  return changed;
}

EntityChanges AdditionsAndUpdates(ImportRun& run, const Accounts& theirs, const EntityIndex& ours) {
  const EntityIndex last(run.last.accounts);
  EntityChanges changes;
  // A QOS may preempt one that is listed after it, so all of them are added first.
  for (const Entity& entity : theirs.entities) {
    if (entity.kind == EntityKind::kQos && ours.Find(entity) == nullptr)
      changes.push_back({ChangeKind::kAdd, {entity.kind, entity.name}});
  }
  for (const Entity& entity : theirs.entities) {
    const Entity* own = ours.Find(entity);
    Entity change{entity.kind, entity.name, entity.account, entity.partition,
                  ChangedAttributes(run, entity, last.Find(entity), own)};
    if (own == nullptr || !own->through.empty() || !change.attributes.empty())
      changes.push_back({ChangeKind::kPut, std::move(change)});
  }
  return changes;
}

EntityChanges Removals(const ImportRun& run, const Accounts& theirs, const EntityIndex& ours) {
  const EntityIndex still_there(theirs);
  EntityChanges changes;
  for (const Entity& entity : run.last.accounts.entities) {
    if (still_there.Find(entity) == nullptr && ours.Find(entity) != nullptr)
      changes.push_back(
          {ChangeKind::kRemove, {entity.kind, entity.name, entity.account, entity.partition}});
  }
  std::ranges::reverse(changes);
  // Removing a user removes their memberships too, so those go first.
  std::ranges::stable_partition(
      changes, [](const EntityChange& each) { return each.entity.kind == EntityKind::kMember; });
  return changes;
}

// Whether the controller has answered that the edit is wrong, rather than not answered at all.
bool IsRefusal(const absl::Status& status) {
  return absl::IsInvalidArgument(status) || absl::IsFailedPrecondition(status) ||
         absl::IsNotFound(status) || absl::IsUnimplemented(status);
}

// An edit is applied wholly or not at all. This finds the changes that the controller would refuse,
// so that the others can be made.
class EditPruner {
 public:
  EditPruner(ImportRun& run, EntityChanges& changes) : run_(run), changes_(changes) {}

  // Returns the entities whose changes were cut or dropped.
  absl::StatusOr<std::set<EntityIdentity>> Prune() {
    constexpr int kMostFaults = 500;
    std::set<EntityIdentity> pruned;
    for (int faults = 0;; ++faults) {
      absl::Status whole = Preview(changes_.size());
      if (whole.ok()) return pruned;
      if (!IsRefusal(whole) || faults == kMostFaults) return whole;
      const size_t index = FirstRefused();
      const absl::Status refusal = Preview(index + 1);
      if (!IsRefusal(refusal)) return whole;
      pruned.insert(changes_[index].entity.Identity());
      run_.Omit(refusal.message());
      if (!DropOneKey(index)) changes_.erase(changes_.begin() + static_cast<ptrdiff_t>(index));
    }
  }

 private:
  absl::Status Preview(size_t count) const {
    const std::span<const EntityChange> part(changes_.data(), count);
    return run_.client
        .Call(methods::kPreviewAccounts, Encode(AccountEdit{{part.begin(), part.end()}}),
              Repeat::kSafe)
        .status();
  }

  size_t FirstRefused() const {
    size_t accepted = 0;
    for (size_t refused = changes_.size(); refused - accepted > 1;) {
      const size_t middle = (accepted + refused) / 2;
      (Preview(middle).ok() ? accepted : refused) = middle;
    }
    return accepted;
  }

  // Looks for one key without which the change is accepted. No account is moved to another parent.
  bool DropOneKey(size_t index) {
    std::vector<Attribute>& attributes = changes_[index].entity.attributes;
    const std::vector<Attribute> all = attributes;
    return std::ranges::any_of(all, [&](const Attribute& suspect) {
      attributes = all;
      std::erase_if(attributes, [&](const Attribute& each) { return each.key == suspect.key; });
      return suspect.key != "Parent" && Preview(index + 1).ok();
    });
  }

  ImportRun& run_;
  EntityChanges& changes_;
};

// Returns how many are removed. Adds those that have to stay to the record, to be tried again.
absl::StatusOr<size_t> RemoveEntities(ImportRun& run, const EntityChanges& removals,
                                      Accounts& record) {
  if (run.dry_run || removals.empty() || run.client.EditAccounts({removals}).ok())
    return removals.size();
  size_t removed = 0;
  for (const EntityChange& removal : removals) {
    absl::Status status = run.client.EditAccounts({{removal}});
    if (status.ok() || absl::IsNotFound(status)) {
      ++removed;
      continue;
    }
    if (!IsRefusal(status)) return status;
    run.Omit("the deletion of ", removal.entity.Label(), ": ", status.message());
    record.entities.push_back(removal.entity);
  }
  SortEntities(record.entities);
  return removed;
}

}  // namespace

absl::Status ImportAccounts(ImportRun& run) {
  WEFT_ASSIGN_OR_RETURN(Accounts theirs, ReadSlurmAccounts(run));
  WEFT_ASSIGN_OR_RETURN(const AccountListing listing, run.client.ListAccounts());
  const EntityIndex ours(listing.accounts);
  const EntityChanges removals = Removals(run, theirs, ours);
  EntityChanges changes = AdditionsAndUpdates(run, theirs, ours);
  WEFT_ASSIGN_OR_RETURN(const std::set<EntityIdentity> pruned, EditPruner(run, changes).Prune());
  if (!run.dry_run && !changes.empty()) WEFT_RETURN_IF_ERROR(run.client.EditAccounts({changes}));

  // What was not carried over is recorded as it was before, so that the next import tries it again.
  const EntityIndex last(run.last.accounts);
  for (Entity& entity : theirs.entities) {
    const Entity* was = last.Find(entity);
    if (pruned.contains(entity.Identity()))
      entity.attributes = was == nullptr ? std::vector<Attribute>() : was->attributes;
  }
  const auto count = [&theirs](EntityKind kind) {
    return std::ranges::count(theirs.entities, kind, &Entity::kind);
  };
  const std::string totals = absl::StrCat(Plural(count(EntityKind::kAccount), "account"), ", ",
                                          Plural(count(EntityKind::kMember), "association"),
                                          " and ", count(EntityKind::kQos), " QOS");
  WEFT_ASSIGN_OR_RETURN(const size_t removed, RemoveEntities(run, removals, theirs));
  PrintImported("Accounts", totals, ": ",
                std::ranges::count(changes, ChangeKind::kPut, &EntityChange::kind),
                " added or changed, ", removed, " deleted");
  run.next.accounts = std::move(theirs);
  return absl::OkStatus();
}

}  // namespace weft
