// The reason that squeue shows for each limit. These are Slurm's words, which are irregular.
#pragma once

#include <string>

#include "model/account_tree.h"

namespace weft {

std::string LimitReason(const Limit& limit, bool of_qos);

}  // namespace weft
