#pragma once

#include <gmock/gmock.h>

#include "base/marks.h"
#include "base/ranges.h"
#include "sim/run/cluster.h"
#include "tests/scenarios/scripted_client.h"

namespace paceline::sim {

inline constexpr NodeId b1{1};
inline constexpr NodeId b2{2};
inline constexpr NodeId b3{3};
inline constexpr NodeId c1{4};
inline constexpr NodeId c2{5};
inline constexpr NodeId c3{6};

using Nodes = std::vector<NodeId>;

struct Layout {
  std::int32_t controllers = 1;
  std::int32_t spare_controllers = 0;  // Not started, nor voters until a node is configured anew.
  std::size_t directories = 1;         // Of each broker: /data0, /data1 and so on.
  Properties node;
  Nodes replicas{b1, b2, b3};  // Of every partition. The first leads.
  std::int32_t partitions = 1;
  Properties topic;  // Its min ISR is 2 unless this says otherwise.
};

// Three real brokers and their controllers in the simulated world, with one topic, "orders". Time
// passes only inside the calls that wait, and nothing goes wrong that the script does not ask for.
// A test that fails prints the timeline.
class Scenario {
 public:
  explicit Scenario(const Layout& layout = {});
  ~Scenario();

  // Nodes. `start` and `stop` wait for the node, and `kill` does not wait for anything.
  SimNode& node(NodeId id) { return cluster_.node(id); }
  void start(const Nodes& ids);
  void stop(const Nodes& ids);
  void kill(const Nodes& ids);
  void pause(const Nodes& ids);
  void resume(const Nodes& ids);
  void configure(NodeId id, const Properties& settings);  // From its next start on.
  Properties settings_of(NodeId id) { return stage_.plan.settings_of(node(id).plan()); }

  // Disks. A power cut loses all that was not synced.
  Volume& disk(NodeId id, const std::string& directory = "/data0") {
    return node(id).volume(directory);
  }
  void cut_power(const Nodes& ids);
  // As if the kernel had just written the first records of its own accord.
  void cut_power_keeping(NodeId id, std::size_t records);
  void wipe(NodeId id);
  void rot(NodeId id, PartitionId in, Offset offset,
           std::size_t byte_of_batch = BatchHeader::encoded_size);
  void rot(NodeId id, Offset offset, std::size_t byte_of_batch = BatchHeader::encoded_size) {
    rot(id, partition().id, offset, byte_of_batch);
  }
  std::string directory_of(NodeId id, std::int32_t partition = 0);
  // Empty if the log is missing or damaged.
  Values stored(NodeId id, std::int32_t partition = 0);
  // As "key=value", with "key" alone for a tombstone.
  Values stored_with_keys(NodeId id);
  bool has_log(NodeId id) { return cluster_.find_replica(id, partition().id).has_value(); }

  // The network.
  void block(NodeId from, const Nodes& to);
  void cut_off(NodeId one, const Nodes& others);  // Both ways.
  void delay(NodeId from, NodeId to, Duration extra);
  void heal();

  // Clients. These two go to the leader, and fail the test on any error.
  ScriptedClient& client() { return client_; }
  void write(const Values& values, WriteOptions options = {});
  Values read(std::int32_t partition = 0, Offset from = {});

  // The newest metadata that any node holds.
  const Image& metadata() const { return cluster_.metadata(); }
  const PartitionRecord& partition(std::int32_t index = 0) const;
  bool in_isr(NodeId id, std::int32_t index = 0) const {
    return contains(partition(index).isr, id);
  }
  bool is_active(NodeId id) { return node(id).is_active_in(metadata()); }

  // Time.
  Instant now() const { return stage_.world.now(); }
  void run_for(Duration duration);
  [[nodiscard]] bool eventually(const std::function<bool()>& condition, Duration limit = 60s);
  [[nodiscard]] bool always(const std::function<bool()>& condition, Duration duration);
  // These return once the leader knows it too.
  [[nodiscard]] bool leader_becomes(NodeId id, Duration limit = 60s);
  [[nodiscard]] bool isr_becomes(const Nodes& isr, Duration limit = 60s);
  [[nodiscard]] bool all_replicas_hold(const Values& values);

  // Since this scenario began.
  std::uint64_t times(Mark mark) const { return times_reached(mark) - marks_at_start_[raw(mark)]; }
  bool reached(Mark mark) const { return times(mark) > 0; }
  bool logged(std::string_view text) const;

 private:
  bool leader_is_informed();
  Route route(NodeId from, NodeId to) { return {&node(from).host(), &node(to).host()}; }

  Stage stage_;
  Cluster cluster_{stage_};
  ScriptedClient client_;
  std::array<std::uint64_t, raw(Mark::count)> marks_at_start_{};
};

// Such as {"r0", "r1", "r2"}, each padded to `size` bytes.
Values numbered(std::size_t count, std::size_t size = 0);
Values operator+(Values front, const Values& back);

}  // namespace paceline::sim
