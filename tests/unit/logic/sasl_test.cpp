#include "security/sasl.h"

#include <absl/strings/escaping.h>

#include "security/scram.h"
#include "tests/unit/fixtures.h"

namespace paceline {
namespace {

std::string decoded_base64(const std::string& text) {
  std::string bytes;
  EXPECT_TRUE(absl::Base64Unescape(text, &bytes));
  return bytes;
}

TEST(Scram, AgreesWithTheExampleInRfc7677) {
  constexpr auto mechanism = ScramMechanism::sha_256;
  const std::string salt = decoded_base64("W22ZaJ0SNY7soEsUEjb6gQ==");
  const std::string nonce = "rOprNGfwEbeRWgbNEkqO%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0";
  const std::string transcript = "n=user,r=rOprNGfwEbeRWgbNEkqO,r=" + nonce +
                                 ",s=W22ZaJ0SNY7soEsUEjb6gQ==,i=4096,c=biws,r=" + nonce;

  const ScramCredential stored =
      credential_from(mechanism, salt_password(mechanism, "pencil", salt, 4096), salt, 4096);

  EXPECT_EQ(absl::Base64Escape(scram_hmac(mechanism, stored.server_key, transcript)),
            "6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=");
  std::string client_key = decoded_base64("dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ=");
  const std::string signature = scram_hmac(mechanism, stored.stored_key, transcript);
  for (std::size_t i = 0; i < client_key.size(); ++i)
    client_key[i] = static_cast<char>(client_key[i] ^ signature.at(i));
  EXPECT_EQ(scram_hash(mechanism, client_key), stored.stored_key);
}

TEST(Scram, AProofHoldsForOneExchangeAndTheServerMustProveItselfToo) {
  const Login login{"SCRAM-SHA-512", "a,b=c", "pencil"};
  UserDirectory users;
  users.add_node(login);
  SaslClient client(login);
  SaslServer server(login.mechanism, users);
  const std::string first = client.first_token();
  const std::string proof = must(client.answer(must(server.answer({}, first)))).value_or("");

  SaslServer later(login.mechanism, users);
  EXPECT_TRUE(later.answer({}, first));
  EXPECT_FALSE(later.answer({}, proof));
  EXPECT_FALSE(later.is_complete());

  const std::string signature = must(server.answer({}, proof));
  EXPECT_TRUE(server.is_complete());
  EXPECT_EQ(server.user(), login.user);
  EXPECT_THAT(complaint_of(client.answer("v=AAAA")), HasSubstr("does not know the password"));
  EXPECT_EQ(must(client.answer(signature)), std::nullopt);
}

TEST(Jaas, TakesQuotesEscapesAndBareWords) {
  EXPECT_EQ(must(parse_jaas(R"(x.PlainLoginModule required username = bob
                               password="a \"b\"; c=\\" user_eve='"' ; )")),
            (Properties{{"username", "bob"}, {"password", R"(a "b"; c=\)"}, {"user_eve", "\""}}));
  EXPECT_TRUE(must(parse_jaas("x.ScramLoginModule required;")).empty());
}

TEST(Jaas, NoComplaintQuotesTheText) {
  for (const char* text : {"secret", "secret required;", "x.PlainLoginModule required secret;",
                           "x.PlainLoginModule required password=\"secret;",
                           "x.PlainLoginModule required password=\"secret\"",
                           "x.PlainLoginModule required; password=secret;"}) {
    EXPECT_THAT(complaint_of(parse_jaas(text)),
                testing::AllOf(HasSubstr("sasl.jaas.config"), testing::Not(HasSubstr("secret"))));
  }
}

}  // namespace
}  // namespace paceline
