#include "daemon/controller/attend_calls.h"

#include "tests/unit/support/matchers.h"

namespace weft {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

TEST(AttendCalls, AnOpenCallIsAFreshSignEachTime) {
  AttendCalls calls;
  calls.NoteBegun(JobId(7), ClientSign::Kind::kConnected);
  calls.NoteBegun(JobId(7), ClientSign::Kind::kConnected);
  calls.NoteEnded(JobId(7), ClientSign::Kind::kConnected, Duration(1));
  for (const Duration now : {Duration(10), Duration(1000)}) {
    EXPECT_THAT(calls.TakeSigns(now),
                ElementsAre(FieldsAre(JobId(7), ClientSign::Kind::kConnected, Duration())));
  }
}

TEST(AttendCalls, AnEndedCallIsOneSignWithItsAge) {
  AttendCalls calls;
  calls.NoteBegun(JobId(7), ClientSign::Kind::kActive);
  calls.NoteEnded(JobId(7), ClientSign::Kind::kActive, Duration(10));
  EXPECT_THAT(calls.TakeSigns(Duration(25)),
              ElementsAre(FieldsAre(JobId(7), ClientSign::Kind::kActive, Duration(15))));
  EXPECT_THAT(calls.TakeSigns(Duration(26)), testing::IsEmpty());
}

}  // namespace
}  // namespace weft
