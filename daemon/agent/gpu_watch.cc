#include "daemon/agent/gpu_watch.h"

#include <algorithm>

#include "codec/job.h"

namespace weft {
namespace {

const GpuSample* SampleOf(const v1::Device& device, const std::vector<GpuReading>& readings) {
  const auto found = std::ranges::find_if(readings, [&device](const GpuReading& reading) {
    return device.uuid().empty() ? std::ranges::is_permutation(reading.gpu.files, device.files())
                                 : reading.gpu.uuid == device.uuid();
  });
  return found == readings.end() ? nullptr : &found->sample;
}

}  // namespace

spool::GpuWatch GpuWatch::Read() const {
  spool::GpuWatch watch;
  return watch.ParseFromString(ReadFile(path_).value_or("")) &&
                 watch.uses_size() == watch.devices_size()
             ? watch
             : spool::GpuWatch();
}

absl::Status GpuWatch::Write(const spool::GpuWatch& watch) const {
  return watch.uses().empty() ? absl::OkStatus()
                              : ReplaceFile(path_, watch.SerializeAsString(), 0600);
}

absl::Status GpuWatch::Begin(const Launch& launch) const {
  spool::GpuWatch watch;
  for (const LaunchNode& node : launch.nodes) {
    const NodeAllocation& held = node.held;
    held.Gpus().ForEach([&](uint32_t number) {
      const Device* device = FindDevice(held.devices, kGpu, number);
      *watch.add_uses() = Encode(GpuUse{held.node, number});
      *watch.add_devices() = Encode(device == nullptr ? Device() : *device);
    });
  }
  return Write(watch);
}

void GpuWatch::SetPaused(bool paused) const {
  spool::GpuWatch watch = Read();
  if (watch.paused() == paused) return;
  watch.set_paused(paused);
  watch.clear_idle_for();
  Write(watch).IgnoreError();
}

Idleness GpuWatch::Add(const std::vector<GpuReading>& readings, const NodeRules& rules) const {
  spool::GpuWatch watch = Read();
  if (watch.paused() || watch.uses().empty()) return Idleness::kBusy;
  bool idle = true;
  for (int i = 0; i < watch.uses_size(); ++i) {
    const GpuSample* sample = SampleOf(watch.devices(i), readings);
    idle &= sample != nullptr && sample->percent && *sample->percent < rules.idle_gpu.percent;
    if (sample == nullptr) continue;
    v1::GpuUse& use = *watch.mutable_uses(i);
    use.set_samples(use.samples() + (sample->percent ? 1 : 0));
    use.set_percent_sum(use.percent_sum() + sample->percent.value_or(0));
    use.set_peak_memory_bytes(std::max(use.peak_memory_bytes(), sample->used_bytes));
    use.set_total_memory_bytes(std::max(use.total_memory_bytes(), sample->total_bytes));
  }
  idle ? watch.set_idle_for(
             watch.has_idle_for() ? watch.idle_for() + rules.gpu_sample_interval.count() : 0)
       : watch.clear_idle_for();
  Write(watch).IgnoreError();
  const auto past = [&watch](Duration limit) {
    return limit > Duration() && Duration(watch.idle_for()) >= limit;
  };
  if (past(rules.idle_gpu.cancel_after)) return Idleness::kOverdue;
  return past(rules.idle_gpu.warn_after) ? Idleness::kIdle : Idleness::kBusy;
}

std::vector<GpuUse> GpuWatch::Uses() const {
  std::vector<GpuUse> uses;
  codec::Get(Read().uses(), uses);
  return uses;
}

}  // namespace weft
