// Trackable resources as JSON.
#pragma once

#include <string>
#include <vector>

#include "cli/json/schema.h"
#include "cli/options/values.h"
#include "model/tres.h"

namespace weft {

struct JsonTres {
  std::string name;  // As in "gres/gpu".
  int64_t count = 0;

  Text Type() const { return Text(name).substr(0, name.find('/')); }
  Text Subtype() const { return Text(name).substr(std::min(Type().size() + 1, name.size())); }
  int64_t Id() const;
  static const JsonSchema& Schema();
};

// The most or the least that one task has used.
struct JsonTaskTres {
  JsonTres tres;
  std::string node;
  uint32_t task = 0;
  static const JsonSchema& Schema();
};

std::vector<JsonTres> JsonTresOf(const TresValues& values);
// Without those that the cluster does not track.
std::vector<JsonTres> JsonTresOf(const Tres& tres, const ClusterHeader& header);
// Every one that the cluster tracks.
std::vector<JsonTres> TrackedJsonTres(const ClusterHeader& header);

}  // namespace weft
