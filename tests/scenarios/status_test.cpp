#include "admin/status_collector.h"
#include "tests/scenarios/scenario.h"

namespace paceline::sim {
namespace {

TEST(ClusterSurvey, IsOutdatedIfTheBrokersGoBeforeTheirNewerMetadataIsFetched) {
  Scenario s;
  const Image old = s.metadata();
  s.kill({b3});
  ASSERT_TRUE(s.isr_becomes({b1, b2}));

  // The source is consulted before the brokers are asked, and again once they have answered.
  Loop& loop = s.client().loop();
  std::optional<Callback<std::optional<Image>>> consulting;
  StatusCollector collector(loop, {}, [&](auto done) { consulting = std::move(done); });
  const auto survey = [&](const std::function<void()>& after_answers) {
    std::optional<Result<ClusterStatus>> status;
    loop.post([&] { collector.collect({}, [&](auto found) { status = std::move(found); }); });
    for (const bool has_answers : {false, true}) {
      EXPECT_TRUE(s.eventually([&] { return consulting.has_value(); }));
      if (has_answers) after_answers();
      loop.post([&, done = *std::exchange(consulting, {})]() mutable { done(old); });
    }
    EXPECT_TRUE(s.eventually([&] { return status.has_value(); }));
    return status.value().value();
  };

  EXPECT_FALSE(check_current(survey([&] { s.pause({b1, b2}); })));
  s.resume({b1, b2});
  const ClusterStatus status = survey([] {});
  EXPECT_TRUE(check_current(status));
  EXPECT_GT(status.image.index(), old.index());
}

}  // namespace
}  // namespace paceline::sim
