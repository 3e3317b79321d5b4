#include "core/nodes/trust.h"

#include <tuple>

#include "tests/unit/support/matchers.h"
#include "tests/unit/support/test_cluster.h"

namespace weft {
namespace {

class Trust : public testing::Test {
 protected:
  absl::Status Enrol(const std::string& host, const std::string& enrolment, uint64_t token) {
    return c_.Do([&](Core& core) { return core.EnrolHost(host, enrolment, token); });
  }
  uint64_t NewToken() { return c_.snapshot().sequence; }

  TestCluster c_{
      "SlurmctldHost=head LoginHosts=login AdminHosts=desk\nNodeName=n[1-2]\nPartitionName=p "
      "Nodes=ALL Default=YES\n"};
};

TEST_F(Trust, EachKindOfHostSpeaksForItsOwn) {
  c_.Submit("-w n1", User(1000));
  const Snapshot live = c_.snapshot();
  using enum TrustLevel;
  for (const auto& [host, owner, other, root] :
       std::vector<std::tuple<std::string, TrustLevel, TrustLevel, TrustLevel>>{
           {"head", kUser, kUser, kAdministrator},
           {"desk", kUser, kUser, kAdministrator},
           {"login", kUser, kUser, kNone},
           {"n1", kJobOwner, kNone, kNone},
           {"n2", kNone, kNone, kNone},
           {"stranger", kNone, kNone, kNone}}) {
    SCOPED_TRACE(host);
    EXPECT_EQ(TrustLevelOf(live, host, Uid(1000), false), owner);
    EXPECT_EQ(TrustLevelOf(live, host, Uid(1001), false), other);
    EXPECT_EQ(TrustLevelOf(live, host, Uid(0), true), root);
  }
}

TEST_F(Trust, ATokenServesEachHostOnce) {
  const uint64_t token = NewToken();
  EXPECT_OK(Enrol("n1", "first", token));
  EXPECT_OK(Enrol("n1", "first", token));
  EXPECT_OK(Enrol("n2", "other", token));
  EXPECT_FAILS(Enrol("n1", "thief", token), "has joined since the token was made");
  EXPECT_FAILS(Enrol("n3", "stranger", token), "is no NodeName");
  EXPECT_OK(Enrol("n1", "second", NewToken()));
  EXPECT_FAILS(CheckEnrolled(c_.snapshot(), "n1", "first"), "revoked");
}

TEST_F(Trust, RevocationOutlastsARestartAndAnOldToken) {
  const uint64_t token = NewToken();
  ASSERT_OK(Enrol("n1", "first", token));
  EXPECT_OK(CheckEnrolled(c_.snapshot(), "n1", "first"));
  ASSERT_OK(c_.Do([](Core& core) { return core.RevokeHosts("n1"); }));
  c_.Restart();
  EXPECT_FAILS(CheckEnrolled(c_.snapshot(), "n1", "first"), "revoked");
  EXPECT_FAILS(CheckEnrolled(c_.snapshot(), "n1", ""), "revoked");
  EXPECT_FAILS(Enrol("n1", "first", token), "was revoked since");
}

}  // namespace
}  // namespace weft
