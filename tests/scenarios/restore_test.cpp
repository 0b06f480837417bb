#include "protocol/init_producer_id.h"
#include "restore/broker_survey.h"
#include "restore/generation.h"
#include "restore/procedures.h"
#include "restore/stored_metadata.h"
#include "tests/scenarios/scenario.h"

namespace paceline::sim {
namespace {

// Runs `paceline controllers` on the simulated hosts.
class QuorumOperator final : private Logger {
 public:
  explicit QuorumOperator(Scenario& s) : s_(s) {}

  Workbench on(NodeId id) {
    settings_ = parse_node_settings(s_.settings_of(id)).value();
    Host& host = s_.node(id).host();
    host.power_on();
    return {host.disk(), *this, settings_, random_, host.wall_time()};
  }

  StoredMetadata inspect(NodeId id) { return read_stored_metadata(on(id)).value(); }
  void back_up() { evidence.backups = {{s_.metadata()}}; }

  void survey(const Nodes& brokers) {
    evidence.surveys.clear();
    for (const NodeId id : brokers) evidence.surveys.push_back(survey_broker(on(id)).value());
  }

  ProcedureOutcome restore(Consent consent = Consent::if_safe) {
    return restore_quorum(on(c1), evidence, consent).value();
  }

  void lose(const Nodes& controllers) {
    s_.kill(controllers);
    for (const NodeId id : controllers) s_.wipe(id);
  }

  // The whole procedure, for a cluster with one controller.
  void lose_and_restore() {
    lose({c1});
    s_.stop({b1, b2, b3});
    survey({b1, b2, b3});
    const ProcedureOutcome outcome = restore();
    EXPECT_THAT(outcome.plan.risks, testing::IsEmpty());
    EXPECT_TRUE(outcome.changed);
  }

  void name_three_voters(const Nodes& ids) {
    for (const NodeId id : ids) s_.configure(id, {});
  }

  void grow() {
    s_.stop({c1});
    name_three_voters({c1});
    EXPECT_TRUE(grow_quorum(on(c1), Consent::if_safe).value().changed);
  }

  std::string copy_log_of(NodeId id) { return s_.node(id).host().disk().read_file(log_path); }
  void put_back_log(NodeId id, const std::string& log) {
    s_.kill({id});
    s_.node(id).host().disk().write_file(log_path, log);
  }

  bool has_quorum() {
    return s_.client().set_topic_setting(b1, "retention.ms", std::to_string(++retention_ms_)) ==
           ErrorCode::none;
  }

  bool reaches(Generation generation) {
    return s_.eventually([&] {
      return s_.metadata().cluster().controller_epoch > first_controller_epoch_of(generation);
    });
  }

  RestoreEvidence evidence;

 private:
  static constexpr const char* log_path = "/data0/quorum";

  void write(LogLevel /*level*/, std::string_view /*message*/) override {}

  Scenario& s_;
  NodeSettings settings_;
  Random random_{7};
  std::int64_t retention_ms_ = 1'000'000'000;
};

TEST(RestoredQuorum, AStaleIsrDoesNotElectAReplicaThatLacksAcknowledgedRecords) {
  Scenario s;
  QuorumOperator op(s);
  s.write({"one"});
  op.back_up();
  s.stop({b1});
  ASSERT_TRUE(s.isr_becomes({b2, b3}));
  s.write({"two"});
  const LeaderEpoch last_epoch = s.partition().leader_epoch;

  op.lose_and_restore();
  s.start({c1, b1});
  EXPECT_TRUE(s.always([&] { return !s.partition().leader; }, 40s));
  s.start({b2, b3});
  EXPECT_TRUE(s.all_replicas_hold({"one", "two"}));
  EXPECT_GT(s.partition().leader_epoch, last_epoch);
  s.write({"three"});
  EXPECT_EQ(s.read(), (Values{"one", "two", "three"}));
}

TEST(RestoredQuorum, BrokersThatWereKilledKeepWhatWasAcknowledgedAndDropWhatWasNot) {
  Scenario s;
  QuorumOperator op(s);
  s.write({"one"});
  op.back_up();
  s.cut_off(b1, {b2, b3, c1});
  s.write({"unacknowledged", "as well"}, leader_only);
  ASSERT_TRUE(s.leader_becomes(b2));
  s.write({"two"});
  s.run_for(6s);  // For the high watermarks to be saved.
  s.kill({b1, b2, b3});
  s.heal();

  op.lose_and_restore();
  s.start({c1, b1, b2, b3});
  EXPECT_TRUE(s.all_replicas_hold({"one", "two"}));
}

TEST(RestoredQuorum, ATopicThatNoBackupKnowsIsAdoptedAndKeepsEverything) {
  Scenario s{{.partitions = 2}};
  QuorumOperator op(s);
  s.write({"one"}, {.partition = 1});

  op.lose_and_restore();
  s.start({c1, b1, b2, b3});
  ASSERT_TRUE(s.eventually([&] { return s.partition(1).isr.size() == 3; }));
  s.run_for(1s);
  EXPECT_EQ(s.read(1), Values{"one"});
  EXPECT_EQ(s.metadata().find_topic("orders")->settings.at("retention.ms"), "-1");
}

TEST(RestoredQuorum, NoProducerIdIsHandedOutTwiceThoughOneBackupIsRestoredTwice) {
  Scenario s;
  QuorumOperator op(s);
  op.back_up();
  std::set<std::int64_t> ids;
  Values written;
  for (const char* value : {"one", "two", "three"}) {
    const auto id = raw(s.client().call(b1, InitProducerIdRequest{}).value().producer.value());
    EXPECT_TRUE(ids.insert(id).second);
    // Under an old id this would pass for a retry, and be acknowledged without being written.
    s.write({value}, {.producer = id, .sequence = 0});
    written.emplace_back(value);
    op.lose_and_restore();
    s.start({c1, b1, b2, b3});
    ASSERT_TRUE(s.isr_becomes({b1, b2, b3}));
  }
  EXPECT_EQ(s.read(), written);
}

TEST(RestoredQuorum, ABrokerThatWasNotSurveyedIsARiskAndDeletesNothingWhenItReturns) {
  Scenario s;
  QuorumOperator op(s);
  ASSERT_EQ(s.client().delete_topic(b1), ErrorCode::none);
  op.back_up();
  ASSERT_EQ(s.client().create_topic(b1, 1, {b3}, {}), ErrorCode::none);
  s.run_for(500ms);
  s.write({"only here"});
  const std::string kept =
      fmt::format("/data0/{}.0.stray.1/{:020}.log", s.partition().id.topic.to_string(), 0);
  op.lose({c1});
  s.stop({b1, b2});
  EXPECT_THAT(survey_broker(op.on(b3)).error().message, testing::HasSubstr("is locked"));
  op.survey({b1, b2});

  const ProcedureOutcome refused = op.restore();
  EXPECT_FALSE(refused.changed);
  EXPECT_THAT(refused.plan.risks, testing::ElementsAre(testing::HasSubstr("Broker 3 has not")));
  ASSERT_TRUE(op.restore(Consent::even_with_loss).changed);
  s.node(b3).may_give_up = true;
  s.start({c1, b1, b2});
  ASSERT_TRUE(s.eventually([&] { return !s.node(b3).is_running(); }));
  EXPECT_TRUE(s.logged("the metadata has been restored since this process started"));
  s.start({b3});
  s.run_for(1s);
  ASSERT_TRUE(s.node(b3).host().disk().exists(kept));
  EXPECT_THAT(s.node(b3).host().disk().read_file(kept), testing::HasSubstr("only here"));
}

TEST(RestoredQuorum, ASurvivorNeedsNoBackupAndAnOldVoterCannotComeBack) {
  Scenario s{{.controllers = 3}};
  QuorumOperator op(s);
  s.write({"one"});
  const std::string old_log = op.copy_log_of(c2);
  op.lose({c2, c3});
  s.stop({b1, b2, b3, c1});
  op.survey({b1, b2, b3});
  ASSERT_TRUE(op.restore().changed);
  s.start({c1, c2, c3, b1, b2, b3});
  ASSERT_TRUE(s.isr_becomes({b1, b2, b3}));
  EXPECT_EQ(s.metadata().find_topic("orders")->settings,
            (Properties{{"min.insync.replicas", "2"}}));

  op.put_back_log(c2, old_log);
  s.node(c2).may_give_up = true;
  s.start({c2});
  ASSERT_TRUE(s.eventually([&] { return !s.node(c2).is_running(); }));
  EXPECT_TRUE(s.logged("a quorum that has replaced this controller's"));
  ASSERT_TRUE(reset_voter(op.on(c2), Consent::if_safe).value().changed);
  s.start({c2});
  ASSERT_TRUE(s.eventually([&] { return s.reached(Mark::quorum_vote_earned); }));
  s.kill({c1});
  s.run_for(3s);
  EXPECT_TRUE(op.has_quorum());
  EXPECT_EQ(s.read(), Values{"one"});
}

TEST(RestoredQuorum, ASeedPlantedBesideAWorkingQuorumDisturbsNothing) {
  Scenario s{{.controllers = 3}};
  QuorumOperator op(s);
  s.stop({b1, c1});
  op.survey({b1});
  ASSERT_TRUE(op.restore(Consent::even_with_loss).changed);
  s.start({c1, b1});
  s.run_for(5s);
  EXPECT_TRUE(s.logged("holds the log of another quorum"));
  EXPECT_TRUE(op.inspect(c1).awaits_formation());
  EXPECT_TRUE(op.has_quorum());
  EXPECT_EQ(generation_of(s.metadata()), Generation{0});
}

TEST(RestoredQuorum, ASecondAttemptUsesTheBackupThatTheFirstLacked) {
  Scenario s{{.topic = {{"retention.ms", "123456789"}}}};
  QuorumOperator op(s);
  const Backup found_later{s.metadata()};
  op.lose_and_restore();
  op.evidence.backups = {found_later};
  EXPECT_EQ(op.restore().plan.image.find_topic("orders")->settings.at("retention.ms"), "123456789");
}

TEST(GrownQuorum, BrokersServeThroughoutAndTheFirstControllerCanThenDie) {
  Scenario s{{.spare_controllers = 2}};
  QuorumOperator op(s);
  s.write({"one"});
  op.grow();
  s.start({c1, c2});
  s.write({"two"});
  EXPECT_TRUE(s.always([&] { return generation_of(s.metadata()) == Generation{0}; }, 5s));
  s.start({c3});
  ASSERT_TRUE(op.reaches(Generation{1}));
  op.name_three_voters({b1, b2, b3});
  for (const NodeId id : {b1, b2, b3}) {
    s.stop({id});
    s.start({id});
    ASSERT_TRUE(s.isr_becomes({b1, b2, b3}));
  }
  op.lose({c1});
  s.run_for(3s);
  EXPECT_TRUE(op.has_quorum());
  s.write({"three"});
  EXPECT_TRUE(s.all_replicas_hold({"one", "two", "three"}));
}

TEST(GrownQuorum, TheEmptyVotersNeverElectOneOfThemselves) {
  Scenario s{{.spare_controllers = 2}};
  QuorumOperator op(s);
  op.grow();
  s.start({c2, c3});
  s.run_for(1s);
  s.start({c1});
  ASSERT_TRUE(s.eventually([&] { return !op.inspect(c2).voters().empty(); }));
  s.kill({c1});
  ASSERT_TRUE(s.eventually([&] { return !op.inspect(c3).voters().empty(); }));
  EXPECT_TRUE(s.always([&] { return op.inspect(c2).is_empty() && op.inspect(c3).is_empty(); }, 5s));
  s.start({c1});
  ASSERT_TRUE(op.reaches(Generation{1}));
  EXPECT_TRUE(op.has_quorum());
}

TEST(GrownQuorum, ACopyOfTheLoneVoterFromBeforeLeadsNoBroker) {
  Scenario s{{.spare_controllers = 2}};
  QuorumOperator op(s);
  const Properties lone_settings = s.settings_of(c1);
  const std::string lone_log = op.copy_log_of(c1);
  op.grow();
  s.start({c1, c2, c3});
  ASSERT_TRUE(op.reaches(Generation{1}));
  ASSERT_EQ(s.client().delete_topic(b1), ErrorCode::none);
  ASSERT_EQ(s.client().create_topic(b1, 1, {b1, b2, b3}, {}), ErrorCode::none);
  s.run_for(500ms);
  s.write({"unknown to the copy"});

  s.stop({b1});
  op.put_back_log(c1, lone_log);
  s.configure(c1, lone_settings);
  s.start({c1});
  s.node(b1).start();
  EXPECT_TRUE(s.always([&] { return !s.node(b1).metadata(); }, 5s));
  EXPECT_TRUE(s.logged("belongs to a quorum that has since been replaced"));
  EXPECT_EQ(s.stored(b1), Values{"unknown to the copy"});
}

TEST(GrownQuorum, APowerCutAtAnyStepLeavesTheOldLogOrTheSeed) {
  Scenario s{{.spare_controllers = 2}};
  QuorumOperator op(s);
  s.stop({c1});
  op.name_three_voters({c1});
  const std::string lone_log = op.copy_log_of(c1);
  std::uint64_t steps = 0;
  for (bool was_cut = true; was_cut; ++steps) {
    was_cut = false;
    op.put_back_log(c1, lone_log);
    s.node(c1).host().disk().set_crash_point(steps, [&] { was_cut = true; });
    ASSERT_TRUE(grow_quorum(op.on(c1), Consent::if_safe));
    s.node(c1).cut_power();
    EXPECT_NE(op.inspect(c1).image.find_topic("orders"), nullptr) << steps;
    ASSERT_TRUE(grow_quorum(op.on(c1), Consent::if_safe));
    EXPECT_TRUE(op.inspect(c1).awaits_formation()) << steps;
  }
  EXPECT_GT(steps, 5);
  s.start({c1, c2, c3});
  ASSERT_TRUE(op.reaches(Generation{1}));
  EXPECT_TRUE(op.has_quorum());
}

}  // namespace
}  // namespace paceline::sim
