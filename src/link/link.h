// One end of the conversation between srun and a shepherd, which outlasts any one connection.
#pragma once

#include <cstdint>
#include <deque>

#include "weft/v1/steps.pb.h"

namespace weft {

// Every frame arrives once and in order, provided that each end writes all of unacknowledged() to
// each new connection.
class Link {
 public:
  // Numbers and keeps the frame, and returns it for writing.
  const v1::StepFrame& Send(v1::StepFrame frame);
  // Returns true if the frame is new, and false for an acknowledgement or a repeat.
  bool Accept(const v1::StepFrame& frame);
  // The frame to write once a numbered frame has been handled.
  v1::StepFrame Acknowledgement() const;

  const std::deque<v1::StepFrame>& unacknowledged() const { return kept_; }
  // Whether the other end is so far behind that no more output should be read.
  bool Full() const;
  bool HasHeard() const { return received_ > 0 || sent_ > kept_.size(); }

 private:
  std::deque<v1::StepFrame> kept_;
  size_t kept_bytes_ = 0;
  uint64_t sent_ = 0;
  uint64_t received_ = 0;
};

}  // namespace weft
