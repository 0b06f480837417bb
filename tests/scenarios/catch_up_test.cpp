#include "tests/scenarios/scenario.h"

namespace paceline::sim {
namespace {

// b3 returns needing nothing of partition 0, and 20 MB of partition 1.
void leave_b3_far_behind(Scenario& s) {
  s.stop({b3});
  s.write(numbered(40, 500 * kib), {.partition = 1});
}

TEST(CatchUp, AReturningBrokerJoinsNoIsrWhileItIsBusyCatchingUpOnAnother) {
  Scenario s{{.partitions = 2}};
  leave_b3_far_behind(s);
  s.start({b3});
  ASSERT_TRUE(s.eventually([&] { return s.in_isr(b3, 0); }));
  EXPECT_GE(s.stored(b3, 1).size(), 30) << "all but what is already on its way";
  EXPECT_TRUE(s.reached(Mark::admission_waited_for_other_partitions));
  EXPECT_TRUE(s.eventually([&] { return s.in_isr(b3, 1); }));
}

TEST(CatchUp, AFrameThatTakesLongerThanTheLagTimeStillArrives) {
  Scenario s{{.node = {{"replica.lag.time.max.ms", "1000"}}}};
  s.stop({b3});
  s.write(numbered(10, 100'000));
  s.delay(b1, b3, 200ms);
  s.delay(b3, b1, 200ms);
  s.start({b3});
  EXPECT_TRUE(s.isr_becomes({b1, b2, b3}));
}

TEST(CatchUp, ItYieldsWhileCommitsAreSlowAndStillFinishes) {
  Scenario s{{.partitions = 2}};
  leave_b3_far_behind(s);
  s.delay(b1, b2, 300ms);
  s.write({"slow"});
  s.start({b3});
  const Instant returned = s.now();
  while (!s.in_isr(b3, 1) && s.now() < returned + 20s) s.write({"slow"});
  EXPECT_TRUE(s.reached(Mark::catch_up_yielded));
  EXPECT_TRUE(s.in_isr(b3, 1));
}

}  // namespace
}  // namespace paceline::sim
