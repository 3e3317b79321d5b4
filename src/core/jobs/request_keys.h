// The keys of `scontrol update JobId=...` that change only what a waiting job asks for.
#pragma once

#include <span>

#include "base/status.h"
#include "model/resources.h"

namespace weft {

struct RequestKey {
  Text name;
  absl::Status (*set)(Text value, ResourceRequest& request);
};

std::span<const RequestKey> RequestKeys();
// Takes the name in any letter case. Null if there is no such key.
const RequestKey* FindRequestKey(Text name);

}  // namespace weft
