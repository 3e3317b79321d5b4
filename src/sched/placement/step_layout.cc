#include "sched/placement/step_layout.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <span>

#include "base/hostlist.h"
#include "base/text.h"
#include "sched/placement/step_demand.h"

namespace weft {
namespace {

constexpr Text kTooManyCpus = "More processors requested than permitted: ";
constexpr Text kBadNodes = "Requested node configuration is not available: ";
constexpr Text kBadStepGres = "Invalid generic resource (gres) specification: ";
constexpr uint32_t kMostOvercommitted = 512;

// How the GPUs of --gpus are divided among a step's nodes.
enum class GpuSplit : uint8_t { kEven, kAny };

// What is left of the job on one node.
struct Room {
  uint32_t position = 0;
  const NodeAllocation* held = nullptr;
  bool required = false;
  uint32_t ids_per_cpu = 1;  // More than one where hyperthreads stay idle.
  uint32_t ids_per_core = 1;
  bool has_features = true;
  IndexSet cpus;
  IndexSet gpus;
  Mib memory;
  std::vector<ResourceCount> gres_in_use;  // By other steps.
  uint32_t most = 0;                       // Tasks that it could hold.
  uint32_t tasks = 0;

  uint32_t Cpus() const { return cpus.size() / ids_per_cpu; }
};

IndexSet First(const IndexSet& set, uint32_t count) {
  IndexSet first;
  set.ForEach([&](uint32_t index) {
    if (count == 0) return;
    first.Append(index);
    --count;
  });
  return first;
}

IndexSet GpusOfType(const Room& room, Text type) {
  IndexSet gpus = room.gpus;
  for (const GresAllocation& gres : room.held->gres) {
    if (gres.name == kGpu && gres.type != type) gpus = gpus.Minus(gres.devices);
  }
  return gpus;
}

int64_t GresLeft(const Room& room, const ResourceCount& wanted) {
  const auto matches = [&wanted](const auto& gres) {
    return gres.name == wanted.name &&
           (wanted.type.empty() || gres.type.empty() || gres.type == wanted.type);
  };
  int64_t left = 0;
  for (const GresAllocation& held : room.held->gres) left += matches(held) ? held.count : 0;
  for (const ResourceCount& used : room.gres_in_use) left -= matches(used) ? used.count : 0;
  return left;
}

class StepPlanner {
 public:
  StepPlanner(const Cluster& cluster, const Job& job, const StepRequest& request, StepDemand demand,
              GpuSplit split)
      : cluster_(cluster),
        job_(job),
        request_(request),
        asked_(request.resources),
        demand_(std::move(demand)),
        split_(split) {}

  absl::StatusOr<Step> Plan(const std::vector<Step>& others) {
    WEFT_RETURN_IF_ERROR(FindRooms(others));
    if (request_.distribution == Distribution::kArbitrary) return PlanAsListed();
    WEFT_RETURN_IF_ERROR(CountNodes());
    for (Room& room : rooms_) room.most = MostTasks(room);
    WEFT_RETURN_IF_ERROR(ChooseRooms());
    DealTasks();
    return MakeStep();
  }

 private:
  Room WholeRoom(uint32_t position) const {
    const NodeAllocation& held = job_.attempt->allocation->nodes[position];
    Room room{.position = position,
              .held = &held,
              .ids_per_cpu = std::max(held.cpus.size() / std::max(held.usable_cpus, 1U), 1U),
              .cpus = held.cpus,
              .memory = held.memory == Mib() ? kLargestSize : held.memory};
    if (const auto index = cluster_.FindNode(held.node)) {
      const Node& node = cluster_.nodes[*index];
      room.ids_per_core = std::max(node.CpusPerCore(), 1U);
      room.has_features = demand_.features.Passes(node.features);
    }
    if (asked_.threads_per_core > 0) {
      room.ids_per_cpu = std::clamp(room.ids_per_core / asked_.threads_per_core, room.ids_per_cpu,
                                    std::max(held.cpus.size(), room.ids_per_cpu));
    }
    room.gpus = held.Gpus();
    if (!demand_.gpu_type.empty()) room.gpus = GpusOfType(room, demand_.gpu_type);
    return room;
  }

  absl::Status FindRooms(const std::vector<Step>& others) {
    WEFT_ASSIGN_OR_RETURN(const auto named, ExpandHostList(asked_.required_nodes));
    WEFT_ASSIGN_OR_RETURN(const auto unwanted, ExpandHostList(asked_.excluded_nodes));
    std::set<std::string> required(named.begin(), named.end());
    const std::set<std::string> excluded(unwanted.begin(), unwanted.end());
    for (uint32_t position = 0; position < job_.attempt->allocation->nodes.size(); ++position)
      rooms_.push_back(WholeRoom(position));
    for (const Step& other : others) {
      for (const StepNode& node : other.nodes) {
        if (other.overlap || node.done) continue;
        Room& room = rooms_[node.position];
        room.cpus = room.cpus.Minus(node.cpus);
        room.memory += node.memory * -1;
        if (other.holds_gpus) room.gpus = room.gpus.Minus(node.gpus);
        for (const ResourceCount& gres : node.gres) AddResource(room.gres_in_use, gres);
      }
    }
    std::erase_if(rooms_, [&](const Room& room) {
      return room.position < request_.first_node || excluded.contains(room.held->node) ||
             !room.has_features;
    });
    if (rooms_.empty() && !asked_.constraint.empty()) {
      return Invalid(kBadNodes, "none of the job's nodes that the step may use has the features ",
                     Quoted(asked_.constraint));
    }
    for (Room& room : rooms_) room.required = required.erase(room.held->node) > 0;
    if (required.empty()) return absl::OkStatus();
    return Invalid(kBadNodes, Printable(*required.begin()),
                   asked_.constraint.empty() ? "" : " lacks the features, or",
                   " is excluded, or is not among the job's nodes, ",
                   job_.attempt->allocation->HostList());
  }

  // Each task runs on the node that stands at its place in the list.
  absl::StatusOr<Step> PlanAsListed() {
    WEFT_ASSIGN_OR_RETURN(std::vector<std::string> hosts, ExpandHostList(asked_.required_nodes));
    if (hosts.size() < std::max(demand_.tasks, 1U))
      return Invalid(kBadNodes,
                     "an arbitrary distribution needs a node for each task, but the list has ",
                     hosts.size(), " for ", Plural(std::max(demand_.tasks, 1U), "task"));
    if (demand_.tasks > 0) hosts.resize(demand_.tasks);
    std::map<Text, IndexSet> ranks;
    for (uint32_t rank = 0; rank < hosts.size(); ++rank) ranks[hosts[rank]].Append(rank);
    std::erase_if(rooms_, [&ranks](const Room& room) { return !ranks.contains(room.held->node); });
    for (Room& room : rooms_) {
      room.tasks = ranks[room.held->node].size();
      if (const uint32_t most = MostTasks(room); most < room.tasks) {
        return shortage_.ok()
                   ? Invalid(kTooManyCpus, "the step lists ", Plural(room.tasks, "task"), " for ",
                             room.held->node, ", but there is room for only ", most)
                   : shortage_;
      }
    }
    WEFT_ASSIGN_OR_RETURN(Step step, MakeStep());
    for (size_t i = 0; i < rooms_.size(); ++i) step.nodes[i].ranks = ranks[rooms_[i].held->node];
    return step;
  }

  absl::Status CountNodes() {
    const auto required = static_cast<uint32_t>(std::ranges::count(rooms_, true, &Room::required));
    const auto all = static_cast<uint32_t>(rooms_.size());
    if (std::max(asked_.min_nodes, 1U) > all) {
      return Invalid(kBadNodes, "the step asks for ",
                     Plural(std::max(asked_.min_nodes, 1U), "node"), ", but the job has ", all,
                     " that the step may use");
    }
    most_nodes_ = std::min({asked_.max_nodes > 0 ? asked_.max_nodes : all, all,
                            demand_.tasks > 0 ? demand_.tasks : all,
                            demand_.gpus_in_all > 0 ? demand_.gpus_in_all : all});
    if (required > most_nodes_) {
      // A list that is longer than the step is a set to choose from.
      std::erase_if(rooms_, [](const Room& room) { return !room.required; });
      for (Room& room : rooms_) room.required = false;
    }
    if (asked_.max_nodes == 0 && required > 0) most_nodes_ = std::min(most_nodes_, required);
    if (asked_.max_nodes == 0 && demand_.tasks > 0 && demand_.tasks_per_node > 0) {
      most_nodes_ = std::min(most_nodes_, ((demand_.tasks - 1) / demand_.tasks_per_node) + 1);
    }
    if (asked_.max_nodes == 0 && required == 0 && demand_.tasks > 0 && demand_.tasks_per_gpu > 0)
      most_nodes_ = std::min(most_nodes_, ((demand_.tasks - 1) / demand_.tasks_per_gpu) + 1);
    // A step that leaves the number open makes do with fewer nodes rather than wait.
    least_nodes_ = asked_.min_nodes == 0 && demand_.tasks > 0 && demand_.gpus_in_all == 0
                       ? 1
                       : std::min(asked_.min_nodes > 0 ? asked_.min_nodes : all, most_nodes_);
    if (demand_.gpus_in_all > 0) {
      demand_.gpus_per_node = std::max(
          demand_.gpus_per_node, split_ == GpuSplit::kEven ? demand_.gpus_in_all / most_nodes_ : 1);
    }
    return absl::OkStatus();
  }

  // Where the step gives no total.
  uint32_t TasksOn(const Room& room) const {
    using enum StepDemand::TaskCount;
    if (demand_.tasks_per_node > 0) return demand_.tasks_per_node;
    if (demand_.task_count == kByGpus)
      return std::max(room.held->Gpus().size(), 1U) * demand_.tasks_per_gpu;
    // The threads that only round one task's CPUs up to a whole core do not make a second task.
    const uint32_t ids = room.held->cpus.size();
    const uint32_t each = demand_.cpus_per_task * room.ids_per_cpu;
    if (demand_.task_count == kByCpus && ids >= each + room.ids_per_core) return ids / each;
    return std::max(room.held->tasks, 1U);
  }

  // The GPUs by which --cpus-per-gpu and --mem-per-gpu count, on a node where the step holds
  // `gpus`.
  int64_t GpusSeen(const Room& room, uint32_t gpus) const {
    return demand_.names_gpus ? gpus : room.held->Gpus().size();
  }

  uint32_t CpusFor(const Room& room, uint32_t tasks, uint32_t gpus) const {
    if (!demand_.exact) return room.Cpus();
    const int64_t cores = demand_.tasks_per_core > 0 ? DivideUp(tasks, demand_.tasks_per_core) : 0;
    const int64_t cpus = std::max({int64_t{tasks} * demand_.cpus_per_task,
                                   demand_.cpus_per_gpu * GpusSeen(room, gpus),
                                   cores * room.ids_per_core / room.ids_per_cpu});
    return static_cast<uint32_t>(std::min<int64_t>(cpus, room.Cpus()));
  }

  Mib MemoryFor(const Room& room, uint32_t tasks, uint32_t gpus) const {
    return demand_.MemoryFor(CpusFor(room, tasks, gpus), GpusSeen(room, gpus));
  }

  // Whether the node has so many GPUs, and the CPUs and memory that go with them and the tasks.
  absl::Status CheckFit(const Room& room, uint32_t tasks, uint32_t gpus) const {
    const std::string& node = room.held->node;
    if (gpus > room.gpus.size()) {
      return Invalid(kBadStepGres, "the step needs ", Plural(gpus, "GPU"), " on ", node,
                     ", but the job has ", room.gpus.size(), " that the step may use");
    }
    if (const int64_t cpus = demand_.cpus_per_gpu * GpusSeen(room, gpus); cpus > room.Cpus()) {
      return Invalid(kTooManyCpus, "--cpus-per-gpu comes to ", Plural(cpus, "CPU"), " on ", node,
                     ", but the job has ", room.Cpus());
    }
    if (const Mib memory = MemoryFor(room, tasks, gpus); memory > room.memory) {
      return Invalid("Memory required by task is not available: the step needs ",
                     FormatSize(memory), " on ", node, ", but the job has ",
                     FormatSize(room.memory));
    }
    return absl::OkStatus();
  }

  // Whether the node has the generic resources that the step asks of each node by name.
  absl::Status CheckGres(const Room& room) const {
    const auto check = [&room](const ResourceCount& wanted, int64_t left) {
      if (wanted.count <= left) return absl::OkStatus();
      return Invalid(kBadStepGres, "the step asks for ", wanted.count, " of ",
                     ResourceName(wanted.name, wanted.type), ", but the job has ", left, " on ",
                     room.held->node);
    };
    for (const ResourceCount& gpus : demand_.typed_gpus)
      WEFT_RETURN_IF_ERROR(check(gpus, GpusOfType(room, gpus.type).size()));
    for (const ResourceCount& gres : demand_.other_gres)
      WEFT_RETURN_IF_ERROR(check(gres, GresLeft(room, gres)));
    return absl::OkStatus();
  }

  uint32_t MostTasks(const Room& room) {
    if (!demand_.exact && room.cpus.size() < room.held->cpus.size()) return 0;
    if (const absl::Status status = CheckGres(room); !status.ok()) {
      shortage_ = status;
      return 0;
    }
    uint32_t most = room.Cpus() / demand_.cpus_per_task;
    if (demand_.tasks_per_core > 0) {
      const int64_t cores = DivideUp(room.cpus.size(), room.ids_per_core);
      most = static_cast<uint32_t>(std::min<int64_t>(most, cores * demand_.tasks_per_core));
    }
    if (demand_.overcommit && room.Cpus() > 0) most = std::max(kMostOvercommitted, room.Cpus());
    if (demand_.tasks_per_node > 0) most = std::min(most, demand_.tasks_per_node);
    if (demand_.tasks > 0) most = std::min(most, demand_.tasks);
    for (; most > 0; --most) {
      const absl::Status status = CheckFit(room, most, demand_.GpusFor(most));
      if (status.ok()) break;
      shortage_ = status;
    }
    return most;
  }

  absl::Status ChooseRooms() {
    int64_t cpus = 0;
    for (const Room& room : rooms_) cpus += room.Cpus();
    const int64_t wanted =
        demand_.tasks > 0 ? demand_.tasks : int64_t{least_nodes_} * TasksOn(rooms_.front());
    const auto unfit = [this](const Room& room) {
      return room.most < (demand_.tasks > 0 ? 1 : TasksOn(room));
    };
    const bool has_required = std::ranges::none_of(
        rooms_, [&](const Room& room) { return room.required && unfit(room); });
    std::erase_if(rooms_, unfit);
    const auto holds = [this] {
      const auto chosen = std::span(rooms_).first(std::min<size_t>(rooms_.size(), most_nodes_));
      return std::transform_reduce(chosen.begin(), chosen.end(), int64_t{0}, std::plus(),
                                   [](const Room& room) { return int64_t{room.most}; });
    };
    std::ranges::stable_sort(rooms_, std::greater(), &Room::required);
    if (split_ == GpuSplit::kAny)
      std::ranges::stable_sort(rooms_, std::greater(), [](const Room& room) {
        return std::pair(room.required, room.gpus.size());
      });
    if (holds() < demand_.tasks)
      std::ranges::stable_sort(rooms_, std::greater(), [](const Room& room) {
        return std::pair(room.required, room.most);
      });
    if (!has_required || rooms_.size() < least_nodes_ || holds() < demand_.tasks) {
      if (!shortage_.ok()) return shortage_;
      return Invalid(kTooManyCpus, "the step needs ", Plural(wanted, "task"), " of ",
                     Plural(demand_.cpus_per_task, "CPU"), " on at most ",
                     Plural(most_nodes_, "node"), ", but there is room for only ", holds(),
                     " in the job's ", Plural(cpus, "CPU"));
    }
    rooms_.resize(std::min<size_t>(rooms_.size(), most_nodes_));
    std::ranges::sort(rooms_, {}, &Room::position);
    return absl::OkStatus();
  }

  // Round by round, first to the nodes that have fewer than the job meant them to.
  void DealTasks() {
    uint32_t left = demand_.tasks;
    for (Room& room : rooms_) room.tasks = demand_.tasks == 0 ? TasksOn(room) : 0;
    if (request_.pack && left > 0) {
      size_t behind = rooms_.size();
      for (Room& room : rooms_) {
        // Each of the nodes that were asked for keeps one task.
        const size_t kept = asked_.min_nodes > 0 ? --behind : 0;
        room.tasks = std::min(room.most, left - static_cast<uint32_t>(kept));
        left -= room.tasks;
      }
      std::erase_if(rooms_, [](const Room& room) { return room.tasks == 0; });
      return;
    }
    const bool as_the_job = demand_.tasks == job_.requested.tasks &&
                            rooms_.size() == job_.attempt->allocation->nodes.size();
    auto empty_rooms = static_cast<uint32_t>(rooms_.size());
    for (const bool within_plan : {as_the_job, false}) {
      for (uint32_t before = 0; left > 0 && std::exchange(before, left) != left;) {
        for (Room& room : rooms_) {
          const uint32_t most = std::min(room.most, within_plan ? room.held->tasks : room.most);
          if (left == 0 || room.tasks >= most) continue;
          // The tasks that share a GPU stay together, as long as every node still gets one.
          empty_rooms -= room.tasks == 0 ? 1 : 0;
          const uint32_t spare = left > empty_rooms ? left - empty_rooms : 1;
          const uint32_t more =
              std::min({std::max(demand_.tasks_per_gpu, 1U), most - room.tasks, spare});
          room.tasks += more;
          left -= more;
        }
      }
    }
  }

  void DealRanks(Step& step) const {
    uint32_t run = request_.distribution == Distribution::kCyclic ? 1 : UINT32_MAX;
    if (request_.distribution == Distribution::kPlane) run = std::max(request_.plane_size, 1U);
    std::vector<uint32_t> dealt(rooms_.size());
    for (uint32_t rank = 0, before = 1; std::exchange(before, rank) != rank;) {
      for (size_t i = 0; i < rooms_.size(); ++i) {
        for (uint32_t count = 0; count < run && dealt[i] < rooms_[i].tasks; ++count, ++dealt[i])
          step.nodes[i].ranks.Append(rank++);
      }
    }
  }

  // The GPUs that each node holds. What --gpus leaves over goes to the nodes in turn.
  absl::StatusOr<std::vector<uint32_t>> DealGpus() const {
    std::vector<uint32_t> gpus;
    int64_t left = demand_.gpus_in_all;
    for (const Room& room : rooms_) left -= gpus.emplace_back(demand_.GpusFor(room.tasks));
    absl::Status shortage;
    for (int64_t before = 0; left > 0 && std::exchange(before, left) != left;) {
      for (size_t i = 0; i < rooms_.size() && left > 0; ++i) {
        if (gpus[i] == rooms_[i].gpus.size()) continue;
        const absl::Status status = CheckFit(rooms_[i], rooms_[i].tasks, gpus[i] + 1);
        shortage.Update(status);
        gpus[i] += status.ok() ? 1 : 0;
        left -= status.ok() ? 1 : 0;
      }
    }
    if (left <= 0) return gpus;
    WEFT_RETURN_IF_ERROR(shortage);
    return Invalid(kBadStepGres, "the step asks for ", demand_.gpus_in_all,
                   " GPUs, but the job has ", demand_.gpus_in_all - left, " that the step may use");
  }

  // First those of the types that were asked for, and then any.
  IndexSet PickGpus(const Room& room, uint32_t count) const {
    IndexSet unpicked = room.gpus;
    for (const ResourceCount& typed : demand_.typed_gpus) {
      const auto wanted = static_cast<uint32_t>(typed.count);
      unpicked = unpicked.Minus(First(GpusOfType(room, typed.type), wanted));
      count -= wanted;
    }
    return room.gpus.Minus(unpicked.Minus(First(unpicked, count)));
  }

  absl::StatusOr<Step> MakeStep() const {
    Step step{.cpus_per_task = demand_.cpus_per_task,
              .ids_per_task = demand_.cpus_per_task * rooms_.front().ids_per_cpu,
              .gpus_per_task = demand_.gpus_per_task,
              .overlap = request_.overlap,
              .holds_gpus = demand_.names_gpus};
    WEFT_ASSIGN_OR_RETURN(const std::vector<uint32_t> gpus, DealGpus());
    for (size_t i = 0; i < rooms_.size(); ++i) {
      const Room& room = rooms_[i];
      const uint32_t cpus = CpusFor(room, room.tasks, gpus[i]);
      step.nodes.push_back(
          {.position = room.position,
           .cpus = demand_.exact ? First(room.cpus, cpus * room.ids_per_cpu) : room.cpus,
           .gpus = demand_.names_gpus ? PickGpus(room, gpus[i]) : room.held->Gpus(),
           .memory = std::min(MemoryFor(room, room.tasks, gpus[i]), room.memory),
           .gres = demand_.other_gres});
    }
    DealRanks(step);
    return step;
  }

  const Cluster& cluster_;
  const Job& job_;
  const StepRequest& request_;
  const ResourceRequest& asked_;
  StepDemand demand_;
  GpuSplit split_;
  std::vector<Room> rooms_;
  uint32_t least_nodes_ = 1;
  uint32_t most_nodes_ = 1;
  absl::Status shortage_;  // Of something other than CPUs.
};

absl::StatusOr<Step> PlanStep(const Cluster& cluster, const Job& job, const StepRequest& request,
                              const StepDemand& demand, const std::vector<Step>& others) {
  absl::StatusOr<Step> even =
      StepPlanner(cluster, job, request, demand, GpuSplit::kEven).Plan(others);
  if (even.ok() || demand.gpus_in_all == 0) return even;
  return StepPlanner(cluster, job, request, demand, GpuSplit::kAny).Plan(others);
}

}  // namespace

absl::StatusOr<Step> LayOutStep(const Cluster& cluster, const Job& job,
                                const StepRequest& request) {
  WEFT_ASSIGN_OR_RETURN(StepDemand demand, ResolveStepDemand(job, request, JobCpuCounts::kInherit));
  absl::StatusOr<Step> alone = PlanStep(cluster, job, request, demand, {});
  // The job's counts of CPUs are only defaults, which give way to a step that needs others.
  if (!alone.ok() && (demand.cpus_per_task > 1 || demand.cpus_per_gpu > 0)) {
    WEFT_ASSIGN_OR_RETURN(demand, ResolveStepDemand(job, request, JobCpuCounts::kIgnore));
    alone = PlanStep(cluster, job, request, demand, {});
  }
  if (!alone.ok() || request.overlap || job.attempt->steps.empty()) return alone;
  absl::StatusOr<Step> beside = PlanStep(cluster, job, request, demand, job.attempt->steps);
  if (beside.ok()) return beside;
  return absl::ResourceExhaustedError(
      "Requested nodes are busy: other steps of the job are using them");
}

}  // namespace weft
