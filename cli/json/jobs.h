// Jobs and steps as JSON: those that squeue and scontrol show, and those that sacct shows.
#pragma once

#include <vector>

#include "cli/json/schema.h"
#include "cli/slurm/sacct/fields.h"
#include "model/views.h"

namespace weft {

struct JsonExitCode {
  uint32_t status = 0;
  uint32_t signal = 0;
  bool is_pending = false;

  // From "STATUS:SIGNAL".
  static JsonExitCode Of(Text text, bool is_pending = false);
  static const JsonSchema& Schema();
};

// A reason without the details that may follow it, as in "RaisedSignal:9(Killed)". Exporters make a
// series of each value.
Text BareReason(Text reason);
struct JsonJob {
  const JobView* view;
  const ClusterHeader* header;
  const ClusterView* cluster;  // For the sockets and cores of the job's nodes.

  const Job& job() const { return view->job; }
  const JobSpec& spec() const { return *view->job.spec; }
  const ResourceRequest& request() const { return *view->job.request; }
  static const JsonSchema& Schema();
};

std::vector<JsonJob> JsonJobsOf(const JobListing& listing, const ClusterView& cluster);

// Only a job's id and state.
struct JsonJobState {
  const Job* job;
  static const JsonSchema& Schema();
};

struct JsonStep {
  const UsageRow* row;
  static const JsonSchema& Schema();
};

struct JsonPastJob {
  std::vector<UsageRow> rows;  // The job's own, and then those of its steps.

  const UsageRow& row() const { return rows.front(); }
  const Job& job() const { return rows.front().job(); }
  const JobSpec& spec() const { return rows.front().spec(); }
  static const JsonSchema& Schema();
};

}  // namespace weft
