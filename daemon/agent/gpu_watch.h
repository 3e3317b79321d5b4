// Samples of a job's GPUs. They are kept in its keeper's folder, and so outlast the agent.
#pragma once

#include <string>
#include <vector>

#include "exec/nvml.h"
#include "exec/step_folder.h"
#include "model/orders.h"

namespace weft {

class GpuWatch {
 public:
  explicit GpuWatch(const StepFolder& folder) : path_(folder.GpusPath()) {}

  // Does nothing for a job without GPUs on these nodes.
  absl::Status Begin(const Launch& launch) const;
  bool IsOn() const { return Exists(path_); }
  // A suspended job is not idle, and starts afresh when it resumes.
  void SetPaused(bool paused) const;
  // The job is idle only while every one of its GPUs here says so.
  Idleness Add(const std::vector<GpuReading>& readings, const NodeRules& rules) const;
  std::vector<GpuUse> Uses() const;

 private:
  spool::GpuWatch Read() const;
  absl::Status Write(const spool::GpuWatch& watch) const;

  std::string path_;
};

}  // namespace weft
