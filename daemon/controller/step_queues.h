// Queues the CreateStep calls that wait for the same resources in the same job.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "weft/v1/controller.pb.h"

namespace weft {

// Only the call that holds a queue's lock asks the core again when the job changes. Otherwise the
// end of each step would make each of a thousand waiting sruns ask again.
class StepQueues {
 public:
  std::shared_ptr<std::timed_mutex> QueueOf(v1::StepRequest request) {
    request.clear_name();
    request.clear_patience();
    request.clear_idempotency_key();
    const std::scoped_lock lock(mutex_);
    if (queues_.size() >= sweep_at_) {
      std::erase_if(queues_, [](const auto& entry) { return entry.second.use_count() == 1; });
      sweep_at_ = 2 * (queues_.size() + 1);
    }
    std::shared_ptr<std::timed_mutex>& queue = queues_[request.SerializeAsString()];
    if (!queue) queue = std::make_shared<std::timed_mutex>();
    return queue;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<std::timed_mutex>> queues_;
  size_t sweep_at_ = 0;
};

}  // namespace weft
