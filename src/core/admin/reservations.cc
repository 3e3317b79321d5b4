#include "core/admin/reservations.h"

#include <algorithm>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/text.h"
#include "config/keys/key_table.h"
#include "config/reservation_keys.h"
#include "core/attempts/orders.h"
#include "policy/access.h"
#include "query/reserved_nodes.h"

namespace weft {
namespace {

std::vector<Job> JobsRunningIn(const Snapshot& live, const std::string& name) {
  std::vector<Job> jobs;
  for (const Job* job : live.StartedJobs()) {
    if (job->request->reservation == name && job->state != JobState::kCompleting)
      jobs.push_back(*job);
  }
  return jobs;
}

std::string NewName(const Reservations& all, const Reservation& reservation) {
  const std::vector<std::string>& holders = !reservation.accounts.empty() ? reservation.accounts
                                            : !reservation.users.empty()  ? reservation.users
                                                                          : reservation.groups;
  for (size_t number = 1;; ++number) {
    const std::string name = absl::StrCat(absl::StripPrefix(holders.front(), "-"), "_", number);
    if (FindReservation(all, name) == nullptr) return name;
  }
}

absl::Status CheckNames(const Snapshot& live, const Reservation& reservation) {
  WEFT_RETURN_IF_ERROR(ParseName(reservation.name).status());
  if (const Reservation* same_id =
          FindReservationById(*live.reservations, ReservationIdOf(reservation.name));
      same_id != nullptr && same_id->name != reservation.name)
    return Refused("Duplicate reservation name: ", Quoted(reservation.name),
                   " has the same hash as ", Quoted(same_id->name), "; choose another name");
  if (!reservation.partition.empty() &&
      live.cluster().FindPartition(reservation.partition) == nullptr)
    return Invalid("Invalid partition name specified: there is no partition ",
                   Quoted(reservation.partition),
                   live.cluster().SuggestPartition(reservation.partition));
  for (const std::string& account : reservation.accounts) {
    if (live.cluster().settings.enforce.associations &&
        live.accounts->FindAccount(absl::StripPrefix(account, "-")) == kNoHolder)
      return Invalid(
          "Invalid account or account/partition combination specified: there is no account ",
          Quoted(account));
  }
  return absl::OkStatus();
}

// Checks the licences, and gives them their names as configured, since TRES= has them in lower
// case.
absl::Status SettleLicenses(const Settings& settings, std::vector<ResourceCount>& licenses) {
  std::vector<ResourceCount> settled;
  for (const ResourceCount& license : licenses) {
    auto pool = std::ranges::find(settings.licenses, license.name, &ResourceCount::name);
    if (pool == settings.licenses.end())
      pool = std::ranges::find_if(settings.licenses, [&license](const ResourceCount& each) {
        return absl::EqualsIgnoreCase(each.name, license.name);
      });
    if (pool == settings.licenses.end())
      return Invalid("Invalid license specification: the cluster has no licence ",
                     Quoted(license.name));
    if (license.count > pool->count)
      return Invalid("Invalid license specification: the reservation asks for ", license.count,
                     " of ", pool->name, ", but the cluster has only ", pool->count);
    if (license.count > 0) AddResource(settled, {pool->name, "", license.count});
  }
  licenses = std::move(settled);
  return absl::OkStatus();
}

// Refuses to take a node from under a job that may run only in the reservation.
absl::Status CheckJobsKeepNodes(const Snapshot& live, const Reservation& before,
                                const Reservation& after) {
  if (!after.ConfinesToNodes()) return absl::OkStatus();
  std::set<Text> lost;
  for (const ReservedNode& node : before.nodes) lost.insert(node.name);
  for (const ReservedNode& node : after.nodes) lost.erase(node.name);
  for (const Job& job : JobsRunningIn(live, after.name)) {
    for (const NodeAllocation& held : job.attempt->allocation->nodes) {
      if (lost.contains(held.node))
        return Refused("Requested reservation is in use: job ", job.Label(), " runs on ",
                       held.node);
    }
  }
  return absl::OkStatus();
}

void RecordMaintenance(State& state, const Reservation& reservation) {
  if (reservation.maintenance && !reservation.IsFloating() && reservation.start < state.now())
    state.batch().KeepOutage({reservation.start, std::min(reservation.end, state.now()),
                              TresOf(state.cluster(), reservation), true});
}

void MoveToNextOccurrence(const Settings& settings, Reservation& reservation) {
  const Window next = reservation.After({reservation.start, reservation.end}, settings.zone);
  reservation.start = next.start;
  reservation.end = next.end;
}

absl::Status CheckUnused(const Snapshot& live, const std::string& name) {
  const std::vector<Job> running = JobsRunningIn(live, name);
  return running.empty() ? absl::OkStatus()
                         : Refused("Requested reservation is in use: job ", running.front().Label(),
                                   " runs in it");
}

absl::StatusOr<Reservation> Skipped(State& state, Reservation reservation) {
  WEFT_RETURN_IF_ERROR(CheckUnused(state.live(), reservation.name));
  RecordMaintenance(state, reservation);
  MoveToNextOccurrence(state.cluster().settings, reservation);
  return reservation;
}

absl::StatusOr<Reservation> EditedReservation(State& state, const Reservation& before,
                                              const ReservationEdit& edit) {
  const Snapshot& live = state.live();
  WEFT_ASSIGN_OR_RETURN(ReservationDraft draft,
                        ReadReservation(before, edit.settings, state.now()));
  auto& [reservation, wanted, skips] = draft;
  if (skips) return Skipped(state, before);
  reservation.name = edit.name.empty() ? NewName(*live.reservations, reservation) : edit.name;
  WEFT_RETURN_IF_ERROR(SettleLicenses(live.cluster().settings, reservation.licenses));
  const bool needs_nodes = !reservation.any_nodes || reservation.licenses.empty();
  if (wanted == Wanted() && before.nodes.empty() && needs_nodes) {
    if (reservation.partition.empty())
      return Invalid("Nodes, NodeCnt, CoreCnt, TRES or PartitionName must be specified",
                     reservation.licenses.empty() ? "" : ", or Flags=LICENSE_ONLY");
    wanted.whole_partition = true;
  }
  const Partition* default_partition = live.cluster().DefaultPartition();
  if (wanted != Wanted() && wanted.nodes.empty() && reservation.partition.empty() &&
      default_partition != nullptr)
    reservation.partition = default_partition->name;
  if (wanted != Wanted()) reservation.named_nodes = !wanted.nodes.empty() && wanted.node_count == 0;
  WEFT_RETURN_IF_ERROR(CheckNames(live, reservation));
  const bool has_new_times = reservation.start != before.start || reservation.end > before.end ||
                             reservation.recurrence != before.recurrence;
  if (wanted != Wanted() || has_new_times) {
    WEFT_ASSIGN_OR_RETURN(reservation.nodes, PickReservedNodes(live, draft, state.now()));
  }
  const auto is_part = [](const ReservedNode& each) { return !each.socket_cpus.empty(); };
  if (reservation.replaces_busy &&
      (reservation.named_nodes || std::ranges::any_of(reservation.nodes, is_part)))
    return Invalid("REPLACE is for whole nodes that are given as NodeCnt, not by name or by cores");
  if (reservation.licenses != before.licenses || has_new_times)
    WEFT_RETURN_IF_ERROR(CheckLicensesAreFree(live, reservation, state.now()));
  WEFT_RETURN_IF_ERROR(CheckJobsKeepNodes(live, before, reservation));
  return std::move(reservation);
}

Time PurgeTime(const State& state, const Reservation& reservation) {
  if (reservation.purge_after == Duration()) return kNever;
  const Time idle_since = std::max(reservation.start, state.jobs().IdleSince(reservation.name));
  return std::min(idle_since + reservation.purge_after, kNever);
}

// Each move has the scheduler plan anew, so the start may come a twentieth nearer before it moves.
Time FloatTime(const Reservation& reservation) {
  if (!reservation.IsFloating()) return kNever;
  return reservation.start - reservation.float_lead +
         std::min<Duration>(reservation.float_lead / 20, std::chrono::minutes(1));
}

void Float(Reservation& reservation, Time now) {
  const Duration shift = now + reservation.float_lead - reservation.start;
  reservation.start += shift;
  if (reservation.end_floats) reservation.end += shift;
}

std::vector<Job> JobsWaitingFor(const Snapshot& live, const std::string& name) {
  std::vector<Job> waiting;
  live.jobs.ForEach([&](const JobEntry& entry) {
    if (entry.job.state == JobState::kPending &&
        std::ranges::count(SplitList(entry.job.request->reservation), name) > 0)
      waiting.push_back(entry.job);
  });
  return waiting;
}

absl::Status CheckNoneWaits(const Snapshot& live, const Reservation& reservation) {
  if (reservation.frees_jobs || !live.cluster().settings.interface().protects_what_is_in_use)
    return absl::OkStatus();
  const std::vector<Job> waiting = JobsWaitingFor(live, reservation.name);
  return waiting.empty() ? absl::OkStatus()
                         : Refused("Requested reservation is in use: job ", waiting.front().Label(),
                                   " waits for it");
}

// For NO_HOLD_JOBS_AFTER, as the reservation goes.
void FreeWaitingJobs(State& state, const std::string& name) {
  for (Job& job : JobsWaitingFor(state.live(), name)) {
    auto request = std::make_shared<ResourceRequest>(*job.request);
    std::vector<std::string> others = SplitList(request->reservation);
    std::erase(others, name);
    request->reservation = absl::StrJoin(others, ",");
    job.request = std::move(request);
    state.jobs().Put(std::move(job));
  }
}

absl::Status CheckFreeToLease(const State& state, const std::vector<NodeIndex>& nodes) {
  for (const Reservation& other : *state.live().reservations) {
    std::vector<NodeIndex> both;
    std::ranges::set_intersection(nodes, NodesOf(state.cluster(), other), std::back_inserter(both));
    if (!both.empty() && !other.maintenance && !other.overlaps)
      return Refused("Requested nodes are busy: ",
                     other.is_lease ? other.users.front() + " has a lease of "
                                    : "reservation " + other.name + " has ",
                     state.cluster().HostList(both));
  }
  return absl::OkStatus();
}

absl::Status RemoveFromLeases(const Caller& caller, const Cluster& cluster,
                              const std::vector<NodeIndex>& nodes, Reservations& all) {
  std::set<Text> left;
  for (const NodeIndex index : nodes) left.insert(cluster.nodes[index].name);
  for (Reservation& lease : all) {
    const auto is_named = [&left](const ReservedNode& each) { return left.erase(each.name) > 0; };
    if (lease.is_lease && std::erase_if(lease.nodes, is_named) > 0 &&
        lease.users.front() != caller.owner.user)
      WEFT_RETURN_IF_ERROR(RequireOperator(caller, "end the lease of " + lease.users.front()));
  }
  return left.empty() ? absl::OkStatus() : Invalid(*left.begin(), " is not leased");
}

}  // namespace

absl::StatusOr<std::string> EditReservation(State& state, const Caller& caller,
                                            const ReservationEdit& edit) {
  const Reservation* named = FindReservation(*state.live().reservations, edit.name);
  const bool is_users_own = edit.kind == EditKind::kDelete && named != nullptr &&
                            named->users_may_delete &&
                            MaySee(*state.live().accounts, caller, *named);
  if (!is_users_own) WEFT_RETURN_IF_ERROR(RequireOperator(caller, "change a reservation"));
  if (edit.kind > EditKind::kDelete) return Invalid("Invalid request: unknown kind of edit");
  Reservations all = *state.live().reservations;
  const auto existing = std::ranges::find_if(
      all, [&edit](const Reservation& each) { return !each.is_lease && each.name == edit.name; });
  if (edit.kind == EditKind::kCreate && existing != all.end())
    return Refused("Duplicate reservation name: ", Quoted(edit.name), " exists already");
  if (edit.kind != EditKind::kCreate && existing == all.end())
    return Invalid("Requested reservation is invalid: there is no reservation ", Quoted(edit.name));
  if (edit.kind == EditKind::kDelete) {
    WEFT_RETURN_IF_ERROR(CheckUnused(state.live(), edit.name));
    WEFT_RETURN_IF_ERROR(CheckNoneWaits(state.live(), *existing));
    RecordMaintenance(state, *existing);
    if (existing->frees_jobs) FreeWaitingJobs(state, edit.name);
    all.erase(existing);
    state.SetReservations(std::move(all));
    return edit.name;
  }
  std::vector<Job> running =
      edit.kind == EditKind::kCreate ? std::vector<Job>() : JobsRunningIn(state.live(), edit.name);
  Reservation& reservation = existing == all.end() ? all.emplace_back() : *existing;
  WEFT_ASSIGN_OR_RETURN(reservation, EditedReservation(state, reservation, edit));
  std::string name = reservation.name;
  const bool active = reservation.IsActive(state.now());
  state.SetReservations(std::move(all));
  for (Job& job : running) {
    if (!active || job.attempt->preempt_time != kNoTime) continue;
    EditAttempt(job, [&](Attempt& attempt) { attempt.cutoff = CutoffOf(state.live(), job); });
    state.jobs().Put(std::move(job));
  }
  return name;
}

absl::Status EditLease(State& state, const Caller& caller, const LeaseEdit& edit) {
  WEFT_ASSIGN_OR_RETURN(
      const std::vector<NodeIndex> nodes,
      WithContext("Invalid node name specified", state.cluster().ResolveNodes(edit.nodes)));
  if (nodes.empty()) return Invalid("Invalid node name specified: none was given");
  if (edit.user.size() + edit.comment.size() > kMaxTextBytes)
    return Invalid("The user and the comment may have ", kMaxTextBytes, " bytes");
  Reservations all = *state.live().reservations;
  if (edit.user.empty()) {
    WEFT_RETURN_IF_ERROR(RemoveFromLeases(caller, state.cluster(), nodes, all));
    std::erase_if(all, [](const Reservation& each) { return each.is_lease && each.nodes.empty(); });
  } else {
    WEFT_RETURN_IF_ERROR(RequireOperator(caller, "lease nodes"));
    WEFT_RETURN_IF_ERROR(CheckFreeToLease(state, nodes));
    all.push_back({.start = state.now(),
                   .end = kNever,
                   .users = {edit.user},
                   .is_lease = true,
                   .comment = edit.comment});
    for (const NodeIndex index : nodes)
      all.back().nodes.push_back({state.cluster().nodes[index].name});
  }
  state.SetReservations(std::move(all));
  return absl::OkStatus();
}

void NoteGroupsOfSubmitter(State& state, const Caller& caller) {
  const std::string& user = caller.owner.user;
  const auto is_outdated = [&](const Reservation& each) {
    return each.magnetic && each.Attracts(user) != GroupsAdmit(each, caller);
  };
  if (std::ranges::none_of(*state.live().reservations, is_outdated)) return;
  Reservations all = *state.live().reservations;
  for (Reservation& each : all) {
    std::vector<std::string>& members = each.group_members;
    if (is_outdated(each) && std::erase(members, user) == 0)
      members.insert(std::ranges::upper_bound(members, user), user);
  }
  state.SetReservations(std::move(all));
}

Time NextReservationChange(const Reservations& reservations, Time time) {
  Time next = kNever;
  for (const Reservation& each : reservations)
    next = std::min(next, each.start > time ? each.start : each.end);
  return next;
}

Time NextReservationUpkeep(const State& state) {
  Time next = kNever;
  for (const Reservation& each : *state.live().reservations)
    next = std::min({next, PurgeTime(state, each), FloatTime(each)});
  return next;
}

void AdvanceReservations(State& state) {
  Reservations all;
  for (Reservation each : *state.live().reservations) {
    if (FloatTime(each) <= state.now()) Float(each, state.now());
    bool is_over =
        std::min(each.end, PurgeTime(state, each)) <= state.now() || each.end <= each.start;
    if (is_over) RecordMaintenance(state, each);
    while (is_over && each.recurrence != Recurrence::kOnce) {
      MoveToNextOccurrence(state.cluster().settings, each);
      is_over = std::min(each.end, PurgeTime(state, each)) <= state.now();
    }
    if (is_over && each.frees_jobs) FreeWaitingJobs(state, each.name);
    if (!is_over) all.push_back(std::move(each));
  }
  if (all != *state.live().reservations) state.SetReservations(std::move(all));
  state.RequestPass();
}

Time CutoffOf(const Snapshot& live, const Job& job) {
  const Reservation* reservation = FindReservation(*live.reservations, job.request->reservation);
  const Duration overrun = live.cluster().settings.reservation_overrun;
  return reservation == nullptr || reservation->flex || job.request->reservation_is_magnetic ||
                 overrun >= kUnlimited
             ? kNoTime
             : reservation->end + overrun;
}

}  // namespace weft
