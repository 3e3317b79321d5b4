// The part of `weft why` that says what a queued job lacks, and which jobs hold it.
#include <map>

#include "base/text.h"
#include "policy/access.h"
#include "query/explain.h"
#include "query/inquiry.h"
#include "sched/placement/node_fit.h"
#include "sched/placement/reservation_windows.h"

namespace weft {
namespace {

using absl::StrCat;

constexpr size_t kMostNamed = 3;

// A started job that holds some of what the waiting job lacks.
struct Holding {
  const Job* job;
  double amount;
  std::string predicate;  // As in "holds 4 CPUs".
};

// Names the jobs that hold the most. Among equals, the one that ends first comes first.
void SayHolders(Inquiry& inquiry, std::vector<Holding> holdings) {
  std::erase_if(holdings, [](const Holding& each) { return each.amount <= 0; });
  std::ranges::stable_sort(holdings, {}, [&inquiry](const Holding& each) {
    return std::pair(-each.amount, each.job->DueTime(inquiry.now()));
  });
  for (size_t i = 0; i < std::min(holdings.size(), kMostNamed); ++i)
    inquiry.SayHolder(*holdings[i].job, holdings[i].predicate);
  if (holdings.size() > kMostNamed)
    inquiry.Say("holder", "and ", Plural(std::ssize(holdings) - int64_t{kMostNamed}, "more job"));
}

std::vector<Holding> HoldersOfLimit(const Inquiry& inquiry, const Breach& breach) {
  const Limit& limit = breach.limit->limit;
  std::vector<Holding> holdings;
  for (const Job* job : inquiry.live().StartedJobs()) {
    const Charge& charge = *inquiry.live().jobs.Find(job->id.value())->charge;
    if (std::ranges::count(charge.effective->counters, breach.limit->counter) == 0) continue;
    const double amount = limit.tres.empty() ? 1 : ValueOf(charge.load.tres, limit.tres);
    holdings.push_back({job, amount,
                        limit.tres.empty() ? "counts against that limit"
                                           : "holds " + DescribeTres(limit.tres, amount)});
  }
  return holdings;
}

void ExplainLimit(Inquiry& inquiry, const Breach& breach) {
  inquiry.Say("why", breach.Cause(inquiry.caller().owner.user));
  SayHolders(inquiry, HoldersOfLimit(inquiry, breach));
}

void ExplainOutage(Inquiry& inquiry, const JobClass& job_class) {
  const Shape& shape = *job_class.OpenShapes().front();
  const auto usable = [&inquiry](NodeIndex node) { return inquiry.live().node(node).Usable(); };
  std::map<std::string, std::vector<NodeIndex>> by_cause;
  for (const NodeIndex node :
       std::ranges::all_of(shape.required, usable) ? shape.partition->nodes : shape.required) {
    if (usable(node) || std::ranges::none_of(shape.eligible->pools, [node](const NodePool& pool) {
          return std::ranges::count(pool.nodes, node) > 0;
        }))
      continue;
    const NodeStatus status = StatusOf(inquiry.live().node(node).record);
    std::string cause = status.state == NodeState::kInService ? "not responding"
                        : status.state == NodeState::kDown    ? "down"
                                                              : "drained";
    if (!status.reason.empty() && !inquiry.privacy().nodes)
      absl::StrAppend(&cause, " (", status.reason, ")");
    by_cause[cause].push_back(node);
  }
  inquiry.Say("why", "it needs ", Plural(shape.demand.min_nodes, "node"),
              ", but too few suitable nodes are in service");
  for (size_t named = 0; const auto& [cause, nodes] : by_cause) {
    if (++named <= kMostNamed) inquiry.Say("holder", inquiry.Name(nodes), ": ", cause);
  }
}

// Names the other reservations that hold some of the licence while the job would run.
void SayLicenseReservations(Inquiry& inquiry, const JobClass& job_class,
                            const std::string& license) {
  const Snapshot& live = inquiry.live();
  for (size_t named = 0; const Reservation& each : *live.reservations) {
    const auto held = std::ranges::find(each.licenses, license, &ResourceCount::name);
    if (held == each.licenses.end() ||
        std::ranges::count(SplitList(job_class.request->reservation), each.name) > 0 ||
        each.start >= inquiry.now() + job_class.Best().shape->PlannedLength() ||
        ++named > kMostNamed)
      continue;
    const bool seen =
        !inquiry.privacy().reservations || MaySee(*live.accounts, inquiry.caller(), each);
    const bool is_active = each.IsActive(inquiry.now());
    inquiry.SayWhen("holder", is_active ? each.end : each.start,
                    seen ? "reservation " + each.name : "a reservation", " holds ",
                    Plural(held->count, "licence"), is_active ? " until" : " from");
  }
}

void ExplainLicenses(Inquiry& inquiry, const JobClass& job_class, const Amounts& free_licenses) {
  for (size_t i = 0; i < free_licenses.size(); ++i) {
    const ResourceCount& pool = inquiry.live().cluster().settings.licenses[i];
    const int64_t wanted = job_class.Best().shape->licenses[i];
    const int64_t free = free_licenses[i];
    if (wanted <= free) continue;
    inquiry.Say("why", "it needs ", Plural(wanted, pool.name + " licence"), ", but only ", free,
                " of ", pool.count, free == 1 ? " is free" : " are free");
    SayLicenseReservations(inquiry, job_class, pool.name);
    std::vector<Holding> holdings;
    for (const Job* job : inquiry.live().StartedJobs()) {
      for (const ResourceCount& held : job->attempt->allocation->licenses) {
        if (held.name == pool.name)
          holdings.push_back(
              {job, static_cast<double>(held.count), "holds " + Plural(held.count, "licence")});
      }
    }
    return SayHolders(inquiry, std::move(holdings));
  }
}

void ExplainReservations(Inquiry& inquiry, const JobClass& job_class) {
  const Snapshot& live = inquiry.live();
  const Shape& shape = *job_class.OpenShapes().front();
  if (shape.reservation_id != 0) {
    const Reservation& own = *FindReservationById(*live.reservations, shape.reservation_id);
    if (own.start > inquiry.now() && !own.flex)
      return inquiry.SayWhen("why", own.start, "its reservation, ", own.name, ", begins");
    return inquiry.Say("why", "other reservations overlap its reservation, ", own.name,
                       ", and leave too little room for it");
  }
  inquiry.Say("why", "with its time limit of ", FormatCompact(shape.demand.time_limit),
              ", it would run into a reservation of the nodes that it needs");
  size_t named = 0;
  for (const Reservation& each : *live.reservations) {
    const std::vector<NodeIndex> nodes = NodesOf(live.cluster(), each);
    if (each.is_lease || IsWithinStartDelay(shape.vacate_time, each.max_start_delay) ||
        each.start >= inquiry.now() + shape.PlannedLength() ||
        std::ranges::none_of(nodes,
                             [&shape](NodeIndex node) {
                               return std::ranges::binary_search(shape.partition->nodes, node);
                             }) ||
        ++named > kMostNamed)
      continue;
    const bool seen =
        !inquiry.privacy().reservations || MaySee(*live.accounts, inquiry.caller(), each);
    const std::string text =
        StrCat(seen ? StrCat(each.maintenance ? "maintenance " : "reservation ", each.name)
                    : "a reservation",
               " holds ", seen ? inquiry.Name(nodes) : "some of them");
    if (each.start > inquiry.now()) inquiry.SayWhen("holder", each.start, text, " from");
    inquiry.SayWhen("holder", each.end, each.start > inquiry.now() ? "and" : text, " until");
  }
}

// For a job that would fit now, as `booking`: names the job ahead of it that it must not delay.
void ExplainPrecedence(Inquiry& inquiry, const Job& job, const Booking& booking) {
  const Snapshot& live = inquiry.live();
  const auto is_wanted = [&booking](const NodeClaim& node_claim) {
    return std::ranges::count(booking.claim.nodes, node_claim.node, &NodeClaim::node) > 0;
  };
  const Job* first = nullptr;
  const PlannedStart* soonest = nullptr;
  for (const auto& [id, planned] : live.plan->starts) {
    if (id == job.id || live.FindJob(id) == nullptr ||
        (soonest != nullptr && soonest->start <= planned.start))
      continue;
    if (live.cluster().settings.backfill &&
        (planned.start >= booking.end ||
         (std::ranges::none_of(planned.claim.nodes, is_wanted) && booking.claim.licenses.empty())))
      continue;
    first = live.FindJob(id);
    soonest = &planned;
  }
  if (soonest == nullptr)
    return inquiry.Say("why", "there is room for it, but the scheduler has not considered it yet");
  inquiry.Say("why", "there is room for it now, but ",
              live.cluster().settings.backfill
                  ? StrCat("with its time limit of ", FormatCompact(job.time_limit),
                           " it would delay a job ahead of it, which starts in ",
                           FormatCompact(std::max(soonest->start - inquiry.now(), Duration())))
                  : "backfill is off, so jobs start strictly in queue order");
  inquiry.SayWhen("holder", soonest->start, inquiry.Name(*first), " is planned to start on ",
                  inquiry.Name(soonest->Nodes()), " at");
}

// The name of the generic resource of which the node has too little.
std::string GresNameOf(const Snapshot& live, const Shape& shape, const Shortfall& shortfall,
                       NodeIndex node) {
  if (shortfall.gres >= shape.gres.size()) return std::string(kGpu);
  const GresNeed& need = shape.gres[shortfall.gres];
  if (need.of_shards) return std::string(kShard);
  for (const GresLot& lot : live.layout->node(node).gres) {
    if (lot.kind.name == need.kind.name) return live.cluster().nodes[node].gres[lot.position].name;
  }
  return std::string(kGpu);
}

// The type that the job asks for, if the shortfall is of GPUs of one type.
std::string GpuTypeOf(const Snapshot& live, const Shape& shape, const Shortfall& shortfall,
                      NodeIndex node) {
  if (shortfall.what != Shortfall::Of::kGres) return "";
  const GresKind wanted =
      shortfall.gres < shape.gres.size() ? shape.gres[shortfall.gres].kind : shape.gpu;
  for (const GresLot& lot : live.layout->node(node).gres) {
    if (wanted.type != GresKind::kAnyType && wanted.Accepts(lot.kind))
      return live.cluster().nodes[node].gres[lot.position].type;
  }
  return "";
}

// The words that say which part of a node was counted, if not all of it was.
Text ScopeOf(Shortfall::Of what) {
  switch (what) {
    case Shortfall::Of::kSocketCpus:
      return " on the sockets that it may use";
    case Shortfall::Of::kPartitionCpus:
      return " within the partition's MaxCPUsPerNode";
    case Shortfall::Of::kPartitionSocketCpus:
      return " within the partition's MaxCPUsPerSocket";
    case Shortfall::Of::kGpuSocketCpus:
      return " on the sockets of its GPUs";
    case Shortfall::Of::kSocketTasks:  // It rules out even an idle node, so no job waits for it.
    case Shortfall::Of::kCpus:
    case Shortfall::Of::kGres:
    case Shortfall::Of::kMemory:
      break;
  }
  return "";
}

void ExplainShortfall(Inquiry& inquiry, const Shape& shape, NodeIndex node,
                      const Shortfall& shortfall, Text preamble) {
  using enum Shortfall::Of;
  const Snapshot& live = inquiry.live();
  const std::string gres = shortfall.what == kGres ? GresNameOf(live, shape, shortfall, node) : "";
  const std::string type = gres == kGpu ? GpuTypeOf(live, shape, shortfall, node) : "";
  const auto amount = [&](int64_t count) {
    if (!type.empty()) return Plural(count, type + " GPU");
    if (shortfall.what == kMemory) return DescribeSize(Mib(count));
    if (gres.empty() || gres == kGpu) return Plural(count, gres.empty() ? "CPU" : "GPU");
    return StrCat(FormatAmount(count), " of ", gres);
  };
  inquiry.Say("why", preamble, "it needs ", amount(shortfall.needed),
              shortfall.what == kMemory ? " of memory" : "", " on a node, but ",
              inquiry.privacy().nodes ? "the best candidate" : inquiry.Name({node}), " has ",
              amount(std::max<int64_t>(shortfall.free, 0)), " free", ScopeOf(shortfall.what));
  std::vector<Holding> holdings;
  for (const NodeJob& running : live.node(node).jobs) {
    const Job& other = *live.FindJob(running.job);
    const NodeAllocation& held = other.attempt->allocation->nodes[running.slot];
    int64_t count = shortfall.what == kMemory ? held.memory.value()
                    : gres.empty()            ? held.cpus.size()
                                              : 0;
    for (const GresAllocation& each : held.gres)
      count += each.name == gres && (type.empty() || each.type == type) ? each.count : 0;
    const bool by_default =
        shortfall.what == kMemory && other.request->memory.basis == MemoryBasis::kUnset;
    holdings.push_back({&other, static_cast<double>(count),
                        StrCat("holds ", amount(count), by_default ? " (the default)" : "")});
  }
  SayHolders(inquiry, std::move(holdings));
}

// Whether the job would fit now if ExclusiveUser did not keep it off some nodes. Says so if it
// would.
bool ExplainOtherUsers(Inquiry& inquiry, ResourcePlan& resources, const Shape& shape) {
  if (!shape.user) return false;
  Shape any_user = shape;
  any_user.user.reset();
  const std::optional<Booking> booking = resources.PlaceAt(any_user, inquiry.now());
  if (!booking) return false;
  std::vector<NodeIndex> closed;
  std::map<JobId, double> nodes_by_job;
  for (const NodeClaim& node_claim : booking->claim.nodes) {
    if (!resources.HasOtherUsers(shape, node_claim.node, booking->start, booking->end)) continue;
    closed.push_back(node_claim.node);
    for (const NodeJob& running : inquiry.live().node(node_claim.node).jobs) {
      if (inquiry.live().FindJob(running.job)->spec->owner.uid != shape.user)
        ++nodes_by_job[running.job];
    }
  }
  inquiry.Say("why", "there is room for it on ", inquiry.Name(closed),
              ", but another user has jobs there, and only one user may at a time (ExclusiveUser)");
  std::vector<Holding> holdings;
  holdings.reserve(nodes_by_job.size());
  for (const auto& [id, nodes] : nodes_by_job)
    holdings.push_back({inquiry.live().FindJob(id), nodes, "runs there"});
  SayHolders(inquiry, std::move(holdings));
  return true;
}

// Whether the job would fit now if no job had --exclusive=topo. Says so if it would.
bool ExplainExclusiveLeaves(Inquiry& inquiry, ResourcePlan resources, Shape shape) {
  const bool is_own_wish = std::exchange(shape.demand.exclusive_leaves, false);
  std::vector<std::pair<const Job*, Claim>> others;
  for (const Job* job : inquiry.live().StartedJobs()) {
    const Claim& claim = others.emplace_back(job, ClaimOf(inquiry.live(), *job)).second;
    resources.Give({.leaf_nodes = claim.leaf_nodes}, kNoTime, ExpectedEnd(*job, inquiry.now()));
  }
  const std::optional<Booking> booking = resources.PlaceAt(shape, inquiry.now());
  if (!booking) return false;
  const std::vector<NodeIndex> near =
      inquiry.live().layout->LeafNodesOf(*shape.partition, booking->claim.nodes);
  std::vector<Holding> holdings;
  for (const auto& [job, claim] : others) {
    const auto count = std::ranges::count_if(claim.nodes, [&near](const NodeClaim& each) {
      return std::ranges::binary_search(near, each.node);
    });
    if (is_own_wish || !claim.leaf_nodes.empty())
      holdings.push_back({job, static_cast<double>(count), "runs on the same switch or block"});
  }
  inquiry.Say("why", "there is room for it, but ",
              is_own_wish ? "it needs its switches or blocks to itself"
                          : "another job has those switches or blocks to itself",
              " (--exclusive=topo or ExclusiveTopo)");
  SayHolders(inquiry, std::move(holdings));
  return true;
}

// For a job that does not fit now: reports the node that comes closest, or the total that is free.
void ExplainShortage(Inquiry& inquiry, const ResourcePlan& resources, const Shape& shape) {
  const Snapshot& live = inquiry.live();
  const Demand& demand = shape.demand;
  const auto rank = [](const Shortfall& each) { return std::tie(each.what, each.gres, each.free); };
  std::optional<std::pair<NodeIndex, Shortfall>> nearest;
  std::vector<std::pair<int64_t, int64_t>> room;  // The task groups and GPUs that fit on each node.
  std::map<JobId, int64_t> cpus_by_job;
  for (const NodeIndex node : shape.partition->nodes) {
    const NodeLayout& layout = live.layout->node(node);
    const bool required = std::ranges::binary_search(shape.required, node);
    if (!resources.IsUsable(node) || Fit(shape, layout, layout.capacity, SmallestPortion(demand)) ||
        (!required && (shape.required.size() >= demand.max_nodes ||
                       std::ranges::none_of(shape.eligible->pools, [node](const NodePool& pool) {
                         return pool.members.Has(node);
                       }))))
      continue;
    for (const NodeJob& running : live.node(node).jobs)
      cpus_by_job[running.job] +=
          live.FindJob(running.job)->attempt->allocation->nodes[running.slot].cpus.size();
    const Amounts free = resources.Least(node, shape.entitlement(), inquiry.now(),
                                         inquiry.now() + shape.PlannedLength());
    if (const std::optional<Shortfall> shortfall =
            Fit(shape, layout, free, SmallestPortion(demand))) {
      if (required) return ExplainShortfall(inquiry, shape, node, *shortfall, "");
      if (!nearest || rank(*shortfall) > rank(nearest->second)) nearest = {node, *shortfall};
    } else if (const std::optional<Portion> most = LargestPortion(shape, layout, free)) {
      room.emplace_back(most->task_groups, most->job_gpus);
    }
  }
  if (nearest && room.size() < demand.min_nodes)
    return ExplainShortfall(inquiry, shape, nearest->first, nearest->second,
                            demand.min_nodes > 1
                                ? StrCat("it asks for ", demand.min_nodes, " nodes, and fits on ",
                                         room.empty() ? "none" : StrCat("only ", room.size()), ": ")
                                : "");
  std::ranges::sort(room, std::greater());
  room.resize(std::min<size_t>(room.size(), demand.max_nodes));
  int64_t task_groups = 0;
  int64_t gpus = 0;
  for (const auto& each : room) {
    task_groups += each.first;
    gpus += each.second;
  }
  if (task_groups < demand.task_groups) {
    inquiry.Say("why", "it has ",
                Plural(int64_t{demand.task_groups} * demand.tasks_per_task_group, "task"),
                ", but the nodes that it may use have room for ",
                task_groups * demand.tasks_per_task_group);
  } else if (gpus < demand.gpus_per_job) {
    inquiry.Say("why", "it needs ", Plural(demand.gpus_per_job, "GPU"),
                ", but the nodes that it may use have ", gpus, " free");
  } else {
    inquiry.Say("why", "there is room for it on ", Plural(std::ssize(room), "node"),
                ", but no choice among them meets its constraint, switch and licence requirements "
                "together");
  }
  std::vector<Holding> holdings;
  holdings.reserve(cpus_by_job.size());
  for (const auto& [id, cpus] : cpus_by_job)
    holdings.push_back(
        {live.FindJob(id), static_cast<double>(cpus), "holds " + Plural(cpus, "CPU")});
  SayHolders(inquiry, std::move(holdings));
}

}  // namespace

Time WhenLimitHasRoom(const Inquiry& inquiry, const Breach& breach) {
  const Limit& limit = breach.limit->limit;
  if (limit.measure != Measure::kJobs && limit.measure != Measure::kTres) return kNever;
  std::vector<Holding> holdings = HoldersOfLimit(inquiry, breach);
  const auto due_time = [&inquiry](const Holding& each) {
    return each.job->DueTime(inquiry.now());
  };
  std::ranges::sort(holdings, {}, due_time);
  double excess = breach.used + breach.needed - limit.value;
  for (const Holding& each : holdings) {
    excess -= each.amount;
    if (excess <= 0)
      return due_time(each) < inquiry.now() + Shape::kPlanningHorizon ? due_time(each) : kNever;
  }
  return kNever;
}

void ExplainBlockage(Inquiry& inquiry, const JobEntry& entry) {
  const JobClass& job_class = *inquiry.live().ClassOf(entry);
  const Plan& plan = *inquiry.live().plan;
  if (const auto limited = plan.limited.find(&job_class);
      limited != plan.limited.end() && !plan.starts.contains(entry.job.id))
    return ExplainLimit(inquiry, limited->second);
  using Kind = ClassBlocker::Kind;
  Explainer explainer(inquiry.live(), nullptr, inquiry.now());
  const Kind blocker = explainer.BlockerOf(job_class).kind;
  if (blocker == Kind::kUnavailableNodes) return ExplainOutage(inquiry, job_class);
  if (blocker == Kind::kLicenses)
    return ExplainLicenses(inquiry, job_class, explainer.FreeLicenses(job_class));
  if (blocker == Kind::kReservation) return ExplainReservations(inquiry, job_class);
  ResourcePlan resources = PlanOfStartedJobs(inquiry.live(), inquiry.now(), nullptr);
  for (const Shape* shape : job_class.OpenShapes()) {
    if (const std::optional<Booking> booking = resources.PlaceAt(*shape, inquiry.now()))
      return ExplainPrecedence(inquiry, entry.job, *booking);
  }
  const Shape& first = *job_class.OpenShapes().front();
  if (ExplainOtherUsers(inquiry, resources, first)) return;
  if (inquiry.live().cluster().switches.empty() ||
      !ExplainExclusiveLeaves(inquiry, resources, first))
    ExplainShortage(inquiry, resources, first);
}

}  // namespace weft
