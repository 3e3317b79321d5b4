#include "policy/parsed_request.h"

#include <algorithm>
#include <set>
#include <span>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/hostlist.h"
#include "base/text.h"

namespace weft {
namespace {

// The smallest scratch space, since a file system needs room for its own metadata.
constexpr Mib kLeastScratch(16);

// Keeps every product of two or three counts far from overflow.
constexpr uint32_t kMaxPerNode = 65'535;
constexpr uint32_t kMaxTasks = 1U << 24U;

absl::Status CheckSizes(const ResourceRequest& request) {
  const std::initializer_list<std::tuple<Text, uint32_t, uint32_t>> counts = {
      {"nodes", std::max(request.min_nodes, request.max_nodes), kMaxHosts},
      {"ntasks", request.tasks, kMaxTasks},
      {"ntasks-per-node", request.tasks_per_node, kMaxPerNode},
      {"ntasks-per-socket", request.tasks_per_socket, kMaxPerNode},
      {"ntasks-per-core", request.tasks_per_core, kMaxPerNode},
      {"ntasks-per-gpu", request.tasks_per_gpu, kMaxPerNode},
      {"cpus-per-task", request.cpus_per_task, kMaxPerNode},
      {"cpus-per-gpu", request.cpus_per_gpu, kMaxPerNode},
      {"mincpus", request.min_cpus_per_node, kMaxPerNode},
      {"sockets-per-node", request.sockets_per_node, kMaxPerNode},
      {"cores-per-socket", request.cores_per_socket, kMaxPerNode},
      {"threads-per-core", request.threads_per_core, kMaxPerNode}};
  for (const auto& [option, count, limit] : counts) {
    if (count > limit)
      return Invalid("Invalid request: --", option, "=", count, " is over the limit of ", limit);
  }
  const auto in_range = [](Mib size) { return size >= Mib() && size <= kLargestSize; };
  if (!in_range(request.memory.size) || !in_range(request.tmp_disk) ||
      request.memory.basis > MemoryBasis::kPerGpu) {
    return Invalid("Invalid request: a size is not between 0 and ", FormatSize(kLargestSize));
  }
  if (request.gres_binding > GresBinding::kDisable)
    return Invalid("Invalid request: unknown --gres-flags");
  constexpr Text kBadTime = "Requested time limit is invalid (missing or exceeds some limit): ";
  for (const Duration limit : {request.time_limit, request.least_time}) {
    if (limit < Duration() || limit > kUnlimited)
      return Invalid(kBadTime, limit.count(), " seconds");
  }
  if (request.time_limit > Duration() && request.least_time > request.time_limit)
    return Invalid("Invalid time_min specification: --time-min is ",
                   FormatClock(request.least_time), ", which is above the time limit of ",
                   FormatClock(request.time_limit));
  return absl::OkStatus();
}

absl::Status CheckGres(const Cluster& cluster, const ResourceCount& gres) {
  if (gres.name == kGpu && gres.count > kMaxPerNode) {
    return Invalid(gres.count, " GPUs are over the limit of ", kMaxPerNode);
  }
  const std::vector<std::string>& known = cluster.settings.gres_types;
  const auto offers = [&gres](const Node& node) {
    return std::ranges::find(node.gres, gres.name, &Gres::name) != node.gres.end();
  };
  if (gres.count == 0 || std::ranges::find(known, gres.name) != known.end() ||
      std::ranges::any_of(cluster.nodes, offers)) {
    return absl::OkStatus();
  }
  return Invalid("the cluster has no ", Quoted(gres.name), DidYouMean(gres.name, known));
}

absl::Status CheckShards(const ParsedRequest& parsed) {
  const auto kinds = std::ranges::count(parsed.gres_per_node, kShard, &ResourceCount::name) +
                     std::ranges::count(parsed.gres_per_task, kShard, &ResourceCount::name);
  if (kinds > 1)
    return Invalid("a job can ask for only one type of shard, since its shards come from one GPU");
  const bool has_gpus = parsed.gpus_per_job.count > 0 || parsed.gpus_per_task.count > 0 ||
                        std::ranges::count(parsed.gres_per_node, kGpu, &ResourceCount::name) > 0;
  return kinds > 0 && has_gpus ? Invalid("a job can ask for GPUs or for shards, but not both")
                               : absl::OkStatus();
}

void AddScratch(const ScratchRules& rules, const ResourceRequest& request, ParsedRequest& parsed) {
  if (rules.gres.empty()) return;
  const Mib size = ScratchQuota(rules, request);
  for (const ResourceCount& gres : parsed.gres_per_node) {
    if (gres.name == rules.gres && gres.count < kLeastScratch.bytes())
      parsed.warnings.push_back(
          absl::StrCat("--gres=", gres.name, " is in bytes, so the job gets the minimum, ",
                       FormatSize(size), "; add a unit, as in ", gres.name, ":200G"));
  }
  std::erase_if(parsed.gres_per_node,
                [&rules](const ResourceCount& gres) { return gres.name == rules.gres; });
  parsed.gres_per_node.push_back({rules.gres, "", size.bytes()});
}

absl::StatusOr<std::vector<ResourceCount>> ParseKnownGpus(const Cluster& cluster, Text text) {
  WEFT_ASSIGN_OR_RETURN(std::vector<ResourceCount> gpus, ParseGpus(text));
  for (const ResourceCount& each : gpus) WEFT_RETURN_IF_ERROR(CheckGres(cluster, each));
  return gpus;
}

// Leaves in `parsed` what the four --gpus options ask for. Its gres_per_node must hold --gres.
absl::Status ParseGpuOptions(const Cluster& cluster, const ResourceRequest& request,
                             ParsedRequest& parsed) {
  WEFT_ASSIGN_OR_RETURN(auto per_node, ParseKnownGpus(cluster, request.gpus_per_node));
  WEFT_ASSIGN_OR_RETURN(auto per_socket, ParseKnownGpus(cluster, request.gpus_per_socket));
  WEFT_ASSIGN_OR_RETURN(auto per_job, ParseKnownGpus(cluster, request.gpus));
  WEFT_ASSIGN_OR_RETURN(auto per_task, ParseKnownGpus(cluster, request.gpus_per_task));
  parsed.gpus_per_job = TotalGpus(per_job);
  parsed.gpus_per_task = TotalGpus(per_task);
  if (!per_socket.empty() && per_node.empty()) {
    if (request.sockets_per_node == 0) return Invalid("--gpus-per-socket needs --sockets-per-node");
    for (ResourceCount& each : per_socket) each.count *= request.sockets_per_node;
    per_node = std::move(per_socket);
  }
  const auto is_gpu = [](const ResourceCount& gres) { return gres.name == kGpu; };
  if (per_node.empty() && std::ranges::none_of(parsed.gres_per_node, is_gpu)) {
    if (per_task.size() > 1) {
      std::erase_if(per_task, [](const ResourceCount& each) { return each.type.empty(); });
      parsed.gres_per_task = std::move(per_task);
    } else if (per_job.size() > 1) {
      WEFT_ASSIGN_OR_RETURN(per_node, GpusOnEachNode(per_job, std::max(request.min_nodes, 1U)));
    }
  }
  if (!per_node.empty()) std::erase_if(parsed.gres_per_node, is_gpu);
  parsed.gres_per_node.insert(parsed.gres_per_node.end(), per_node.begin(), per_node.end());
  return absl::OkStatus();
}

absl::Status ParseAllGres(const Cluster& cluster, const ResourceRequest& request,
                          const std::vector<ResourceCount>& per_task, ParsedRequest& parsed) {
  WEFT_ASSIGN_OR_RETURN(parsed.gres_per_node, ParseGres(request.gres));
  WEFT_RETURN_IF_ERROR(ParseGpuOptions(cluster, request, parsed));
  parsed.gres_per_task.insert(parsed.gres_per_task.end(), per_task.begin(), per_task.end());
  WEFT_RETURN_IF_ERROR(CheckShards(parsed));
  AddScratch(cluster.settings.node_rules.scratch, request, parsed);
  for (const ResourceCount& gres : per_task) {
    if (std::ranges::count(parsed.gres_per_node, gres.name, &ResourceCount::name) > 0)
      return Invalid("the job has ", Quoted(gres.name), " for each node, and so not for each task");
  }
  for (std::vector<ResourceCount>* list : {&parsed.gres_per_node, &parsed.gres_per_task}) {
    std::ranges::stable_sort(*list, {},
                             [](const ResourceCount& gres) { return gres.type.empty(); });
    for (const ResourceCount& gres : *list) WEFT_RETURN_IF_ERROR(CheckGres(cluster, gres));
  }
  return absl::OkStatus();
}

absl::Status ParseLicenseChoices(const Settings& settings, Text text, ParsedRequest& parsed) {
  constexpr size_t kMostChoices = 8;
  const std::vector<Text> choices = absl::StrSplit(text, '|');
  if (choices.size() > 1 && absl::StrContains(text, ','))
    return Invalid("a list joins its licences with either ',' or '|'");
  if (choices.size() > kMostChoices)
    return Invalid("it has ", choices.size(), " choices, and the limit is ", kMostChoices);
  WEFT_ASSIGN_OR_RETURN(parsed.licenses, ParseKnownLicenses(settings, choices.front()));
  for (const Text choice : std::span(choices).subspan(1)) {
    WEFT_ASSIGN_OR_RETURN(const auto other, ParseKnownLicenses(settings, choice));
    if (other.empty() || parsed.licenses.empty()) return Invalid("one of its choices is empty");
    parsed.other_licenses.push_back(other.front());
  }
  return absl::OkStatus();
}

// Licences belong to no node, so the job's count of tasks has to be known before it is placed.
absl::Status AddLicensesOfTasks(const Settings& settings, const ResourceRequest& request,
                                const std::vector<ResourceCount>& per_task, ParsedRequest& parsed) {
  if (per_task.empty()) return absl::OkStatus();
  if (!parsed.other_licenses.empty())
    return Invalid("a choice with '|' does not go with --tres-per-task");
  if (request.tasks == 0 && (request.max_nodes > request.min_nodes || request.tasks_per_gpu > 0 ||
                             request.tasks_per_socket > 0 || !request.gpus_per_task.empty()))
    return Invalid("licences in --tres-per-task need --ntasks here");
  const int64_t tasks = request.tasks > 0 ? request.tasks
                                          : int64_t{std::max(request.min_nodes, 1U)} *
                                                std::max(request.tasks_per_node, 1U);
  for (const ResourceCount& each : per_task)
    AddResource(parsed.licenses,
                {each.name, "", std::min<int64_t>(each.count * tasks, kLargestCount)});
  return ParseKnownLicenses(settings, FormatLicenses(parsed.licenses)).status();
}

// A feature that no node has is an error only if the constraint cannot be met without it.
absl::StatusOr<Constraint> ParseKnownConstraint(const Cluster& cluster, Text text,
                                                std::vector<std::string>& warnings) {
  WEFT_ASSIGN_OR_RETURN(Constraint constraint, ParseConstraint(text));
  if (constraint.features_named.empty()) return constraint;
  std::set<std::string> known;
  for (const Node& node : cluster.nodes) known.insert(node.features.begin(), node.features.end());
  const auto unknown =
      std::ranges::find_if(constraint.features_named,
                           [&known](const std::string& name) { return !known.contains(name); });
  if (unknown == constraint.features_named.end()) return constraint;

  const auto possible = [&cluster](const FeatureTest& test) {
    return std::ranges::any_of(cluster.nodes,
                               [&test](const Node& node) { return test.Passes(node.features); });
  };
  const std::string problem = absl::StrCat("no node has the feature ", Quoted(*unknown),
                                           DidYouMean(*unknown, {known.begin(), known.end()}));
  if (!possible(constraint.every_node) ||
      !std::ranges::all_of(constraint.quotas, possible, &Constraint::Quota::test) ||
      (!constraint.one_of.empty() && std::ranges::none_of(constraint.one_of, possible))) {
    return Invalid(problem);
  }
  warnings.push_back(problem);
  return constraint;
}

absl::Status ParseNodeLists(const Cluster& cluster, const ResourceRequest& request,
                            ParsedRequest& parsed) {
  WEFT_ASSIGN_OR_RETURN(parsed.required_nodes, cluster.ResolveNodes(request.required_nodes));
  WEFT_ASSIGN_OR_RETURN(parsed.excluded_nodes, cluster.ResolveNodes(request.excluded_nodes));
  for (const NodeIndex node : parsed.required_nodes) {
    if (std::ranges::binary_search(parsed.excluded_nodes, node)) {
      return Invalid(cluster.nodes[node].name, " is both required and excluded");
    }
  }
  const auto is_below_list = [&parsed](uint32_t count) {
    return count > 0 && count < parsed.required_nodes.size();
  };
  parsed.chooses_among_listed = is_below_list(request.max_nodes) || is_below_list(request.tasks);
  if (!parsed.chooses_among_listed) return absl::OkStatus();
  parsed.excluded_nodes.clear();
  for (NodeIndex node = 0; node < cluster.nodes.size(); ++node) {
    if (!std::ranges::binary_search(parsed.required_nodes, node))
      parsed.excluded_nodes.push_back(node);
  }
  parsed.required_nodes.clear();
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<ResourceCount>> ParseKnownLicenses(const Settings& settings, Text text) {
  WEFT_ASSIGN_OR_RETURN(std::vector<ResourceCount> licenses, ParseLicenses(text));
  for (const ResourceCount& license : licenses) {
    const auto pool = std::ranges::find(settings.licenses, license.name, &ResourceCount::name);
    if (pool == settings.licenses.end())
      return Invalid("the cluster has no licence ", Quoted(license.name));
    if (license.count > pool->count) {
      return Invalid("the job asks for ", license.count, " of ", license.name,
                     ", but the cluster has only ", pool->count);
    }
  }
  return licenses;
}

Mib ScratchQuota(const ScratchRules& rules, const ResourceRequest& request) {
  if (rules.gres.empty()) return {};
  Mib size = request.tmp_disk > Mib() ? request.tmp_disk : rules.default_size;
  for (const ResourceCount& gres : ParseGres(request.gres).value_or(std::vector<ResourceCount>())) {
    if (gres.name == rules.gres) size = Mib(((gres.count - 1) / Mib(1).bytes()) + 1);
  }
  return std::clamp(size, kLeastScratch, kLargestSize);
}

absl::StatusOr<ParsedRequest> ParseRequest(const Cluster& cluster, const ResourceRequest& request) {
  constexpr Text kBadFeature = "Invalid feature specification";
  constexpr Text kBadLicense = "Invalid license specification";
  ParsedRequest parsed;
  WEFT_RETURN_IF_ERROR(CheckSizes(request));
  WEFT_ASSIGN_OR_RETURN(const OtherTres per_task,
                        WithContext("Invalid Trackable RESource (TRES) specification",
                                    ParseOtherTres(request.tres_per_task)));
  WEFT_RETURN_IF_ERROR(WithContext("Invalid generic resource (gres) specification",
                                   ParseAllGres(cluster, request, per_task.gres, parsed)));
  WEFT_RETURN_IF_ERROR(
      WithContext(kBadLicense, ParseLicenseChoices(cluster.settings, request.licenses, parsed)));
  WEFT_RETURN_IF_ERROR(WithContext(
      kBadLicense, AddLicensesOfTasks(cluster.settings, request, per_task.licenses, parsed)));
  if (request.segment > 0 && std::ranges::none_of(cluster.switches, &Switch::block_size))
    parsed.warnings.emplace_back("--segment has no effect: the cluster has no block topology");
  if (request.switches > 0 && cluster.switches.empty())
    parsed.warnings.emplace_back("--switches has no effect: the cluster has no topology");
  if (request.exclusive_leaves && cluster.switches.empty())
    parsed.warnings.emplace_back(
        "--exclusive=topo takes only whole nodes: the cluster has no topology");
  if (!request.node_counts.empty()) {
    WEFT_ASSIGN_OR_RETURN(parsed.node_counts, WithContext("Node count specification invalid",
                                                          IndexSet::Parse(request.node_counts)));
  }
  WEFT_ASSIGN_OR_RETURN(
      parsed.constraint,
      WithContext(kBadFeature, ParseKnownConstraint(cluster, request.constraint, parsed.warnings)));
  WEFT_ASSIGN_OR_RETURN(
      parsed.prefer,
      WithContext(kBadFeature, ParseKnownConstraint(cluster, request.prefer, parsed.warnings)));
  parsed.tries_prefer_alone =
      !parsed.prefer.IsPlain() || (!request.prefer.empty() && !request.constraint.empty() &&
                                   cluster.settings.interface().prefer_replaces_constraint);
  if (!request.batch_features.empty()) {
    WEFT_ASSIGN_OR_RETURN(
        Constraint batch,
        WithContext(kBadFeature,
                    ParseKnownConstraint(cluster, request.batch_features, parsed.warnings)));
    if (!batch.IsPlain())
      return Invalid(kBadFeature, ": --batch is for one node, and so has no brackets or counts");
    parsed.batch_host = std::move(batch.every_node);
  }
  WEFT_RETURN_IF_ERROR(
      WithContext("Invalid node name specified", ParseNodeLists(cluster, request, parsed)));
  return parsed;
}

}  // namespace weft
