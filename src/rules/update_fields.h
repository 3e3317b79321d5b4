// Translates between the settings of `scontrol update` and the fields of job_desc.
#pragma once

#include <map>
#include <vector>

#include "core/jobs/job_update.h"
#include "rules/job_desc.h"

namespace weft {

class UpdateFields {
 public:
  // Enters the settings in `desc`, in which nothing is set. A wrong value is left for the core to
  // refuse. A relative TimeLimit is replaced by the limit that the script is shown, so that the job
  // gets no other, even if the request names it twice.
  UpdateFields(std::vector<Setting>& settings, const Job& job, Time now, JobDesc& desc);

  // Enters what the script has changed in `desc` in the settings.
  void WriteBack(JobDesc& desc, const Snapshot& live, const Job& job, ScriptedUpdate& update) const;

 private:
  std::map<Text, LuaValue> asked_;  // The fields before the script ran.
};

}  // namespace weft
