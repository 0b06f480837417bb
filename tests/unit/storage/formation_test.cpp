#include "quorum/formation.h"

#include "tests/unit/fixtures.h"

namespace paceline {
namespace {

struct Formation : testing::Test {
  static constexpr Uuid disk1{0, 1};
  static constexpr Uuid disk2{0, 2};
  static constexpr Uuid disk3{0, 3};
  static constexpr Uuid new_disk{0, 9};

  VoterStatus member(Uuid disk, std::int64_t term) const { return {disk, founders, term, true}; }

  const std::vector<Founder> founders{{b1, disk1}, {b2, disk2}, {b3, disk3}};
};

TEST_F(Formation, ALoneVoterFormsAtOnce) {
  EXPECT_TRUE(decide_formation(b1, disk1, 1, {}).value().may_vote);
}

TEST_F(Formation, AnEmptyMajorityWaitsBecauseTheAbsentVoterMayHoldTheCluster) {
  EXPECT_FALSE(decide_formation(b1, disk1, 3, {{b2, {disk2}}}));
}

TEST_F(Formation, EveryVoterArrivesAtTheSameFounders) {
  EXPECT_EQ(decide_formation(b1, disk1, 3, {{b2, {disk2}}, {b3, {disk3}}}).value().founders,
            founders);
  EXPECT_EQ(decide_formation(b3, disk3, 3, {{b1, {disk1}}, {b2, {disk2}}}).value().founders,
            founders);
}

TEST_F(Formation, AFounderThatMissedTheFormationVotesOnOneMembersWord) {
  EXPECT_TRUE(decide_formation(b1, disk1, 3, {{b2, member(disk2, 4)}}).value().may_vote);
}

TEST_F(Formation, AWipedVoterWaitsForEnoughOthersToKnowTheHighestTerm) {
  EXPECT_FALSE(decide_formation(b1, new_disk, 3, {{b2, member(disk2, 4)}}));
}

TEST_F(Formation, AWipedVoterJoinsWithoutAVoteInAnyTermThatItMayHaveVotedIn) {
  const VoterState state =
      decide_formation(b1, new_disk, 3, {{b2, member(disk2, 7)}, {b3, member(disk3, 4)}}).value();
  EXPECT_FALSE(state.may_vote);
  EXPECT_EQ(state.term, 7);
  EXPECT_EQ(state.voted_for, b1);
  EXPECT_EQ(state.founders, founders);
}

TEST_F(Formation, ASeedWaitsUntilNoOtherVoterHoldsAnEarlierQuorum) {
  const QuorumOrigin seed{{0, 7}, 100};
  EXPECT_FALSE(decide_formation(b1, new_disk, 3, {{b2, {disk2}}, {b3, member(disk3, 4)}}, seed));
  EXPECT_EQ(decide_formation(b1, new_disk, 3, {{b2, {disk2}}, {b3, {disk3}}}, seed).value().origin,
            seed);
}

TEST_F(Formation, AnEmptyVoterTakesTheOriginOfOneSeedAndWaitsBesideTwo) {
  const VoterStatus seeded{.disk = disk2, .origin = QuorumOrigin{{0, 7}, 100}};
  const VoterStatus rival{.disk = disk3, .origin = QuorumOrigin{{0, 8}, 100}};
  EXPECT_EQ(decide_formation(b1, disk1, 3, {{b2, seeded}, {b3, {disk3}}}).value().origin,
            seeded.origin);
  EXPECT_FALSE(decide_formation(b1, disk1, 3, {{b2, seeded}, {b3, rival}}));
  EXPECT_FALSE(decide_formation(b1, new_disk, 3, {{b2, seeded}, {b3, member(disk3, 4)}}));
}

}  // namespace
}  // namespace paceline
