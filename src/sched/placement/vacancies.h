// An index of what running jobs leave free, which rules out most nodes for most jobs at a glance.
#pragma once

#include <array>
#include <vector>

#include "sched/placement/layout.h"
#include "sched/placement/node_mask.h"
#include "sched/placement/shape.h"

namespace weft {

// It knows a node only by its CPUs, memory and GPUs, and errs on the side of room. So it decides
// nothing: whatever it lets through is tested against the node's timeline.
class Vacancies {
 public:
  // No job of the shape can have the node before the time.
  struct Chance {
    NodeIndex node;
    Time time;
  };

  // Every node starts unusable.
  explicit Vacancies(const Layout& layout);

  void SetUsable(NodeIndex node, bool usable);
  // For a running job: `sign` is 1 as it comes, and -1 as it goes.
  void Hold(const NodeClaim& node_claim, Time until, int sign);
  // A planned start leaves only so much free at that time. This is forgotten when any is given
  // back.
  void NoteBooking(NodeIndex node, Time time, AmountsView free);
  void ForgetBookings(NodeIndex node) { glances_[node].booked_at = kNever; }

  // For a job that would run from now until `end`, while no running job is due to end by now. Null
  // if there are too few. Valid until the next call.
  const NodeMask* FreeNow(const Shape& shape, const NodePool& pool, Time end);
  bool AnyCpuFreeNow();
  // Those before the time.
  void FindChances(const Shape& shape, const NodePool& pool, Time before,
                   std::vector<Chance>& chances);

 private:
  enum Kind : uint8_t { kCpus, kMemory, kGpus, kKinds };
  using Room = std::array<int32_t, kKinds>;
  struct Glance {
    Room now{};
    Room booked{};
    Time booked_at = kNever;
  };
  struct Holder {
    Time until;
    Room held;
  };
  struct ShownState {
    Room capacity{};
    std::vector<Holder> holders;  // By time, and one for all that end together.
    bool usable = false;
    bool stale = false;
  };
  // For each node, when it first has at least some amount of one kind.
  struct Row {
    std::vector<uint32_t> ready;
    NodeMask now;
  };

  Room RoomOf(NodeIndex node, AmountsView amounts) const;
  static Room NeedOf(const Demand& demand);
  // Null if no node is large enough.
  std::array<const Row*, kKinds> RowsFor(const Demand& demand, const Room& need) const;
  void Touch(NodeIndex node);
  void Refresh();
  void Refresh(NodeIndex node);

  const Layout* layout_;
  std::vector<ShownState> nodes_;
  std::vector<Glance> glances_;
  std::array<std::vector<Row>, kKinds> rows_;  // By level.
  Row idle_;
  std::vector<NodeIndex> stale_;
  NodeMask found_;
};

}  // namespace weft
