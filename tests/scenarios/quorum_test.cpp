#include "sim/check/stored_voter.h"
#include "tests/scenarios/scenario.h"

namespace paceline::sim {
namespace {

constexpr const char* quorum_file = "/data0/quorum";

StoredVoter voter_on(Scenario& s, NodeId id) {
  const Inode* file = s.node(id).host().disk().inspect(quorum_file);
  return file != nullptr ? StoredVoter::read(file->contents.cached()) : StoredVoter{};
}

bool has_a_quorum(Scenario& s, const std::string& retention_ms) {
  return s.client().set_topic_setting(b1, "retention.ms", retention_ms) == ErrorCode::none;
}

TEST(WithoutAQuorum, ARestartedVoterShowsNoMetadataUntilItHasAllThatItHad) {
  for (const char* records_between_snapshots : {"3", "1000"}) {
    Scenario s{
        {.controllers = 3,
         .node = {{"metadata.log.max.records.between.snapshots", records_between_snapshots}}}};
    ASSERT_TRUE(has_a_quorum(s, "1000000"));
    const MetadataIndex before = s.metadata().index();
    s.kill({c1, c2, c3});
    s.node(c1).start();
    EXPECT_TRUE(s.always([&] { return !s.node(c1).shown_metadata(); }, 5s));

    s.node(c2).start();
    EXPECT_TRUE(s.eventually([&] {
      const auto shown = {s.node(c1).shown_metadata(), s.node(c2).shown_metadata()};
      return std::ranges::count_if(shown, [&](const std::optional<Image>& image) {
               EXPECT_TRUE(!image || image->index() >= before);
               return image.has_value();
             }) == 2;
    }));
  }
}

TEST(WithoutAQuorum, HealthyPartitionsKeepServing) {
  Scenario s{{.controllers = 3}};
  s.kill({c1, c2, c3});
  s.run_for(60s);
  s.write({"one"});
  EXPECT_EQ(s.read(), Values{"one"});
}

TEST(WithoutAQuorum, DeadFollowersGetAWriteRefusedPromptlyAndBeforeItIsAppended) {
  Scenario s;
  s.write({"one"});
  s.kill({c1, b2, b3});
  s.run_for(1s);
  const Instant asked = s.now();
  EXPECT_EQ(s.client().produce(b1, "two"), ErrorCode::not_enough_replicas);
  EXPECT_LT(s.now() - asked, 50ms);
  EXPECT_TRUE(s.reached(Mark::refused_without_quorum));
  EXPECT_EQ(s.stored(b1), Values{"one"});
  EXPECT_EQ(s.read(), Values{"one"});
}

TEST(WithoutAQuorum, FrozenFollowersGetWritesRefusedLongBeforeTheLagTime) {
  Scenario s;
  s.write({"one"});
  s.pause({c1, b2, b3});
  const Instant frozen = s.now();
  EXPECT_EQ(s.client().produce(b1, "two"), ErrorCode::not_enough_replicas_after_append);
  EXPECT_EQ(s.client().produce(b1, "three"), ErrorCode::not_enough_replicas);
  EXPECT_LT(s.now() - frozen, 4s);
  EXPECT_TRUE(s.reached(Mark::refused_without_quorum));
  EXPECT_EQ(s.read(), Values{"one"});

  s.resume({c1, b2, b3});
  EXPECT_TRUE(s.all_replicas_hold({"one", "two"}));
}

TEST(Voters, AWipedControllerDoesNotHelpALaggardToOverruleWhatItHadCommitted) {
  Scenario s{{.controllers = 3}};
  const NodeId leader = s.metadata().cluster().controller.value();
  const Nodes others = without<NodeId>({c1, c2, c3}, {leader});
  const NodeId wiped = others[0];
  const NodeId laggard = others[1];
  s.cut_off(laggard, {leader});
  ASSERT_TRUE(has_a_quorum(s, "123456789"));
  const MetadataIndex committed = s.metadata().index();

  s.kill({wiped});
  s.wipe(wiped);
  s.start({wiped});
  ASSERT_TRUE(s.eventually([&] { return s.logged("it will not vote until it has caught up"); }));
  s.kill({leader});
  EXPECT_TRUE(s.always([&] { return s.node(laggard).metadata()->index() < committed; }, 30s));
  EXPECT_FALSE(voter_on(s, wiped).may_vote);

  s.heal();
  s.start({leader});
  ASSERT_TRUE(s.eventually([&] { return voter_on(s, wiped).may_vote; }));
  EXPECT_TRUE(s.reached(Mark::quorum_vote_earned));
  s.kill({leader});
  ASSERT_TRUE(s.eventually([&] { return s.metadata().cluster().controller != leader; }));
  EXPECT_EQ(s.metadata().find_topic("orders")->settings.at("retention.ms"), "123456789");
}

TEST(Voters, AControllerWithARottenLogSetsItAsideAndCopiesAnother) {
  Scenario s{{.controllers = 3}};
  s.stop({c1});
  s.node(c1).host().disk().contents_of(quorum_file).flip_bit(20, 0);
  s.start({c1});
  ASSERT_TRUE(s.eventually([&] { return s.reached(Mark::quorum_vote_earned); }));
  EXPECT_TRUE(s.reached(Mark::quorum_damaged_log_set_aside));
  s.kill({c2});
  s.run_for(3s);
  EXPECT_TRUE(has_a_quorum(s, "123456789"));
}

TEST(Voters, EveryAddressCanChangeAtOnce) {
  Scenario s{{.controllers = 3}};
  s.write({"one"});
  s.stop({b1, b2, b3, c1, c2, c3});
  const std::string voters = "4@node-4:7000,5@node-5:7000,6@node-6:7000";
  for (const NodeId id : {b1, b2, b3}) s.configure(id, {{"controller.quorum.voters", voters}});
  for (const NodeId id : {c1, c2, c3}) {
    s.configure(id, {{"controller.quorum.voters", voters}, {"listeners", "CONTROLLER://:7000"}});
  }
  s.start({c1, c2, c3, b1, b2, b3});
  ASSERT_TRUE(s.isr_becomes({b1, b2, b3}));
  EXPECT_EQ(s.read(), Values{"one"});
}

}  // namespace
}  // namespace paceline::sim
