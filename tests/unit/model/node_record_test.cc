#include "model/node_record.h"

#include <gtest/gtest.h>

namespace weft {
namespace {

NodeRecord AfterEvents(std::initializer_list<std::pair<NodeEvent, NodeActor>> events) {
  NodeRecord record;
  for (const auto& [event, actor] : events) record = AfterEvent(record, event, {actor, "why"});
  return record;
}

TEST(NodeRecords, ADrainOutlastsTheOutageDuringWhichItWasSet) {
  const NodeRecord both = AfterEvents(
      {{NodeEvent::kSetDown, NodeActor::kResponseCheck}, {NodeEvent::kDrain, NodeActor::kUser}});
  EXPECT_TRUE(both.down && both.drain);
  const NodeRecord back = AfterEvent(both, NodeEvent::kWithdraw, {NodeActor::kResponseCheck});
  EXPECT_FALSE(back.down);
  EXPECT_EQ(back.state(), NodeState::kDrain);
  EXPECT_TRUE(AfterEvent(both, NodeEvent::kResume, {}).InService());
}

TEST(NodeRecords, ACheckNeitherReplacesNorLiftsWhatAnotherHasSet) {
  EXPECT_TRUE(AfterEvents({{NodeEvent::kDrain, NodeActor::kEpilog},
                           {NodeEvent::kDrain, NodeActor::kHealthCheck},
                           {NodeEvent::kWithdraw, NodeActor::kHealthCheck}})
                  .IsSetBy(NodeActor::kEpilog));
}

TEST(NodeRecords, AUserWithTheNameOfACheckIsNotThatCheck) {
  const NodeRecord drained =
      AfterEvent({}, NodeEvent::kDrain, {.reason = "fan", .user = "weftd", .uid = Uid(900)});
  EXPECT_EQ(StatusOf(drained).set_by, "weftd");
  EXPECT_FALSE(AfterEvent(drained, NodeEvent::kWithdraw, {NodeActor::kHardwareCheck}).InService());
}

TEST(NodeRecords, AreReadFromTheStatusThatEarlierFormatsStored) {
  for (const auto& [name, actor] : std::initializer_list<std::pair<std::string, NodeActor>>{
           {"root", NodeActor::kUser},
           {"slurm.conf", NodeActor::kConfiguration},
           {"weftctld", NodeActor::kResponseCheck},
           {"weftd", NodeActor::kHardwareCheck},
           {"HealthCheckProgram", NodeActor::kHealthCheck},
           {"Prolog", NodeActor::kProlog},
           {"Epilog", NodeActor::kEpilog},
           {"job 12", NodeActor::kJobFault}}) {
    const NodeStatus status{"n1", NodeState::kDrain, "why", name, Uid(0), FromUnixSeconds(5), "b"};
    EXPECT_TRUE(RecordOf(status).IsSetBy(actor)) << name;
    EXPECT_TRUE(StatusOf(RecordOf(status)) == status) << name;
  }
}

}  // namespace
}  // namespace weft
