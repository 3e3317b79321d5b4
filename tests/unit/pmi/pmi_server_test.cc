#include "pmi/pmi_server.h"

#include "absl/strings/str_format.h"
#include "tests/unit/support/matchers.h"

namespace weft {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::vector<std::string> Say(PmiServer& server, uint32_t rank, const std::string& bytes) {
  std::vector<std::string> replies;
  for (const auto& [to, reply] : server.Receive(rank, bytes).replies)
    replies.push_back(absl::StrCat(to, ":", reply));
  return replies;
}

std::string Framed(const std::string& text) { return absl::StrFormat("%-6d%s", text.size(), text); }

TEST(Pmi, RanksExchangeValuesAcrossABarrier) {
  PmiServer server("job", {0, 0, 1, 1, 2});
  EXPECT_THAT(Say(server, 0, "cmd=put kvsname=job key=a val"), IsEmpty());
  EXPECT_THAT(Say(server, 0, "ue=x=1\ncmd=barrier_in\n"), ElementsAre("0:cmd=put_result rc=0\n"));
  for (const uint32_t rank : {1, 2, 3})
    EXPECT_THAT(Say(server, rank, "cmd=barrier_in\n"), IsEmpty());
  EXPECT_EQ(Say(server, 4, "cmd=barrier_in\n").size(), 5);
  EXPECT_THAT(
      Say(server, 4, "cmd=get key=a\ncmd=get key=b\ncmd=get key=PMI_process_mapping\n"),
      ElementsAre("4:cmd=get_result rc=0 value=x=1\n", "4:cmd=get_result rc=-1 msg=key_not_found\n",
                  "4:cmd=get_result rc=0 value=(vector,(0,2,2),(2,1,1))\n"));
}

TEST(Pmi, TheSecondVersionEscapesValuesAndWaitsForNodeAttributes) {
  PmiServer server("job", {0, 0});
  for (const uint32_t rank : {0, 1}) Say(server, rank, "cmd=init pmi_version=2 pmi_subversion=0\n");
  EXPECT_THAT(Say(server, 1, Framed("cmd=info-getnodeattr;key=k;wait=TRUE;thrid=7;")), IsEmpty());
  EXPECT_THAT(
      Say(server, 0, Framed("cmd=info-putnodeattr;key=k;value=a;;b;")),
      ElementsAre(
          "0:" + Framed("cmd=info-putnodeattr-response;rc=0;"),
          "1:" + Framed("cmd=info-getnodeattr-response;thrid=7;rc=0;found=TRUE;value=a;;b;")));
  EXPECT_THAT(server.Receive(0, "not a length").complaint, testing::HasSubstr("is not PMI"));
}

TEST(Pmi, ATaskRunsOneProgramAfterAnotherInEitherVersion) {
  PmiServer server("job", {0});
  EXPECT_EQ(server.Receive(0, "cmd=init pmi_version=2 pmi_subversion=0\n").initialized, true);
  EXPECT_EQ(server.Receive(0, Framed("cmd=job-getid;")).initialized, std::nullopt);
  EXPECT_EQ(server.Receive(0, Framed("cmd=finalize;")).initialized, false);
  EXPECT_EQ(server.Receive(0, "cmd=init pmi_version=1 pmi_subversion=1\n").initialized, true);
  EXPECT_EQ(server.Receive(0, "cmd=finalize\n").initialized, false);
}

}  // namespace
}  // namespace weft
