// What is free over time: one timeline for each node, shared by every partition that holds the
// node, and one for licences.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "sched/placement/gpu_packer.h"
#include "sched/placement/layout.h"
#include "sched/placement/node_fit.h"
#include "sched/placement/node_users.h"
#include "sched/placement/reservation_windows.h"
#include "sched/placement/reserved_parts.h"
#include "sched/placement/shape.h"
#include "sched/placement/timeline.h"
#include "sched/placement/vacancies.h"

namespace weft {

// When and where a job is planned to run.
struct Booking {
  const Shape* shape = nullptr;
  Time start;
  Time end;
  Claim claim;
  Duration shortened_limit{};  // Zero unless the job starts with less than its time limit.
  bool is_backfill =
      false;  // Set as the job starts, if one before it in its partition has to wait.
};

// Kinds of generic resource that the job must not get in this placement.
using ExcludedGres = std::vector<GresKind>;

// Reservations hold parts of these timelines, so what is free for a job depends on its reservation.
class ResourcePlan {
 public:
  // Every node starts empty and unusable.
  explicit ResourcePlan(std::shared_ptr<const Layout> layout,
                        std::vector<ReservationWindows> reservations = {});

  void SetUsable(NodeIndex node, bool usable) {
    usable_[node] = usable;
    vacancies_.SetUsable(node, usable);
  }
  bool IsUsable(NodeIndex node) const { return usable_[node]; }
  // A job gets a node that needs a boot only if the others do not suffice.
  void SetNeedsBoot(NodeIndex node, bool needs_boot) { needs_boot_.Set(node, needs_boot); }
  bool NeedsBoot(NodeIndex node) const { return needs_boot_.Has(node); }
  // For Demand::repair_order. kNoTime: the node has never had a fault.
  void SetRepairTime(NodeIndex node, Time time) {
    repaired_at_[node] = time;
    any_repaired_ |= time != kNoTime;
  }
  Time RepairTime(NodeIndex node) const { return repaired_at_[node]; }
  // Take marks a claim as used over an interval, and Give undoes a Take with the same times. The
  // claim of a running job is taken from kNoTime.
  void Take(const Claim& claim, Time from, Time to);
  void Give(const Claim& claim, Time from, Time to);

  // What is free for the job during the whole interval.
  Amounts Least(NodeIndex node, const Entitlement& job, Time from, Time to) const;
  Amounts LeastLicenses(ReservationId reservation_id, Time from, Time to) const {
    return reserved_licenses_.Least(licenses_, {reservation_id}, from, to, 0);
  }
  // Whether ExclusiveUser keeps the job off the node at some time in the interval.
  bool HasOtherUsers(const Shape& shape, NodeIndex node, Time from, Time to) const {
    return NextOpeningForUser(shape, node, from, to - from) != from;
  }

  bool TakesGuests() const { return takes_guests_; }
  // Whether a running job with this claim is a guest of the reservation that `shape` names, and so
  // must make way for it now.
  bool MustMakeWay(const Claim& claim, std::optional<Duration> vacate_time, const Shape& shape,
                   Time now) const;
  // When a job that starts at `start` is planned to end: at its time limit, or when its reservation
  // and the allowed overrun end.
  Time EndOf(const Shape& shape, Time start) const;

  // Whether the job's reservation and licences allow it to start then.
  bool MayStart(const Shape& shape, Time start) const;
  std::optional<Booking> PlaceAt(const Shape& shape, Time start, const ExcludedGres& excluded = {});
  // Like PlaceAt for the present time, but far quicker. Every running job's claim must end after
  // `now`.
  std::optional<Booking> PlaceNow(const Shape& shape, Time now, const ExcludedGres& excluded);
  bool AnyCpuFreeNow() { return vacancies_.AnyCpuFreeNow(); }
  // The interval in which a job of this shape may start: its reservation's window, or all time.
  Window Opening(const Shape& shape) const;
  // The earliest start in any of the shapes, or nothing if the usable nodes could not hold the job
  // even when empty. Once work() passes `work_limit`, the search skips ahead in ever longer
  // strides, and so may return a start later than the earliest.
  std::optional<Booking> Earliest(const std::vector<const Shape*>& shapes, Time from,
                                  int64_t work_limit, const ExcludedGres& excluded = {});
  // The same for one shape, and only for a start within `window`.
  std::optional<Booking> EarliestWithin(const Shape& shape, Window window, int64_t work_limit,
                                        const ExcludedGres& excluded = {});

  // The first time after `time` at which what is free on any node changes, or kNever.
  Time NextChange(Time time);
  // The node cannot hold `least` of the job from `from` until the time returned. The search gives
  // up at `until`.
  Time NextChance(const Shape& shape, Portion least, NodeIndex node, Time from, Time until);

  // The work done so far. One unit is a test of one job against one segment of one node's timeline.
  // Budgets count work and not time, so that scheduling is deterministic.
  int64_t work() const { return work_; }
  const Layout& layout() const { return *layout_; }
  const Timeline& timeline(NodeIndex node) const { return nodes_[node]; }

 private:
  // What a search has learned about one node.
  struct NodeOutlook {
    Time checked_chance = kNever;  // The last result of NextChance, if it has been asked.
    // If the job starts before `valid_until`, the node holds at most so many of its task groups.
    Time valid_until;
    uint32_t task_groups = 0;
  };

  NodeOutlook OutlookOf(const Shape& shape, NodeIndex node, Time time);
  std::optional<Booking> EarliestIn(const Shape& shape, const NodePool& pool, Window window,
                                    int64_t work_limit, const ExcludedGres& excluded);
  // Searches for a start from `time` to `until`, among the nodes in chances_, which must hold every
  // chance before `until`. Advances `time` as far as it has searched.
  std::optional<Booking> Sweep(const Shape& shape, const NodePool& pool, Time& time, Time until,
                               int64_t work_limit, const ExcludedGres& excluded);

  std::optional<Booking> PlaceAt(const Shape& shape, const NodePool& by_name, const NodeMask& only,
                                 Time start, const ExcludedGres& excluded);
  // For LLN: the nodes of `only`, and within each tier those with the most idle CPUs at `time`
  // first.
  NodePool LeastLoadedFirst(const NodePool& pool, const NodeMask& only, Time time);
  // Sorts each tier by Demand::repair_order.
  NodePool InRepairOrder(NodePool pool, RepairOrder order, Time time);
  // Takes the nodes strictly in the pool's order.
  std::optional<Booking> PlaceInOrder(const Shape& shape, const NodePool& pool,
                                      const NodeMask& only, Time start,
                                      const ExcludedGres& excluded);
  void AddParts(const ReservationWindows& reservation);
  const ReservationWindows& ReservationOf(ReservationId id) const {
    return (*reservations_)[positions_.at(id)];
  }
  // Whether the job is stopped when its reservation ends.
  bool EndsWithReservation(const Shape& shape) const;
  // For how long after its start a job surely needs its resources, whenever it starts.
  Duration ShortestLength(const Shape& shape) const;
  Time NextChange(NodeIndex node, Time time) const;

  // The nodes that must be idle for the job to have this one. Empty without --exclusive=topo.
  std::span<const NodeIndex> LeafOf(const Shape& shape, NodeIndex node) const;
  bool AreIdle(std::span<const NodeIndex> nodes, const Shape& shape, Time start);
  Time NextLicenses(const Shape& shape, Time from) const;
  Time NextOpeningForUser(const Shape& shape, NodeIndex node, Time from, Duration length) const;

  std::shared_ptr<const Layout> layout_;
  std::shared_ptr<const std::vector<ReservationWindows>>
      reservations_;                                      // The parts point to these.
  absl::flat_hash_map<ReservationId, size_t> positions_;  // In reservations_.
  std::vector<Timeline> nodes_;
  std::vector<ReservedParts> reserved_;  // By node.
  Timeline licenses_;
  ReservedParts reserved_licenses_;
  absl::flat_hash_map<NodeIndex, NodeUsers> users_;  // Only for the nodes that track users.
  std::vector<bool> usable_;
  NodeMask needs_boot_{usable_.size()};
  std::vector<Time> repaired_at_ = std::vector<Time>(usable_.size());
  bool any_repaired_ = false;
  bool takes_guests_ = false;        // Some reservation has a MaxStartDelay.
  std::optional<GpuPacker> packer_;  // Only with pack_gpus.
  Vacancies vacancies_;
  std::vector<Vacancies::Chance> chances_;  // Scratch space for the current search.
  int64_t work_ = 0;
};

}  // namespace weft
