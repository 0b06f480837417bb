#include "replication/reconcile.h"

#include "tests/unit/fixtures.h"

namespace paceline {
namespace {

// A log in which each record is just the epoch that wrote it. An epoch has one leader, so equal
// epochs at an offset mean the same record.
struct EpochLog {
  explicit EpochLog(const std::vector<int>& written = {}) {
    for (const int epoch : written) append(epoch);
  }

  Offset end() const { return Offset{std::ssize(records)}; }
  LogOutline outline() const { return {start, end(), epochs}; }

  void append(int epoch) {
    epochs.note_batch(LeaderEpoch{epoch}, end());
    records.push_back(epoch);
  }
  void expire_below(Offset offset) { epochs.forget_before(start = offset); }
  void restart_at(Offset offset, std::optional<LeaderEpoch> epoch_before) {
    *this = EpochLog{};
    records.resize(raw(start = offset), -1);
    if (epoch_before) epochs.note_batch(*epoch_before, offset - 1);
  }
  void truncate(Offset offset) {
    if (offset < start) return restart_at(offset, std::nullopt);
    records.resize(raw(offset));
    epochs.truncate(offset);
  }

  // Returns how many corrections it took.
  int reconcile_with(const EpochLog& leader) {
    for (int round = 0; round < 50; ++round) {
      const auto verdict =
          judge_follower(leader.outline(), {.last_epoch = epochs.last_epoch(), .log_end = end()});
      if (!verdict) return round;
      if (verdict->action == Correction::restart) {
        restart_at(verdict->offset, verdict->epoch);
      } else {
        truncate(truncation_point(outline(), {verdict->epoch.value(), verdict->offset}));
      }
    }
    throw std::runtime_error("the logs never agree");
  }

  Offset start{};
  std::vector<int> records;  // From offset 0, including those that have expired.
  EpochHistory epochs;
};

TEST(EpochHistory, AnswersWithTheGreatestEpochNotAboveTheOneAskedFor) {
  const EpochLog log({2, 2, 5});
  EXPECT_EQ(log.epochs.end_of(LeaderEpoch{1}, log.end()), std::nullopt);
  EXPECT_EQ(log.epochs.end_of(LeaderEpoch{4}, log.end()), (EpochEnd{LeaderEpoch{2}, 2_at}));
  EXPECT_EQ(log.epochs.end_of(LeaderEpoch{9}, log.end()), (EpochEnd{LeaderEpoch{5}, 3_at}));
}

TEST(EpochHistory, RetentionKeepsTheEpochJustBeforeTheLogStart) {
  EpochLog log({1, 2, 3});
  log.expire_below(2_at);
  EXPECT_EQ(log.epochs.epoch_at(0_at), std::nullopt);
  EXPECT_EQ(log.epochs.epoch_at(1_at), LeaderEpoch{2});
}

TEST(Reconcile, ARestartedFollowerKeepsEverythingThatTheLeaderHas) {
  EXPECT_EQ(EpochLog({1, 1, 1}).reconcile_with(EpochLog({1, 1, 1, 2})), 0);
}

TEST(Reconcile, AnUnreplicatedTailIsCutEvenWhenTheLogsAreEquallyLong) {
  EpochLog follower({1, 1, 1});
  follower.reconcile_with(EpochLog({1, 2, 2}));
  EXPECT_EQ(follower.records, std::vector{1});
}

TEST(Reconcile, AFollowerThatRemembersOnlyAnEpochTheLeaderNeverHadStartsOver) {
  EpochLog follower({0, 2, 2});
  follower.expire_below(3_at);
  follower.reconcile_with(EpochLog({0, 0, 0, 0, 0}));
  EXPECT_EQ(follower.end(), 0_at);
}

TEST(Reconcile, LeadersThatTookTurnsNeedSeveralRounds) {
  EpochLog follower({0, 1, 3, 5});
  EXPECT_EQ(follower.reconcile_with(EpochLog({0, 0, 2, 4, 6})), 3);
  EXPECT_EQ(follower.records, std::vector{0});
}

TEST(Reconcile, AFollowerWithNothingInCommonStartsAgain) {
  EpochLog follower({1, 1});
  follower.reconcile_with(EpochLog({2, 2, 2}));
  EXPECT_EQ(follower.end(), 0_at);
}

TEST(Reconcile, AFollowerWhoseExpiredRecordsDivergedStartsAgain) {
  EpochLog follower({1, 2, 2});
  follower.expire_below(2_at);
  follower.reconcile_with(EpochLog({1, 1, 1, 3}));
  EXPECT_EQ(follower.end(), 0_at);
}

TEST(Reconcile, AFollowerThatRetentionOvertookRestartsAtTheLeadersStart) {
  EpochLog leader({1, 1, 2, 3});
  leader.expire_below(3_at);
  EpochLog follower({1});
  EXPECT_EQ(follower.reconcile_with(leader), 1);
  EXPECT_EQ(follower.start, 3_at);
  EXPECT_EQ(follower.epochs.last_epoch(), LeaderEpoch{2});
}

TEST(Reconcile, AFollowerEndsAsAPrefixOfItsLeaderAndKeepsWhatTheyShare) {
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    Random random{seed};
    std::vector<EpochLog> logs(3);
    for (int epoch = 0; epoch < 20; ++epoch) {
      SCOPED_TRACE(fmt::format("seed {}, epoch {}", seed, epoch));
      EpochLog& leader = logs[random.below(logs.size())];
      for (auto count = random.below(4); count > 0; --count) leader.append(epoch);
      for (EpochLog& log : logs) {
        if (random.one_in(10))
          log.expire_below(log.start + random.between(0L, log.end() - log.start));
      }
      for (EpochLog& follower : logs) {
        if (&follower == &leader || random.one_in(2)) continue;
        const Offset first = std::max(leader.start, follower.start);
        Offset shared = first;
        while (shared < std::min(leader.end(), follower.end()) &&
               leader.records[raw(shared)] == follower.records[raw(shared)]) {
          shared = shared + 1;
        }

        follower.reconcile_with(leader);

        if (shared > first) {
          ASSERT_EQ(follower.end(), shared);
          ASSERT_LE(follower.start, first);
        }
        ASSERT_GE(follower.end(), leader.start);
        ASSERT_LE(follower.end(), leader.end());
        for (auto i = raw(std::max(leader.start, follower.start)); i < raw(follower.end()); ++i) {
          ASSERT_EQ(follower.records[i], leader.records[i]);
        }
        while (follower.end() < leader.end() && !random.one_in(4)) {
          follower.append(leader.records[raw(follower.end())]);
        }
      }
    }
  }
}

}  // namespace
}  // namespace paceline
