#include "sched/job_class.h"

#include <algorithm>

#include "base/text.h"
#include "sched/impossibility.h"

namespace weft {
namespace {

PartitionChoice Impossible(Text reason, Text message) {
  return {.shape = {},
          .obstacle = Obstacle{Obstacle::Kind::kImpossible, reason, std::string(message)},
          .footprint = {}};
}

PartitionChoice Choose(const Layout& layout, const std::string& name,
                       const ResourceRequest& request,
                       const absl::StatusOr<ParsedRequest>& parsed) {
  const Cluster& cluster = layout.cluster();
  const Partition* partition = cluster.FindPartition(name);
  if (partition == nullptr) {
    return Impossible("PartitionConfig",
                      absl::StrCat("Invalid partition name specified: there is no partition ",
                                   Quoted(name), cluster.SuggestPartition(name)));
  }
  if (!parsed.ok()) return Impossible("BadConstraints", parsed.status().message());
  const auto demand = ResolveDemand(cluster.settings, *partition, request, *parsed);
  if (!demand.ok()) return Impossible("BadConstraints", demand.status().message());

  Shape shape = MakeShape(layout, *partition, request, *parsed, *demand);
  auto obstacle = CheckLimits(*partition, request, *demand);
  // A job that is over a limit may be impossible as well, which is the graver news.
  if (!obstacle || obstacle->reason == "PartitionTimeLimit") {
    if (auto impossibility = FindImpossibility(layout, shape, request, *parsed))
      obstacle = std::move(impossibility);
  }
  if (!obstacle) obstacle = CheckOpen(*partition);
  return {.shape = std::move(shape),
          .obstacle = std::move(obstacle),
          .footprint = EstimateFootprint(*demand, *parsed)};
}

}  // namespace

std::vector<const Shape*> JobClass::OpenShapes() const {
  std::vector<const Shape*> shapes;
  for (const PartitionChoice& choice : choices) {
    if (choice.shape && !choice.obstacle) shapes.push_back(&*choice.shape);
  }
  std::ranges::stable_sort(shapes, std::greater(),
                           [](const Shape* shape) { return shape->partition->priority_tier; });
  return shapes;
}

const PartitionChoice& JobClass::Best() const {
  return *std::ranges::min_element(choices, {}, [](const PartitionChoice& choice) {
    return choice.obstacle ? static_cast<int>(choice.obstacle->kind) : -1;
  });
}

JobClass Classify(std::shared_ptr<const Layout> layout,
                  std::shared_ptr<const ResourceRequest> request) {
  JobClass result;
  const auto parsed = ParseRequest(layout->cluster(), *request);
  for (const std::string& name : request->partitions)
    result.choices.push_back(Choose(*layout, name, *request, parsed));
  if (result.choices.empty()) {
    result.choices.push_back(Impossible(
        "PartitionConfig",
        "No partition specified or system default partition: name one with --partition"));
  }
  if (parsed.ok()) {
    result.licenses = parsed->licenses;
    result.warnings = parsed->warnings;
  }
  result.layout = std::move(layout);
  result.request = std::move(request);
  return result;
}

}  // namespace weft
