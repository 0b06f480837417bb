#include <gtest/gtest.h>

#include "base/types.h"
#include "sim/world/world.h"

namespace paceline::sim {
namespace {

struct SimLoopTest : testing::Test {
  World world;
  std::optional<Process> process{std::in_place, world.host("a")};
  Loop& loop = process->add_loop();
};

TEST_F(SimLoopTest, PostsKeepTheirOrderButJobsOvertakeEachOther) {
  std::vector<int> posted;
  std::vector<int> offloaded;
  for (int i = 0; i < 20; ++i) {
    loop.post([&, i] { posted.push_back(i); });
    loop.offload([] {}, [&, i] { offloaded.push_back(i); });
  }
  world.run_for(1s);
  EXPECT_TRUE(std::ranges::is_sorted(posted));
  EXPECT_TRUE(std::ranges::is_permutation(offloaded, posted));
  EXPECT_NE(offloaded, posted);
}

TEST_F(SimLoopTest, ATimerFiresJustAfterItsDeadline) {
  world.run_for(1s);
  bool fired = false;
  Timer timer{loop, [&] { fired = true; }};
  timer.arm(24h);
  ASSERT_TRUE(world.run_until([&] { return fired; }, 25h));
  EXPECT_GE(world.elapsed(), 24h + 1s);
  EXPECT_LT(world.elapsed(), 24h + 1s + 1ms);
}

TEST_F(SimLoopTest, APausedProcessCatchesUpWhenResumed) {
  int calls = 0;
  Timer timer{loop, [&] { ++calls; }};
  timer.arm(1ms);
  loop.offload([&] { ++calls; }, [&] { ++calls; });
  process->pause();
  world.run_for(1s);
  EXPECT_EQ(calls, 0);
  process->resume();
  world.run_for(1s);
  EXPECT_EQ(calls, 3);
}

TEST_F(SimLoopTest, AKillCanFallBetweenAJobAndItsCompletion) {
  bool worked = false;
  const auto completed = std::make_shared<bool>(false);
  loop.offload([&] { worked = true; }, [completed] { *completed = true; });
  ASSERT_TRUE(world.run_until([&] { return worked; }));
  process.reset();
  EXPECT_EQ(completed.use_count(), 1);
  world.run_for(1s);
  EXPECT_FALSE(*completed);
}

TEST_F(SimLoopTest, TheWallClockCanJumpWhileTimeDoesNot) {
  const Timestamp wall = loop.wall_time();
  const Instant now = loop.now();
  world.host("a").shift_clock(-1s);
  EXPECT_EQ(raw(loop.wall_time()), raw(wall) - 1000);
  EXPECT_EQ(loop.now(), now);
}

std::uint64_t trace_of(std::uint64_t seed) {
  World world{seed};
  Process process{world.host("a")};
  Loop& loop = process.add_loop();
  for (int i = 0; i < 10; ++i) loop.offload([] {}, [] {});
  world.run_for(1s);
  return world.trace();
}

TEST(SimWorld, TheSeedDecidesTheTrace) {
  EXPECT_EQ(trace_of(1), trace_of(1));
  EXPECT_NE(trace_of(1), trace_of(2));
}

}  // namespace
}  // namespace paceline::sim
