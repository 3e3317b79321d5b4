#include "link/link.h"

#include "link/frames.h"
#include "tests/unit/support/matchers.h"

namespace weft {
namespace {

TEST(Link, WhatIsSentAgainAfterABreakArrivesOnce) {
  Link sender;
  Link receiver;
  std::string received;
  const auto deliver = [&](const v1::StepFrame& frame) {
    received += receiver.Accept(frame) ? frame.data() : "";
  };
  deliver(sender.Send(Frame(v1::StepFrame::OUTPUT, 0, "a")));
  sender.Accept(receiver.Acknowledgement());
  deliver(sender.Send(Frame(v1::StepFrame::OUTPUT, 0, "b")));  // Its acknowledgement is lost,
  sender.Send(Frame(v1::StepFrame::OUTPUT, 0, "c"));           // and so is this.
  EXPECT_EQ(sender.unacknowledged().size(), 2);
  for (const v1::StepFrame& frame : sender.unacknowledged()) deliver(frame);
  sender.Accept(receiver.Acknowledgement());
  EXPECT_EQ(received, "abc");
  EXPECT_TRUE(sender.unacknowledged().empty());
}

}  // namespace
}  // namespace weft
