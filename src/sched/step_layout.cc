#include "sched/step_layout.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <span>

#include "base/hostlist.h"
#include "base/text.h"

namespace weft {
namespace {

constexpr Text kTooManyCpus = "More processors requested than permitted: ";
constexpr Text kBadNodes = "Requested node configuration is not available: ";
constexpr Text kBadGres = "Invalid generic resource (gres) specification: ";
constexpr uint32_t kMostOvercommitted = 512;

// What a step wants of each node that it runs on.
struct Wants {
  uint32_t cpus_per_task = 1;
  bool exact = false;
  bool overcommit = false;
  MemoryRequest memory;
  bool names_gpus = false;
  std::string gpu_type;
  uint32_t gpus_per_node = 0;
  uint32_t gpus_per_task = 0;
  uint32_t gpus_in_all = 0;

  uint32_t GpusFor(uint32_t tasks) const { return std::max(gpus_per_node, gpus_per_task * tasks); }
  Mib MemoryFor(int64_t cpus, int64_t gpus) const {
    if (memory.basis == MemoryBasis::kPerNode) return memory.size;
    return memory.size * (memory.basis == MemoryBasis::kPerCpu ? cpus : gpus);
  }
};

// What is left of the job on one node.
struct Room {
  uint32_t position = 0;
  const NodeAllocation* held = nullptr;
  bool required = false;
  uint32_t ids_per_cpu = 1;  // More than one where hyperthreads stay idle.
  IndexSet cpus;
  IndexSet gpus;
  Mib memory;
  uint32_t most = 0;  // Tasks that it could hold.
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

absl::Status ReadGpus(const Job& job, const ResourceRequest& asked, Wants& wants) {
  const auto take = [&wants](const ResourceCount& gpus, uint32_t& count) {
    count = static_cast<uint32_t>(std::min<int64_t>(gpus.count, UINT16_MAX));
    wants.gpu_type = gpus.type;
    wants.names_gpus = true;
  };
  WEFT_ASSIGN_OR_RETURN(const std::vector<ResourceCount> gres, ParseGres(asked.gres));
  wants.names_gpus = gres.empty() && !asked.gres.empty();  // --gres=none
  for (const ResourceCount& each : gres) {
    const auto& held = job.run->allocation->nodes.front().gres;
    if (each.name == kGpu) {
      take(each, wants.gpus_per_node);
    } else if (const auto found = std::ranges::find(held, each.name, &GresAllocation::name);
               each.count > (found == held.end() ? 0 : found->count)) {
      return Invalid("the step asks for ", each.count, " of ", each.name, ", and the job has ",
                     found == held.end() ? 0 : found->count);
    }
  }
  const bool inherits = !wants.names_gpus && asked.gpus.empty() && asked.gpus_per_node.empty() &&
                        asked.gpus_per_task.empty() && asked.tasks <= job.requested.tasks;
  for (const auto& [text, count] :
       {std::pair(&asked.gpus_per_node, &wants.gpus_per_node),
        std::pair(&asked.gpus, &wants.gpus_in_all),
        std::pair(inherits ? &job.request->gpus_per_task : &asked.gpus_per_task,
                  &wants.gpus_per_task)}) {
    WEFT_ASSIGN_OR_RETURN(const std::vector<ResourceCount> gpus, ParseGpus(*text));
    if (!gpus.empty()) take(gpus.front(), *count);
  }
  return absl::OkStatus();
}

class StepPlanner {
 public:
  StepPlanner(const Cluster& cluster, const Job& job, const StepRequest& request, Wants wants)
      : cluster_(cluster),
        job_(job),
        request_(request),
        asked_(request.resources),
        wants_(std::move(wants)) {}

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
    const NodeAllocation& held = job_.run->allocation->nodes[position];
    Room room{.position = position,
              .held = &held,
              .ids_per_cpu = std::max(held.cpus.size() / std::max(held.usable_cpus, 1U), 1U),
              .cpus = held.cpus,
              .memory = held.memory == Mib() ? kLargestSize : held.memory};
    if (const auto node = cluster_.FindNode(held.node); node && asked_.threads_per_core > 0) {
      room.ids_per_cpu = std::clamp(cluster_.nodes[*node].CpusPerCore() / asked_.threads_per_core,
                                    room.ids_per_cpu, std::max(held.cpus.size(), room.ids_per_cpu));
    }
    room.gpus = held.Gpus();
    for (const GresAllocation& gres : held.gres) {
      if (gres.name == kGpu && !wants_.gpu_type.empty() && gres.type != wants_.gpu_type)
        room.gpus = room.gpus.Minus(gres.devices);
    }
    return room;
  }

  absl::Status FindRooms(const std::vector<Step>& others) {
    WEFT_ASSIGN_OR_RETURN(const auto named, ExpandHostList(asked_.required_nodes));
    WEFT_ASSIGN_OR_RETURN(const auto unwanted, ExpandHostList(asked_.excluded_nodes));
    std::set<std::string> required(named.begin(), named.end());
    const std::set<std::string> excluded(unwanted.begin(), unwanted.end());
    for (uint32_t position = 0; position < job_.run->allocation->nodes.size(); ++position)
      rooms_.push_back(WholeRoom(position));
    for (const Step& other : others) {
      for (const StepNode& node : other.nodes) {
        if (other.overlap || node.done) continue;
        Room& room = rooms_[node.position];
        room.cpus = room.cpus.Minus(node.cpus);
        room.memory += node.memory * -1;
        if (other.holds_gpus) room.gpus = room.gpus.Minus(node.gpus);
      }
    }
    std::erase_if(rooms_, [&](const Room& room) {
      return room.position < request_.first_node || excluded.contains(room.held->node);
    });
    for (Room& room : rooms_) room.required = required.erase(room.held->node) > 0;
    if (required.empty()) return absl::OkStatus();
    return Invalid(kBadNodes, Printable(*required.begin()),
                   " is excluded, or is not among the job's nodes, ",
                   job_.run->allocation->HostList());
  }

  // Each task runs on the node that stands at its place in the list.
  absl::StatusOr<Step> PlanAsListed() {
    WEFT_ASSIGN_OR_RETURN(std::vector<std::string> hosts, ExpandHostList(asked_.required_nodes));
    if (hosts.size() < std::max(asked_.tasks, 1U))
      return Invalid(kBadNodes,
                     "an arbitrary distribution lists a node for each task, and there are ",
                     hosts.size(), " for ", Plural(std::max(asked_.tasks, 1U), "task"));
    if (asked_.tasks > 0) hosts.resize(asked_.tasks);
    std::map<Text, IndexSet> ranks;
    for (uint32_t rank = 0; rank < hosts.size(); ++rank) ranks[hosts[rank]].Append(rank);
    std::erase_if(rooms_, [&ranks](const Room& room) { return !ranks.contains(room.held->node); });
    for (Room& room : rooms_) {
      room.tasks = ranks[room.held->node].size();
      if (const uint32_t most = MostTasks(room); most < room.tasks) {
        return shortage_.ok() ? Invalid(kTooManyCpus, "the step lists ", Plural(room.tasks, "task"),
                                        " for ", room.held->node, ", and there is room for ", most)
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
                     Plural(std::max(asked_.min_nodes, 1U), "node"), ", and the job has ", all,
                     " for it");
    }
    most_nodes_ = std::min({asked_.max_nodes > 0 ? asked_.max_nodes : all, all,
                            asked_.tasks > 0 ? asked_.tasks : all,
                            wants_.gpus_in_all > 0 ? wants_.gpus_in_all : all});
    if (required > most_nodes_) {
      // A list that is longer than the step is a set to choose from.
      std::erase_if(rooms_, [](const Room& room) { return !room.required; });
      for (Room& room : rooms_) room.required = false;
    }
    if (asked_.max_nodes == 0 && required > 0) most_nodes_ = std::min(most_nodes_, required);
    if (asked_.max_nodes == 0 && asked_.tasks > 0 && asked_.tasks_per_node > 0) {
      most_nodes_ = std::min(most_nodes_, ((asked_.tasks - 1) / asked_.tasks_per_node) + 1);
    }
    // A step that leaves the number open makes do with fewer nodes rather than wait.
    least_nodes_ = asked_.min_nodes == 0 && asked_.tasks > 0 && wants_.gpus_in_all == 0
                       ? 1
                       : std::min(asked_.min_nodes > 0 ? asked_.min_nodes : all, most_nodes_);
    if (wants_.gpus_in_all > 0)
      wants_.gpus_per_node = std::max(wants_.gpus_per_node, wants_.gpus_in_all / most_nodes_);
    return absl::OkStatus();
  }

  // Where the step gives no total.
  uint32_t TasksOn(const Room& room) const {
    if (asked_.tasks_per_node > 0) return asked_.tasks_per_node;
    return std::max(room.held->tasks, 1U);
  }

  uint32_t CpusFor(const Room& room, uint32_t tasks) const {
    return wants_.exact ? std::min(tasks * wants_.cpus_per_task, room.Cpus()) : room.Cpus();
  }

  uint32_t MostTasks(const Room& room) {
    if (!wants_.exact && room.cpus.size() < room.held->cpus.size()) return 0;
    uint32_t most = wants_.overcommit && room.Cpus() > 0 ? std::max(kMostOvercommitted, room.Cpus())
                                                         : room.Cpus() / wants_.cpus_per_task;
    if (asked_.tasks_per_node > 0) most = std::min(most, asked_.tasks_per_node);
    if (asked_.tasks > 0) most = std::min(most, asked_.tasks);
    for (; most > 0; --most) {
      const uint32_t gpus = wants_.GpusFor(most);
      const Mib memory = wants_.MemoryFor(CpusFor(room, most), gpus);
      if (gpus <= room.gpus.size() && memory <= room.memory) break;
      shortage_ = gpus > room.gpus.size()
                      ? Invalid(kBadGres, "the step needs ", Plural(gpus, "GPU"), " on ",
                                room.held->node, ", and the job has ", room.gpus.size(), " for it")
                      : Invalid("Memory required by task is not available: the step needs ",
                                FormatSize(memory), " on ", room.held->node, ", and the job has ",
                                FormatSize(room.memory));
    }
    return most;
  }

  absl::Status ChooseRooms() {
    int64_t cpus = 0;
    for (const Room& room : rooms_) cpus += room.Cpus();
    const int64_t wanted =
        asked_.tasks > 0 ? asked_.tasks : int64_t{least_nodes_} * TasksOn(rooms_.front());
    const auto unfit = [this](const Room& room) {
      return room.most < (asked_.tasks > 0 ? 1 : TasksOn(room));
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
    if (holds() < asked_.tasks)
      std::ranges::stable_sort(rooms_, std::greater(), [](const Room& room) {
        return std::pair(room.required, room.most);
      });
    if (!has_required || rooms_.size() < least_nodes_ || holds() < asked_.tasks) {
      if (!shortage_.ok()) return shortage_;
      return Invalid(kTooManyCpus, "the step needs ", Plural(wanted, "task"), " of ",
                     Plural(wants_.cpus_per_task, "CPU"), " on at most ",
                     Plural(most_nodes_, "node"), ", and there is room for ", holds(),
                     " in the job's ", Plural(cpus, "CPU"));
    }
    rooms_.resize(std::min<size_t>(rooms_.size(), most_nodes_));
    std::ranges::sort(rooms_, {}, &Room::position);
    return absl::OkStatus();
  }

  // Round by round, first to the nodes that have fewer than the job meant them to.
  void DealTasks() {
    uint32_t left = asked_.tasks;
    for (Room& room : rooms_) room.tasks = asked_.tasks == 0 ? TasksOn(room) : 0;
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
    const bool as_the_job =
        asked_.tasks == job_.requested.tasks && rooms_.size() == job_.run->allocation->nodes.size();
    for (const bool within_plan : {as_the_job, false}) {
      for (uint32_t before = 0; left > 0 && std::exchange(before, left) != left;) {
        for (Room& room : rooms_) {
          if (left == 0 ||
              room.tasks >= std::min(room.most, within_plan ? room.held->tasks : room.most))
            continue;
          ++room.tasks;
          --left;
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

  absl::StatusOr<Step> MakeStep() const {
    Step step{.cpus_per_task = wants_.cpus_per_task,
              .ids_per_task = wants_.cpus_per_task * rooms_.front().ids_per_cpu,
              .gpus_per_task = wants_.gpus_per_task,
              .overlap = request_.overlap,
              .holds_gpus = wants_.names_gpus};
    // What an even split of --gpus leaves over goes to the first nodes that have more.
    int64_t extra = wants_.gpus_in_all;
    for (const Room& room : rooms_) extra -= wants_.GpusFor(room.tasks);
    for (const Room& room : rooms_) {
      const uint32_t least = wants_.GpusFor(room.tasks);
      const auto gpus =
          static_cast<uint32_t>(least + std::clamp<int64_t>(extra, 0, room.gpus.size() - least));
      extra -= gpus - least;
      const uint32_t cpus = CpusFor(room, room.tasks);
      step.nodes.push_back(
          {.position = room.position,
           .cpus = wants_.exact ? First(room.cpus, cpus * room.ids_per_cpu) : room.cpus,
           .gpus = wants_.names_gpus ? First(room.gpus, gpus) : room.held->Gpus(),
           .memory = std::min(wants_.MemoryFor(cpus, gpus), room.memory)});
    }
    if (extra > 0)
      return Invalid(kBadGres, "the step asks for ", wants_.gpus_in_all, " GPUs, and the job has ",
                     wants_.gpus_in_all - extra, " for it");
    DealRanks(step);
    return step;
  }

  const Cluster& cluster_;
  const Job& job_;
  const StepRequest& request_;
  const ResourceRequest& asked_;
  Wants wants_;
  std::vector<Room> rooms_;
  uint32_t least_nodes_ = 1;
  uint32_t most_nodes_ = 1;
  absl::Status shortage_;  // Of something other than CPUs.
};

}  // namespace

absl::StatusOr<Step> LayOutStep(const Cluster& cluster, const Job& job,
                                const StepRequest& request) {
  const ResourceRequest& asked = request.resources;
  if (asked.memory.size < Mib() || asked.memory.size > kLargestSize ||
      asked.cpus_per_task > UINT16_MAX) {
    return Invalid("Invalid request: the step's memory or CPUs are out of range");
  }
  Wants wants{.cpus_per_task = std::max(
                  asked.cpus_per_task > 0 ? asked.cpus_per_task : job.request->cpus_per_task, 1U),
              .exact = request.exact,
              .overcommit = asked.overcommit || job.request->overcommit};
  if (asked.memory.basis != MemoryBasis::kUnset) wants.memory = asked.memory;
  WEFT_RETURN_IF_ERROR(
      WithContext("Invalid generic resource (gres) specification", ReadGpus(job, asked, wants)));

  absl::StatusOr<Step> alone = StepPlanner(cluster, job, request, wants).Plan({});
  // The job's --cpus-per-task is only a default, which gives way to a step with more tasks.
  if (!alone.ok() && asked.cpus_per_task == 0 && wants.cpus_per_task > 1) {
    wants.cpus_per_task = 1;
    alone = StepPlanner(cluster, job, request, wants).Plan({});
  }
  if (!alone.ok() || request.overlap || job.run->steps.empty()) return alone;
  absl::StatusOr<Step> beside = StepPlanner(cluster, job, request, wants).Plan(job.run->steps);
  if (beside.ok()) return beside;
  return absl::ResourceExhaustedError(
      "Requested nodes are busy: other steps of the job are using them");
}

}  // namespace weft
