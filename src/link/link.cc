#include "link/link.h"

#include "link/frames.h"

namespace weft {

const v1::StepFrame& Link::Send(v1::StepFrame frame) {
  frame.set_number(++sent_);
  kept_bytes_ += frame.data().size();
  return kept_.emplace_back(std::move(frame));
}

bool Link::Accept(const v1::StepFrame& frame) {
  if (frame.kind() == v1::StepFrame::ACKNOWLEDGE) {
    for (; !kept_.empty() && kept_.front().number() <= frame.value(); kept_.pop_front())
      kept_bytes_ -= kept_.front().data().size();
  }
  if (frame.number() != received_ + 1) return false;
  ++received_;
  return true;
}

v1::StepFrame Link::Acknowledgement() const {
  return Frame(v1::StepFrame::ACKNOWLEDGE, 0, "", received_);
}

bool Link::Full() const {
  constexpr size_t kWindowBytes = size_t{1} << 20U;
  constexpr size_t kWindowFrames = 256;
  return kept_bytes_ >= kWindowBytes || kept_.size() >= kWindowFrames;
}

}  // namespace weft
