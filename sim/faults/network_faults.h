#pragma once

#include "sim/faults/fault_context.h"

namespace paceline::sim {

// Some routes, and what to call them in the timeline.
struct Traffic {
  std::vector<Route> routes;
  std::string name;

  static Traffic from_to(const std::vector<const Host*>& from, const std::vector<const Host*>& to,
                         std::optional<std::uint16_t> port = {});
  static Traffic between(const std::vector<const Host*>& one, const std::vector<const Host*>& other,
                         std::optional<std::uint16_t> port = {});
};

std::vector<const Host*> hosts_of(const std::vector<SimNode*>& nodes);

class NetworkFaults {
 public:
  explicit NetworkFaults(FaultContext& context);

  void cut_link();
  void isolate(const SimNode& node);
  void split();
  void cut_off_leader();
  void slow_down();
  void reset_connections();

  void block(Traffic traffic, Duration duration);
  void delay(Traffic traffic, Duration extra, Duration duration);

 private:
  void block_for_a_while(Traffic traffic) { block(std::move(traffic), context_.draw_outage()); }
  Traffic either_or_both_ways(const Host& host, const std::vector<const Host*>& others,
                              std::optional<std::uint16_t> port = {});

  FaultContext& context_;
  Random& random_;
  Network& network_;
  std::vector<const Host*> nodes_;
  std::vector<const Host*> hosts_;  // Nodes and clients.
};

}  // namespace paceline::sim
