#include "cli/json/tres.h"

#include <algorithm>

#include "absl/strings/str_join.h"

namespace weft {
namespace {

// Slurm's fixed ids are the positions here, from 1.
constexpr auto kFixedTres =
    std::to_array<Text>({"cpu", "mem", "energy", "node", "billing", "fs/disk", "vmem", "pages"});

}  // namespace

// Slurm numbers the others from 1001, in its database. Weft has only names, so the id comes from
// the name, and is the same in every answer.
int64_t JsonTres::Id() const {
  constexpr uint32_t kFirstOther = 1001;
  if (const auto* fixed = std::ranges::find(kFixedTres, name); fixed != kFixedTres.end())
    return fixed - kFixedTres.begin() + 1;
  if (name == "gres/gpu") return kFirstOther;
  uint32_t hash = 0;
  for (const char c : name) hash = (hash * 131) + static_cast<unsigned char>(c);
  return kFirstOther + 1 + (hash % 1'000'000'007);
}

const JsonSchema& JsonTres::Schema() {
  using R = const JsonTres&;
  static const JsonSchema kSchema =
      JsonSchema::Of<JsonTres>("tres", {
                                           {"type", [](R r) { return r.Type(); }},
                                           {"name", [](R r) { return r.Subtype(); }},
                                           {"id", [](R r) { return r.Id(); }},
                                           {"count", [](R r) { return r.count; }},
                                       });
  return kSchema;
}

const JsonSchema& JsonTaskTres::Schema() {
  using R = const JsonTaskTres&;
  static const JsonSchema kSchema =
      JsonSchema::Of<JsonTaskTres>("task_tres", {
                                                    {"type", [](R r) { return r.tres.Type(); }},
                                                    {"name", [](R r) { return r.tres.Subtype(); }},
                                                    {"id", [](R r) { return r.tres.Id(); }},
                                                    {"count", [](R r) { return r.tres.count; }},
                                                    {"node", [](R r) { return r.node; }},
                                                    {"task", [](R r) { return r.task; }},
                                                });
  return kSchema;
}

std::vector<JsonTres> JsonTresOf(const TresValues& values) {
  std::vector<JsonTres> list;
  list.reserve(values.size());
  for (const auto& [name, value] : values) list.push_back({name, static_cast<int64_t>(value)});
  return list;
}

std::vector<JsonTres> JsonTresOf(const Tres& tres, const ClusterHeader& header) {
  return JsonTresOf(ParseTresCounts(ShowTres(tres, header)).value_or(TresValues()));
}

std::vector<JsonTres> TrackedJsonTres(const ClusterHeader& header) {
  std::vector<JsonTres> list = {{"cpu"}, {"mem"}, {"node"}, {"billing"}};
  for (const std::string& name : header.tracked_tres) list.push_back({name});
  return list;
}

}  // namespace weft
