#include "tests/scenarios/scenario.h"

#include "base/text.h"

namespace paceline::sim {
namespace {

constexpr Duration look_interval = 1ms;

// For the shards to get the metadata that their control loop has.
constexpr Duration settling_time = 2ms;

Plan plan_for(const Layout& layout) {
  Plan plan{.shared_settings = layout.node, .client_hosts = {"client"}};
  for (const NodeId id : {b1, b2, b3}) {
    plan.nodes.push_back(
        {.id = id, .is_broker = true, .shards = 1, .log_directory_count = layout.directories});
  }
  for (std::int32_t index = 0; index < layout.controllers; ++index) {
    plan.nodes.push_back({.id = NodeId{raw(c1) + index}, .is_controller = true});
  }
  if (layout.spare_controllers == 0) return plan;
  const std::string setting = "controller.quorum.voters";
  const Properties first_voters{{setting, plan.settings_of(plan.nodes.front()).at(setting)}};
  for (NodePlan& node : plan.nodes) node.own_settings = first_voters;
  for (std::int32_t count = 0; count < layout.spare_controllers; ++count)
    plan.nodes.push_back({.id = successor(plan.nodes.back().id), .is_controller = true});
  return plan;
}

}  // namespace

Scenario::Scenario(const Layout& layout)
    : stage_(plan_for(layout), 1, false),
      client_(stage_.world.host("client"), [this](const auto& done) { return eventually(done); }) {
  for (Mark mark{}; mark != Mark::count; mark = successor(mark)) {
    marks_at_start_[raw(mark)] = times_reached(mark);
  }
  stage_.timeline.keep_every_line();
  for (NodeId id = b1; raw(id) < raw(c1) + layout.controllers; id = successor(id)) node(id).start();
  start({b1, b2, b3});

  Properties settings = layout.topic;
  settings.emplace("min.insync.replicas", "2");
  EXPECT_EQ(client_.create_topic(b1, layout.partitions, layout.replicas, settings),
            ErrorCode::none);
  // For the followers to connect, and the controller to learn that it can reach every broker.
  run_for(500ms);
}

Scenario::~Scenario() {
  if (const Result<>& verdict = stage_.timeline.verdict(); !verdict) {
    ADD_FAILURE() << verdict.error().message;
  }
  if (!testing::Test::HasFailure()) return;
  for (const std::string& line : stage_.timeline.recent_lines()) fmt::print("{}\n", line);
}

void Scenario::start(const Nodes& ids) {
  for (const NodeId id : ids) node(id).start();
  for (const NodeId id : ids) {
    if (!node(id).plan().is_broker) continue;
    EXPECT_TRUE(eventually([&] {
      const auto image = node(id).metadata();
      return image && node(id).is_active_in(*image);
    })) << host_of(id)
        << " did not become active";
  }
  run_for(settling_time);
}

void Scenario::stop(const Nodes& ids) {
  for (const NodeId id : ids) {
    node(id).terminate([] {});
    EXPECT_TRUE(eventually([&] { return !node(id).is_running(); }));
  }
}

void Scenario::kill(const Nodes& ids) {
  for (const NodeId id : ids) node(id).kill();
}

void Scenario::pause(const Nodes& ids) {
  for (const NodeId id : ids) node(id).pause();
}

void Scenario::resume(const Nodes& ids) {
  for (const NodeId id : ids) node(id).resume();
}

void Scenario::configure(NodeId id, const Properties& settings) {
  stage_.plan.nodes.at(static_cast<std::size_t>(raw(id) - 1)).own_settings = settings;
}

void Scenario::block(NodeId from, const Nodes& to) {
  stage_.timeline.note("block traffic from {} to {}", from, join(to));
  for (const NodeId other : to) stage_.world.network().block(route(from, other));
}

void Scenario::cut_off(NodeId one, const Nodes& others) {
  block(one, others);
  for (const NodeId other : others) block(other, {one});
}

void Scenario::delay(NodeId from, NodeId to, Duration extra) {
  stage_.timeline.note("delay traffic from {} to {} by {} ms", from, to, to_millis(extra));
  stage_.world.network().delay(route(from, to), extra);
}

void Scenario::heal() {
  stage_.timeline.note("heal the network");
  stage_.world.network().heal();
}

void Scenario::write(const Values& values, WriteOptions options) {
  for (const std::string& value : values) {
    const auto leader = partition(options.partition).leader;
    ASSERT_TRUE(leader) << "there is no leader";
    ASSERT_EQ(client_.produce(*leader, value, options), ErrorCode::none) << value.substr(0, 20);
  }
}

Values Scenario::read(std::int32_t index, Offset from) {
  Values values;
  const auto leader = partition(index).leader;
  EXPECT_TRUE(leader) << "there is no leader";
  while (leader) {
    const Fetched fetched = client_.fetch(*leader, from + std::ssize(values), index);
    EXPECT_EQ(fetched.error, ErrorCode::none);
    if (fetched.values.empty()) break;
    values = std::move(values) + fetched.values;
  }
  return values;
}

const PartitionRecord& Scenario::partition(std::int32_t index) const {
  const Topic* topic = metadata().find_topic(ScriptedClient::topic);
  INVARIANT(topic != nullptr, "the topic does not exist");
  return metadata().partition(*topic, index);
}

void Scenario::run_for(Duration duration) {
  std::ignore = eventually([] { return false; }, duration);
}

bool Scenario::eventually(const std::function<bool()>& condition, Duration limit) {
  for (const Instant end = now() + limit; !condition(); cluster_.observe()) {
    if (now() >= end) return false;
    stage_.world.run_for(look_interval);
  }
  return true;
}

bool Scenario::always(const std::function<bool()>& condition, Duration duration) {
  return !eventually([&] { return !condition(); }, duration);
}

bool Scenario::leader_is_informed() {
  const auto knows = [this] {
    const auto image = partition().leader ? node(*partition().leader).metadata() : std::nullopt;
    return image && image->find_partition(partition().id)->epoch == partition().epoch;
  };
  if (!eventually(knows)) return false;
  run_for(settling_time);
  return true;
}

bool Scenario::leader_becomes(NodeId id, Duration limit) {
  return eventually([&] { return partition().leader == id; }, limit) && leader_is_informed();
}

bool Scenario::isr_becomes(const Nodes& isr, Duration limit) {
  return eventually([&] { return partition().isr == isr; }, limit) && leader_is_informed();
}

bool Scenario::all_replicas_hold(const Values& values) {
  return eventually([&] {
    return std::ranges::all_of(partition().replicas,
                               [&](NodeId id) { return in_isr(id) && stored(id) == values; });
  });
}

bool Scenario::logged(std::string_view text) const {
  return std::ranges::any_of(stage_.timeline.recent_lines(),
                             [&](const std::string& line) { return line.contains(text); });
}

Values numbered(std::size_t count, std::size_t size) {
  Values values;
  while (values.size() < count)
    values.push_back(fmt::format("{:.<{}}", fmt::format("r{}", values.size()), size));
  return values;
}

Values operator+(Values front, const Values& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

}  // namespace paceline::sim
