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

using StepSpan = std::span<const std::shared_ptr<const Step>>;

// How the GPUs of --gpus are divided among a step's nodes.
enum class GpuSplit : uint8_t { kEven, kAny };

// What the job has left for the step on one node.
struct JobNode {
  uint32_t slot = 0;
  const NodeAllocation* held = nullptr;
  bool required = false;
  uint32_t ids_per_cpu = 1;  // More than one where hyperthreads stay idle.
  uint32_t ids_per_core = 1;
  bool has_features = true;
  IndexSet cpus;
  IndexSet gpus;
  Mib memory;
  std::vector<ResourceCount> gres_in_use;  // Held by other steps.
  uint32_t most = 0;                       // The most tasks that the node could hold.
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

IndexSet GpusOfType(const JobNode& job_node, Text type) {
  IndexSet gpus = job_node.gpus;
  for (const GresAllocation& gres : job_node.held->gres) {
    if (gres.name == kGpu && gres.type != type) gpus = gpus.Minus(gres.devices);
  }
  return gpus;
}

int64_t GresLeft(const JobNode& job_node, const ResourceCount& wanted) {
  const auto matches = [&wanted](const auto& gres) {
    return gres.name == wanted.name &&
           (wanted.type.empty() || gres.type.empty() || gres.type == wanted.type);
  };
  int64_t left = 0;
  for (const GresAllocation& held : job_node.held->gres) left += matches(held) ? held.count : 0;
  for (const ResourceCount& used : job_node.gres_in_use) left -= matches(used) ? used.count : 0;
  return left;
}

class StepPlanner {
 public:
  StepPlanner(const Layout& layout, const Job& job, const StepRequest& request, StepDemand demand,
              GpuSplit split)
      : layout_(layout),
        job_(job),
        request_(request),
        asked_(request.resources),
        demand_(std::move(demand)),
        split_(split) {}

  absl::StatusOr<Step> Plan(StepSpan others) {
    WEFT_RETURN_IF_ERROR(FindNodes(others));
    if (request_.distribution == Distribution::kArbitrary) return PlanAsListed();
    WEFT_RETURN_IF_ERROR(CountNodes());
    for (JobNode& job_node : job_nodes_) job_node.most = MostTasks(job_node);
    WEFT_RETURN_IF_ERROR(ChooseNodes());
    DealTasks();
    return MakeStep();
  }

 private:
  JobNode WholeNode(uint32_t slot) const {
    const NodeAllocation& held = job_.attempt->allocation->nodes[slot];
    JobNode job_node{.slot = slot,
                     .held = &held,
                     .ids_per_cpu = std::max(held.cpus.size() / std::max(held.usable_cpus, 1U), 1U),
                     .cpus = held.cpus,
                     .memory = held.memory == Mib() ? kLargestSize : held.memory};
    if (const auto index = layout_.FindNode(held.node)) {
      const Node& node = layout_.cluster().nodes[*index];
      job_node.ids_per_core = std::max(node.CpusPerCore(), 1U);
      job_node.has_features = demand_.features.Passes(node.features);
      for (uint32_t cpu = 0; job_.spec->takes_nothing && cpu < node.cpus; ++cpu) {
        if (!node.system_cpus.Contains(cpu)) job_node.cpus.Append(cpu);
      }
    }
    if (asked_.threads_per_core > 0) {
      job_node.ids_per_cpu =
          std::clamp(job_node.ids_per_core / asked_.threads_per_core, job_node.ids_per_cpu,
                     std::max(held.cpus.size(), job_node.ids_per_cpu));
    }
    job_node.gpus = held.Gpus();
    if (!demand_.gpu_type.empty()) job_node.gpus = GpusOfType(job_node, demand_.gpu_type);
    return job_node;
  }

  absl::Status FindNodes(StepSpan others) {
    WEFT_ASSIGN_OR_RETURN(const auto named, ExpandHostList(asked_.required_nodes));
    WEFT_ASSIGN_OR_RETURN(const auto unwanted, ExpandHostList(asked_.excluded_nodes));
    std::set<std::string> required(named.begin(), named.end());
    const std::set<std::string> excluded(unwanted.begin(), unwanted.end());
    for (uint32_t slot = 0; slot < job_.attempt->allocation->nodes.size(); ++slot)
      job_nodes_.push_back(WholeNode(slot));
    for (const auto& other : others) {
      for (const StepNode& node : other->nodes) {
        if (other->overlap || !job_.attempt->nodes[node.slot].RunsStep(other->id)) continue;
        JobNode& job_node = job_nodes_[node.slot];
        job_node.cpus = job_node.cpus.Minus(node.cpus);
        job_node.memory += node.memory * -1;
        if (other->holds_gpus) job_node.gpus = job_node.gpus.Minus(node.gpus);
        for (const ResourceCount& gres : node.gres) AddResource(job_node.gres_in_use, gres);
      }
    }
    std::erase_if(job_nodes_, [&](const JobNode& job_node) {
      return job_node.slot < request_.first_node || job_.attempt->HasDeparted(job_node.slot) ||
             excluded.contains(job_node.held->node) || !job_node.has_features;
    });
    if (job_nodes_.empty() && !asked_.constraint.empty()) {
      return Invalid(kBadNodes, "none of the job's nodes that the step may use has the features ",
                     Quoted(asked_.constraint));
    }
    for (JobNode& job_node : job_nodes_)
      job_node.required = required.erase(job_node.held->node) > 0;
    if (required.empty()) return absl::OkStatus();
    return Invalid(kBadNodes, Printable(*required.begin()),
                   asked_.constraint.empty() ? "" : " lacks the features, or",
                   " is excluded, or is not among the job's nodes, ",
                   job_.attempt->RemainingAllocation()->HostList());
  }

  // For an arbitrary distribution: task i runs on the i-th node of --nodelist.
  absl::StatusOr<Step> PlanAsListed() {
    WEFT_ASSIGN_OR_RETURN(std::vector<std::string> hosts, ExpandHostList(asked_.required_nodes));
    if (hosts.size() < std::max(demand_.tasks, 1U))
      return Invalid(kBadNodes,
                     "an arbitrary distribution needs a node for each task, but the list has ",
                     hosts.size(), " for ", Plural(std::max(demand_.tasks, 1U), "task"));
    if (demand_.tasks > 0) hosts.resize(demand_.tasks);
    std::map<Text, IndexSet> ranks;
    for (uint32_t rank = 0; rank < hosts.size(); ++rank) ranks[hosts[rank]].Append(rank);
    std::erase_if(job_nodes_, [&ranks](const JobNode& job_node) {
      return !ranks.contains(job_node.held->node);
    });
    for (JobNode& job_node : job_nodes_) {
      job_node.tasks = ranks[job_node.held->node].size();
      if (const uint32_t most = MostTasks(job_node); most < job_node.tasks) {
        return shortage_.ok()
                   ? Invalid(kTooManyCpus, "the step lists ", Plural(job_node.tasks, "task"),
                             " for ", job_node.held->node, ", but there is room for only ", most)
                   : shortage_;
      }
    }
    WEFT_ASSIGN_OR_RETURN(Step step, MakeStep());
    for (size_t i = 0; i < job_nodes_.size(); ++i)
      step.nodes[i].ranks = ranks[job_nodes_[i].held->node];
    return step;
  }

  absl::Status CountNodes() {
    const auto required =
        static_cast<uint32_t>(std::ranges::count(job_nodes_, true, &JobNode::required));
    const auto all = static_cast<uint32_t>(job_nodes_.size());
    if (std::max(asked_.min_nodes, 1U) > all) {
      return Invalid(kBadNodes, "the step asks for ",
                     Plural(std::max(asked_.min_nodes, 1U), "node"), ", but the job has ", all,
                     " that the step may use");
    }
    most_nodes_ = std::min({asked_.max_nodes > 0 ? asked_.max_nodes : all, all,
                            demand_.tasks > 0 ? demand_.tasks : all,
                            demand_.gpus_in_all > 0 ? demand_.gpus_in_all : all});
    if (required > most_nodes_) {
      // If --nodelist names more nodes than the step can use, the step chooses among them.
      std::erase_if(job_nodes_, [](const JobNode& job_node) { return !job_node.required; });
      for (JobNode& job_node : job_nodes_) job_node.required = false;
    }
    if (asked_.max_nodes == 0 && required > 0) most_nodes_ = std::min(most_nodes_, required);
    if (asked_.max_nodes == 0 && demand_.tasks > 0 && demand_.tasks_per_node > 0) {
      most_nodes_ = std::min(most_nodes_, ((demand_.tasks - 1) / demand_.tasks_per_node) + 1);
    }
    if (asked_.max_nodes == 0 && required == 0 && demand_.tasks > 0 && demand_.tasks_per_gpu > 0)
      most_nodes_ = std::min(most_nodes_, ((demand_.tasks - 1) / demand_.tasks_per_gpu) + 1);
    // A step that gives no node count runs on fewer nodes rather than wait.
    least_nodes_ = asked_.min_nodes == 0 && demand_.tasks > 0 && demand_.gpus_in_all == 0
                       ? 1
                       : std::min(asked_.min_nodes > 0 ? asked_.min_nodes : all, most_nodes_);
    if (demand_.gpus_in_all > 0) {
      demand_.gpus_per_node = std::max(
          demand_.gpus_per_node, split_ == GpuSplit::kEven ? demand_.gpus_in_all / most_nodes_ : 1);
    }
    return absl::OkStatus();
  }

  // How many tasks a node gets if the step gives no total.
  uint32_t TasksOn(const JobNode& job_node) const {
    using enum StepDemand::TaskCount;
    if (demand_.tasks_per_node > 0) return demand_.tasks_per_node;
    if (demand_.task_count == kByGpus)
      return std::max(job_node.held->Gpus().size(), 1U) * demand_.tasks_per_gpu;
    // Threads that the job holds only because one task's CPUs were rounded up to a whole core do
    // not count as a second task.
    const uint32_t ids = job_node.held->cpus.size();
    const uint32_t each = demand_.cpus_per_task * job_node.ids_per_cpu;
    if (demand_.task_count == kByCpus && ids >= each + job_node.ids_per_core) return ids / each;
    return std::max(job_node.held->tasks, 1U);
  }

  // The GPUs by which --cpus-per-gpu and --mem-per-gpu count, on a node where the step holds
  // `gpus`.
  int64_t GpusSeen(const JobNode& job_node, uint32_t gpus) const {
    return demand_.names_gpus ? gpus : job_node.held->Gpus().size();
  }

  uint32_t CpusFor(const JobNode& job_node, uint32_t tasks, uint32_t gpus) const {
    if (!demand_.exact) return job_node.Cpus();
    const int64_t cores = demand_.tasks_per_core > 0 ? DivideUp(tasks, demand_.tasks_per_core) : 0;
    const int64_t cpus = std::max({int64_t{tasks} * demand_.cpus_per_task,
                                   demand_.cpus_per_gpu * GpusSeen(job_node, gpus),
                                   cores * job_node.ids_per_core / job_node.ids_per_cpu});
    return static_cast<uint32_t>(std::min<int64_t>(cpus, job_node.Cpus()));
  }

  Mib MemoryFor(const JobNode& job_node, uint32_t tasks, uint32_t gpus) const {
    return demand_.MemoryFor(CpusFor(job_node, tasks, gpus), GpusSeen(job_node, gpus));
  }

  // Checks that the node has `gpus` GPUs, and the CPUs and memory that they and the tasks need.
  absl::Status CheckFit(const JobNode& job_node, uint32_t tasks, uint32_t gpus) const {
    const std::string& node = job_node.held->node;
    if (gpus > job_node.gpus.size()) {
      return Invalid(kBadStepGres, "the step needs ", Plural(gpus, "GPU"), " on ", node,
                     ", but the job has ", job_node.gpus.size(), " that the step may use");
    }
    if (const int64_t cpus = demand_.cpus_per_gpu * GpusSeen(job_node, gpus);
        cpus > job_node.Cpus()) {
      return Invalid(kTooManyCpus, "--cpus-per-gpu comes to ", Plural(cpus, "CPU"), " on ", node,
                     ", but the job has ", job_node.Cpus());
    }
    if (const Mib memory = MemoryFor(job_node, tasks, gpus); memory > job_node.memory) {
      return Invalid("Memory required by task is not available: the step needs ",
                     FormatSize(memory), " on ", node, ", but the job has ",
                     FormatSize(job_node.memory));
    }
    return absl::OkStatus();
  }

  // Checks that the node has the typed GPUs and other generic resources for so many tasks.
  absl::Status CheckGres(const JobNode& job_node, uint32_t tasks) const {
    const auto check = [&job_node](const ResourceCount& wanted, int64_t left) {
      if (wanted.count <= left) return absl::OkStatus();
      return Invalid(kBadStepGres, "the step asks for ", wanted.count, " of ",
                     ResourceName(wanted.name, wanted.type), ", but the job has ", left, " on ",
                     job_node.held->node);
    };
    for (const ResourceCount& gpus : demand_.TypedGpusFor(tasks))
      WEFT_RETURN_IF_ERROR(check(gpus, GpusOfType(job_node, gpus.type).size()));
    for (const ResourceCount& gres : demand_.OtherGresFor(tasks))
      WEFT_RETURN_IF_ERROR(check(gres, GresLeft(job_node, gres)));
    return absl::OkStatus();
  }

  uint32_t MostTasks(const JobNode& job_node) {
    if (!demand_.exact && job_node.cpus.size() < job_node.held->cpus.size()) return 0;
    if (const absl::Status status = CheckGres(job_node, 1); !status.ok()) {
      shortage_ = status;
      return 0;
    }
    uint32_t most = job_node.Cpus() / demand_.cpus_per_task;
    if (demand_.tasks_per_core > 0) {
      const int64_t cores = DivideUp(job_node.cpus.size(), job_node.ids_per_core);
      most = static_cast<uint32_t>(std::min<int64_t>(most, cores * demand_.tasks_per_core));
    }
    if (demand_.overcommit && job_node.Cpus() > 0)
      most = std::max(kMostOvercommitted, job_node.Cpus());
    if (demand_.tasks_per_node > 0) most = std::min(most, demand_.tasks_per_node);
    if (demand_.tasks > 0) most = std::min(most, demand_.tasks);
    for (; most > 0; --most) {
      absl::Status status = CheckFit(job_node, most, demand_.GpusFor(most));
      status.Update(CheckGres(job_node, most));
      if (status.ok()) break;
      shortage_ = status;
    }
    return most;
  }

  absl::Status ChooseNodes() {
    int64_t cpus = 0;
    for (const JobNode& job_node : job_nodes_) cpus += job_node.Cpus();
    const int64_t wanted =
        demand_.tasks > 0 ? demand_.tasks : int64_t{least_nodes_} * TasksOn(job_nodes_.front());
    const auto unfit = [this](const JobNode& job_node) {
      return job_node.most < (demand_.tasks > 0 ? 1 : TasksOn(job_node));
    };
    const bool has_required = std::ranges::none_of(
        job_nodes_, [&](const JobNode& job_node) { return job_node.required && unfit(job_node); });
    std::erase_if(job_nodes_, unfit);
    const auto holds = [this] {
      const auto chosen =
          std::span(job_nodes_).first(std::min<size_t>(job_nodes_.size(), most_nodes_));
      return std::transform_reduce(chosen.begin(), chosen.end(), int64_t{0}, std::plus(),
                                   [](const JobNode& job_node) { return int64_t{job_node.most}; });
    };
    std::ranges::stable_sort(job_nodes_, std::greater(), &JobNode::required);
    if (split_ == GpuSplit::kAny)
      std::ranges::stable_sort(job_nodes_, std::greater(), [](const JobNode& job_node) {
        return std::pair(job_node.required, job_node.gpus.size());
      });
    if (holds() < demand_.tasks)
      std::ranges::stable_sort(job_nodes_, std::greater(), [](const JobNode& job_node) {
        return std::pair(job_node.required, job_node.most);
      });
    if (!has_required || job_nodes_.size() < least_nodes_ || holds() < demand_.tasks) {
      if (!shortage_.ok()) return shortage_;
      return Invalid(kTooManyCpus, "the step needs ", Plural(wanted, "task"), " of ",
                     Plural(demand_.cpus_per_task, "CPU"), " on at most ",
                     Plural(most_nodes_, "node"), ", but there is room for only ", holds(),
                     " in the job's ", Plural(cpus, "CPU"));
    }
    job_nodes_.resize(std::min<size_t>(job_nodes_.size(), most_nodes_));
    std::ranges::sort(job_nodes_, {}, &JobNode::slot);
    return absl::OkStatus();
  }

  // Deals the tasks to the nodes in rounds, first to the nodes that have fewer than the job planned
  // for them.
  void DealTasks() {
    uint32_t left = demand_.tasks;
    for (JobNode& job_node : job_nodes_)
      job_node.tasks = demand_.tasks == 0 ? TasksOn(job_node) : 0;
    if (request_.pack && left > 0) {
      size_t behind = job_nodes_.size();
      for (JobNode& job_node : job_nodes_) {
        // Leave one task for each later node, if the step asked for a number of nodes.
        const size_t kept = asked_.min_nodes > 0 ? --behind : 0;
        job_node.tasks = std::min(job_node.most, left - static_cast<uint32_t>(kept));
        left -= job_node.tasks;
      }
      std::erase_if(job_nodes_, [](const JobNode& job_node) { return job_node.tasks == 0; });
      return;
    }
    const bool as_the_job = demand_.tasks == job_.requested.tasks &&
                            job_nodes_.size() == job_.attempt->allocation->nodes.size();
    auto empty_nodes = static_cast<uint32_t>(job_nodes_.size());
    for (const bool within_plan : {as_the_job, false}) {
      for (uint32_t before = 0; left > 0 && std::exchange(before, left) != left;) {
        for (JobNode& job_node : job_nodes_) {
          const uint32_t most =
              std::min(job_node.most, within_plan ? job_node.held->tasks : job_node.most);
          if (left == 0 || job_node.tasks >= most) continue;
          // The tasks that share a GPU stay together, as long as every node still gets one.
          empty_nodes -= job_node.tasks == 0 ? 1 : 0;
          const uint32_t spare = left > empty_nodes ? left - empty_nodes : 1;
          const uint32_t more =
              std::min({std::max(demand_.tasks_per_gpu, 1U), most - job_node.tasks, spare});
          job_node.tasks += more;
          left -= more;
        }
      }
    }
  }

  void DealRanks(Step& step) const {
    uint32_t run = request_.distribution == Distribution::kCyclic ? 1 : UINT32_MAX;
    if (request_.distribution == Distribution::kPlane) run = std::max(request_.plane_size, 1U);
    std::vector<uint32_t> dealt(job_nodes_.size());
    for (uint32_t rank = 0, before = 1; std::exchange(before, rank) != rank;) {
      for (size_t i = 0; i < job_nodes_.size(); ++i) {
        for (uint32_t count = 0; count < run && dealt[i] < job_nodes_[i].tasks; ++count, ++dealt[i])
          step.nodes[i].ranks.Append(rank++);
      }
    }
  }

  // Returns how many GPUs each node holds. What is left of --gpus after the tasks' own goes to the
  // nodes in turn.
  absl::StatusOr<std::vector<uint32_t>> DealGpus() const {
    std::vector<uint32_t> gpus;
    int64_t left = demand_.gpus_in_all;
    for (const JobNode& job_node : job_nodes_)
      left -= gpus.emplace_back(demand_.GpusFor(job_node.tasks));
    absl::Status shortage;
    for (int64_t before = 0; left > 0 && std::exchange(before, left) != left;) {
      for (size_t i = 0; i < job_nodes_.size() && left > 0; ++i) {
        if (gpus[i] == job_nodes_[i].gpus.size()) continue;
        const absl::Status status = CheckFit(job_nodes_[i], job_nodes_[i].tasks, gpus[i] + 1);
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

  // Picks `count` GPUs: first of the requested types, and then of any type.
  IndexSet PickGpus(const JobNode& job_node, uint32_t count) const {
    IndexSet unpicked = job_node.gpus;
    for (const ResourceCount& typed : demand_.TypedGpusFor(job_node.tasks)) {
      const auto wanted = static_cast<uint32_t>(typed.count);
      unpicked = unpicked.Minus(First(GpusOfType(job_node, typed.type), wanted));
      count -= wanted;
    }
    return job_node.gpus.Minus(unpicked.Minus(First(unpicked, count)));
  }

  absl::StatusOr<Step> MakeStep() const {
    Step step{.cpus_per_task = demand_.cpus_per_task,
              .ids_per_task = demand_.cpus_per_task * job_nodes_.front().ids_per_cpu,
              .gpus_per_task = demand_.gpus_per_task,
              .overlap = request_.overlap,
              .holds_gpus = demand_.names_gpus,
              .gpu_mix = demand_.gpu_mix};
    WEFT_ASSIGN_OR_RETURN(const std::vector<uint32_t> gpus, DealGpus());
    for (size_t i = 0; i < job_nodes_.size(); ++i) {
      const JobNode& job_node = job_nodes_[i];
      const uint32_t cpus = CpusFor(job_node, job_node.tasks, gpus[i]);
      step.nodes.push_back(
          {.slot = job_node.slot,
           .cpus =
               demand_.exact ? First(job_node.cpus, cpus * job_node.ids_per_cpu) : job_node.cpus,
           .gpus = demand_.names_gpus ? PickGpus(job_node, gpus[i]) : job_node.held->Gpus(),
           .memory = std::min(MemoryFor(job_node, job_node.tasks, gpus[i]), job_node.memory),
           .gres = demand_.OtherGresFor(job_node.tasks)});
    }
    DealRanks(step);
    return step;
  }

  const Layout& layout_;
  const Job& job_;
  const StepRequest& request_;
  const ResourceRequest& asked_;
  StepDemand demand_;
  GpuSplit split_;
  std::vector<JobNode> job_nodes_;
  uint32_t least_nodes_ = 1;
  uint32_t most_nodes_ = 1;
  absl::Status shortage_;  // The last shortage found of something other than CPUs.
};

absl::StatusOr<Step> PlanStep(const Layout& layout, const Job& job, const StepRequest& request,
                              const StepDemand& demand, StepSpan others) {
  absl::StatusOr<Step> even =
      StepPlanner(layout, job, request, demand, GpuSplit::kEven).Plan(others);
  if (even.ok() || demand.gpus_in_all == 0) return even;
  return StepPlanner(layout, job, request, demand, GpuSplit::kAny).Plan(others);
}

// The same request, kept off the nodes of `steps`.
StepRequest ApartFrom(StepSpan steps, const Job& job, StepRequest request) {
  std::string& excluded = request.resources.excluded_nodes;
  for (const auto& step : steps) {
    for (const StepNode& node : step->nodes)
      absl::StrAppend(&excluded, excluded.empty() ? "" : ",",
                      job.attempt->allocation->nodes[node.slot].node);
  }
  return request;
}

}  // namespace

absl::StatusOr<Step> LayOutStep(const Layout& layout, const Job& job, const StepRequest& request,
                                size_t earlier_components) {
  WEFT_ASSIGN_OR_RETURN(StepDemand demand, ResolveStepDemand(job, request, JobCpuCounts::kInherit));
  absl::StatusOr<Step> alone = PlanStep(layout, job, request, demand, {});
  // The job's --cpus-per-task and --cpus-per-gpu are only defaults. If the step does not fit with
  // them, try without.
  if (!alone.ok() && (demand.cpus_per_task > 1 || demand.cpus_per_gpu > 0)) {
    WEFT_ASSIGN_OR_RETURN(demand, ResolveStepDemand(job, request, JobCpuCounts::kIgnore));
    alone = PlanStep(layout, job, request, demand, {});
  }
  const StepSpan running = job.attempt->steps;
  if (!alone.ok() || running.empty()) return alone;
  if (earlier_components > 0) {
    absl::StatusOr<Step> apart =
        PlanStep(layout, job, ApartFrom(running.last(earlier_components), job, request), demand,
                 request.overlap ? StepSpan() : running);
    if (apart.ok()) return apart;
  }
  if (request.overlap) return alone;
  absl::StatusOr<Step> beside = PlanStep(layout, job, request, demand, running);
  if (beside.ok()) return beside;
  // The earlier components start only with this one, so they would never make room.
  if (earlier_components > 0 &&
      std::ranges::all_of(running.first(running.size() - earlier_components), &Step::overlap)) {
    return Invalid(beside.status().message(),
                   ", after the step's earlier components have taken theirs");
  }
  return absl::ResourceExhaustedError(
      "Requested nodes are busy: other steps of the job are using them");
}

}  // namespace weft
