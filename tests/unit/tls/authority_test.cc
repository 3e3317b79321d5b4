#include "tls/authority.h"

#include "tests/unit/support/matchers.h"
#include "tests/unit/support/temporary_directory.h"
#include "tls/certificates.h"
#include "tls/sealing.h"

namespace weft {
namespace {

class AuthorityTest : public testing::Test {
 protected:
  Authority Make(const std::string& name) {
    EXPECT_OK(Authority::Create(directory_ / name, "cluster"));
    return *Authority::Load(directory_ / name);
  }
  static std::string TokenOf(const Authority& authority) {
    agent::TokenClaims claims;
    claims.set_hosts("n[1-2]");
    claims.set_expires(1000);
    return authority.MakeToken(claims, {.controllers = {{"head", "head"}}});
  }

  TemporaryDirectory directory_;
};

TEST_F(AuthorityTest, IsNeverReplaced) {
  const std::string key = Make("a").KeyFor("log");
  EXPECT_FALSE(Authority::Create(directory_ / "a", "cluster").ok());
  EXPECT_EQ(Authority::Load(directory_ / "a")->KeyFor("log"), key);
}

TEST_F(AuthorityTest, TakesOnlyItsOwnTokensForTheirHostsAndTime) {
  const Authority authority = Make("a");
  const std::string token = TokenOf(authority);
  const Time early = FromUnixSeconds(999);
  EXPECT_OK(authority.CheckToken(token, "n2", early));
  EXPECT_FAILS(authority.CheckToken(token, "n3", early), "n[1-2]");
  EXPECT_FAILS(authority.CheckToken(token, "n2", FromUnixSeconds(1001)), "expired");
  EXPECT_FALSE(authority.CheckToken(TokenOf(Make("b")), "n2", early).ok());
  EXPECT_FALSE(authority.CheckToken(token.substr(0, token.size() / 2), "n2", early).ok());
}

TEST_F(AuthorityTest, CertifiesKeysAndNothingElse) {
  const Authority authority = Make("a");
  const std::string key = *PublicKeyOf(*NewPrivateKey());
  EXPECT_OK(ReadCertificate(*authority.CertifyHost("n1", EnrolmentOf(key), key, Duration(60))));
  EXPECT_FALSE(authority.CertifyHost("n1", "e", key.substr(1), Duration(60)).ok());
}

TEST(Sealing, NoticesAnyChangedByteAndAnotherKey) {
  const std::string key(32, 'k');
  const std::string sealed = *Encrypt(key, "a job's environment");
  EXPECT_EQ(*Decrypt(key, sealed), "a job's environment");
  EXPECT_THAT(sealed, testing::Not(testing::HasSubstr("environment")));
  EXPECT_FALSE(Decrypt(std::string(32, 'l'), sealed).ok());
  for (size_t i = 0; i < sealed.size(); ++i) {
    std::string changed = sealed;
    ++changed[i];
    EXPECT_FALSE(Decrypt(key, changed).ok());
    EXPECT_FALSE(Decrypt(key, sealed.substr(0, i)).ok());
  }
}

}  // namespace
}  // namespace weft
