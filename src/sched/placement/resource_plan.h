// One timeline for each node, shared by every partition that holds it, and one for licences.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "sched/placement/layout.h"
#include "sched/placement/reservation_windows.h"
#include "sched/placement/shape.h"
#include "sched/placement/timeline.h"
#include "sched/placement/vacancies.h"

namespace weft {

// A job's place in the plan.
struct Booking {
  const Shape* shape = nullptr;
  Time start;
  Time end;
  Claim claim;
};

// Kinds of generic resource that a job is not to be given this time.
using ExcludedGres = std::vector<GresKind>;

// A node with reservations has further timelines, its views: one for the jobs of each reservation,
// and one for all other jobs. A job takes from the node's own timeline and from its view, and needs
// room in both.
class ResourcePlan {
 public:
  // Every node starts empty and unusable.
  explicit ResourcePlan(std::shared_ptr<const Layout> layout,
                        std::vector<ReservationWindows> windows = {});

  void SetUsable(NodeIndex node, bool usable) {
    usable_[node] = usable;
    vacancies_.SetUsable(node, usable);
  }
  bool IsUsable(NodeIndex node) const { return usable_[node]; }
  // The claim of a running job is from kNoTime, and is given back with the same two times.
  void Take(const Claim& claim, Time from, Time to);
  void Give(const Claim& claim, Time from, Time to);

  // What is free throughout for a job of this reservation, or of none.
  Amounts Least(NodeIndex node, ReservationId reservation_id, Time from, Time to) const;
  // A job ends with its reservation.
  Time EndOf(const Shape& shape, Time start) const;

  std::optional<Booking> PlaceAt(const Shape& shape, Time start, const ExcludedGres& excluded = {});
  // The same, and far quicker. No running job's claim may end by `now`.
  std::optional<Booking> PlaceNow(const Shape& shape, Time now, const ExcludedGres& excluded);
  bool AnyCpuFreeNow() { return vacancies_.AnyCpuFreeNow(); }
  // When a job of the shape may start.
  Window Opening(const Shape& shape) const;
  // The earliest start in any of the shapes.
  // Nothing if the usable nodes could not hold the job even when empty. A search that passes
  // `work_limit` goes on in ever longer strides, and may then find a later time than the earliest.
  std::optional<Booking> Earliest(const std::vector<const Shape*>& shapes, Time from,
                                  int64_t work_limit, const ExcludedGres& excluded = {});

  // Tests of one job against one step of one node, so far. Budgets count these, never time.
  int64_t work() const { return work_; }
  const Layout& layout() const { return *layout_; }
  const Timeline& timeline(NodeIndex node) const { return nodes_[node]; }

 private:
  std::optional<Booking> EarliestIn(const Shape& shape, const NodePool& pool, Time from,
                                    int64_t work_limit, const ExcludedGres& excluded);
  // With chances_, which has all that come before `until`. Moves `time` on as far as it has looked.
  std::optional<Booking> Sweep(const Shape& shape, const NodePool& pool, Time& time, Time until,
                               int64_t work_limit, const ExcludedGres& excluded);
  bool MayStart(const Shape& shape, Time start) const;
  std::optional<Booking> PlaceAt(const Shape& shape, const NodePool& pool, const NodeMask& only,
                                 Time start, const ExcludedGres& excluded);
  void AddViews(ReservationId reservation_id);
  // The position among the node's views, if it has any.
  std::optional<size_t> ViewOf(NodeIndex node, ReservationId reservation_id) const;
  Time NextStep(NodeIndex node, ReservationId reservation_id, Time time) const;
  Time NextChance(const Shape& shape, NodeIndex node, Time from);
  Time NextLicenses(const Shape& shape, Time from) const;

  std::shared_ptr<const Layout> layout_;
  std::vector<ReservationWindows> windows_;
  std::vector<Timeline> nodes_;
  std::vector<std::vector<std::pair<ReservationId, Timeline>>>
      views_;  // That of all others is first.
  Timeline licenses_;
  std::vector<bool> usable_;
  Vacancies vacancies_;
  std::vector<Vacancies::Chance> chances_;  // Of the current search.
  int64_t work_ = 0;
};

}  // namespace weft
