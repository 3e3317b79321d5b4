// The word that squeue shows for each limit. Slurm's follow no one pattern.
#pragma once

#include <string>

#include "model/account_tree.h"

namespace weft {

std::string LimitReason(const Limit& limit, bool of_qos);

}  // namespace weft
