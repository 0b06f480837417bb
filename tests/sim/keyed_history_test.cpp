#include "sim/check/keyed_history.h"

#include <gmock/gmock.h>

namespace paceline::sim {
namespace {

struct KeyedChecker : testing::Test {
  KeyedChecker() {
    for (const auto& [offset, record] : written) history.on_acknowledged(offset, record);
  }

  std::string verdict_on(const std::vector<std::int64_t>& kept) const {
    KeyedLog log;
    for (const std::int64_t offset : kept) log[Offset{offset}] = written.at(Offset{offset});
    const Result<> checked = history.check(log);
    return checked ? "" : checked.error().message;
  }

  KeyedLog written{{Offset{0}, {"a", "old"}},
                   {Offset{1}, {"b", "doomed"}},
                   {Offset{2}, {"a", "new"}},
                   {Offset{3}, {"b", std::nullopt}}};
  KeyedHistory history;
};

TEST_F(KeyedChecker, AllowsEveryStageOfCompaction) {
  EXPECT_EQ(verdict_on({0, 1, 2, 3}), "");
  EXPECT_EQ(verdict_on({2, 3}), "");
  EXPECT_EQ(verdict_on({2}), "");
}

TEST_F(KeyedChecker, FindsAKeyThatIsLostOrStaleOrBackFromTheDead) {
  EXPECT_THAT(verdict_on({3}), testing::HasSubstr("key a is lost"));
  EXPECT_THAT(verdict_on({0}), testing::HasSubstr("key a has gone back"));
  EXPECT_THAT(verdict_on({1, 2}), testing::HasSubstr("key b has gone back"));
  EXPECT_FALSE(history.check({{Offset{2}, {"a", "other"}}}));
}

TEST_F(KeyedChecker, OnlyATombstoneInDoubtExcusesAMissingKey) {
  history.on_doubt({"a", "newer"});
  EXPECT_NE(verdict_on({}), "");
  history.on_doubt({"a", std::nullopt});
  EXPECT_EQ(verdict_on({}), "");
}

}  // namespace
}  // namespace paceline::sim
