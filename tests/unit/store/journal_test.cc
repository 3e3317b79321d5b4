#include "store/journal.h"

#include "codec/stored.h"
#include "os/file.h"
#include "store/archive.h"
#include "tests/unit/support/matchers.h"
#include "tests/unit/support/temporary_directory.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

std::string Bytes(const Job& job) { return Encode(job).SerializeAsString(); }

template <typename Reader>
std::vector<std::string> Read(Reader& reader, const HistoryQuery& query) {
  std::vector<std::string> runs;
  EXPECT_OK(reader.ReadEnded(query, [&](const Job& job) {
    if (query.job.id == kNoJob || PartNamed(query.job, job)) runs.push_back(Bytes(job));
    return true;
  }));
  return runs;
}

// Batches with every kind of change, and more ended jobs than a page holds.
std::vector<ChangeSet> Scenario() {
  TestCluster c("NodeName=n CPUs=700\nPartitionName=p Nodes=n Default=YES\n");
  const std::string array = c.Submit("-a 1-600 --key=first -J \xFF';--");
  c.Do([&](Core& core) {
    for (const StepId& step_id : c.agent_steps())
      core.AcceptReport(TestCluster::kAgent, {step_id, {.peak_memory_bytes = 5}});
    return 0;
  });
  c.Advance(Duration(10));
  c.Control(JobAction::kRequeue, array + "_3");
  c.End(array + "_3", {.exit_code = 2});
  c.Control(JobAction::kCancel, c.Submit("-H -a 1-9") + "_[2-4]");
  c.Submit("-d afterany:" + c.Submit());
  EXPECT_OK(c.Do([](Core& core) { return core.UpdateNodes(Admin(), {"n", "drain", "fan"}); }));
  EXPECT_OK(c.Do([](Core& core) {
    return core.EditPartition(Admin(), {EditKind::kUpdate, "p", {{"MaxTime", "5"}}});
  }));
  return c.commits();
}

class JournalTest : public testing::Test {
 protected:
  TemporaryDirectory directory;
  std::string path = directory / "weft.db";
};

TEST_F(JournalTest, KeepsTheRecordsOfSingleNodesUntilTheirJobIsStoredWhole) {
  TestCluster c("Prolog=/p\nNodeName=n[1-3]\nPartitionName=p Nodes=ALL Default=YES\n");
  const auto journal = *OpenJournal(path);
  c.Submit("-N3");
  size_t committed = 0;
  for (Slot slot = 0; slot < 3; ++slot) {
    c.Do([slot](Core& core) {
      core.AcceptReport(TestCluster::kAgent, {{JobId(1), 0, StepKind::kProlog, slot}, {}});
      return 0;
    });
    while (committed < c.commits().size()) ASSERT_OK(journal->Commit(c.commits()[committed++]));
    EXPECT_EQ(Bytes(journal->Load()->jobs.at(0)), Bytes(c.View("1").job)) << slot;
  }
  c.End("1");
  ASSERT_OK(journal->Commit(c.commits().back()));
  EXPECT_OK(journal->Load());  // It would refuse a record that has outlived its job.
}

TEST_F(JournalTest, AgreesWithThePlainModelAsOfEveryBatch) {
  std::vector<ChangeSet> batches = Scenario();
  const auto journal = *OpenJournal(path);
  for (ChangeSet& batch : batches) {
    batch.epoch = 1;
    ASSERT_OK(journal->Commit(Decode<ChangeSet>(Encode(batch))));
  }
  Archive archive(path);
  MemoryStore model;
  for (const ChangeSet& batch : batches) {
    model.Commit(batch);
    for (HistoryQuery query :
         std::vector<HistoryQuery>{{},
                                   {.earlier_runs = true},
                                   {.ended_since = TestCluster::kStart + Duration(1)},
                                   {.job = *ParseJobRef("1")},
                                   {.job = *ParseJobRef("1_3")},
                                   {.job = *ParseJobRef("4")}}) {
      query.sequence = batch.sequence;
      std::vector<std::string> actual = Read(archive, query);
      std::vector<std::string> expected = Read(model, query);
      std::ranges::sort(actual);
      std::ranges::sort(expected);
      EXPECT_TRUE(actual == expected)
          << "batch " << batch.sequence << ": " << actual.size() << " runs for " << expected.size();
    }
  }
  ChangeSet expected = model.Load();
  expected.epoch = 1;
  EXPECT_EQ(Encode(*(*OpenJournal(path))->Load()).SerializeAsString(),
            Encode(expected).SerializeAsString());
  EXPECT_EQ(*journal->FindSubmission(Uid(1000), "first"), JobId(1));
  EXPECT_EQ(archive.ReadPayload(JobId(1))->script, "#!/bin/sh\n");
}

TEST_F(JournalTest, RefusesAReplacedControllerAndStoresNoPartOfAFailedBatch) {
  const auto old = *OpenJournal(path);
  const auto current = *OpenJournal(path);
  ASSERT_OK(current->Commit({.epoch = 2, .sequence = 1}));
  EXPECT_FAILS(old->Commit({.epoch = 1, .sequence = 2}), "does not follow");
  const StoredSubmission twice{JobId(1), Uid(1), "", std::make_shared<Payload>()};
  EXPECT_FAILS(current->Commit({.epoch = 2, .sequence = 2, .submissions = {twice, twice}}),
               "UNIQUE");
  EXPECT_OK(current->Commit({.epoch = 2, .sequence = 2, .submissions = {twice}}));
}

TEST_F(JournalTest, LeavesAloneWhatItCannotRead) {
  ASSERT_OK(OpenJournal(path));
  ASSERT_OK(
      (*Database::Open(path, Database::Access::kWrite))->RunScript("PRAGMA user_version = 99"));
  EXPECT_FAILS(OpenJournal(path), "format 99, from a later release");
  ASSERT_OK((*Database::Open(directory / "other", Database::Access::kWrite))
                ->RunScript("CREATE TABLE t (x)"));
  EXPECT_FAILS(OpenJournal(directory / "other"), "not a Weft state file");
  ASSERT_OK(WriteFile(directory / "text", std::string(200, 'x'), 0600));
  EXPECT_FAILS(OpenJournal(directory / "text"), "not a database");
  EXPECT_EQ(*ReadFile(directory / "text"), std::string(200, 'x'));
}

}  // namespace
}  // namespace weft
