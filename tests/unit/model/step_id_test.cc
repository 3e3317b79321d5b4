#include "model/step_id.h"

#include <gtest/gtest.h>

namespace weft {
namespace {

TEST(StepIds, HaveTheCodesThatReleasedAgentsUse) {
  const JobId job(7);
  for (const auto& [id, code] : std::initializer_list<std::pair<StepId, uint32_t>>{
           {{job, 2, StepKind::kBatch}, 0},
           {{job, 2, StepKind::kSrun, 1}, 1},
           {{job, 2, StepKind::kSrun, kMaxSrunSteps}, 0x7FFFFFFE},
           {{job, 2, StepKind::kExtern}, 0x7FFFFFFF},
           {{job, 2, StepKind::kProlog, 3}, 0x80000003},
           {{job, 2, StepKind::kEpilog, 0}, 0xA0000000},
           {{job, 2, StepKind::kHealthCheck, 9}, 0xC0000009}}) {
    EXPECT_EQ(StepCode(id), code);
    EXPECT_TRUE(StepIdFromCode(job, 2, code) == id) << code;
  }
}

}  // namespace
}  // namespace weft
