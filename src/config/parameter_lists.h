// Keys such as SchedulerParameters, whose value is a list of separate options.
#pragma once

#include "config/key_table.h"

namespace weft {

// Reports the options of such a key that Weft does not act on. One that only tunes Slurm's
// internals earns a note, which begins with `note`. Any other earns a warning.
void ReportParameters(const ConfigField& field, const std::vector<std::string>& options, Text note);

}  // namespace weft
