#pragma once

#include "api/controller_gateway.h"

namespace paceline {

// Hands out ids from blocks leased from the controller. It leases ahead, so that producers can
// start while the controller is away.
class ProducerIds {
 public:
  ProducerIds(Loop& loop, ControllerGateway& controller) : loop_(loop), controller_(controller) {}

  // Gets nothing if the ids have run out and no controller answers soon.
  void take(Callback<std::optional<ProducerId>> done);

  void lease_ahead();

 private:
  void serve();

  Loop& loop_;
  ControllerGateway& controller_;
  std::int64_t next_ = 0;
  std::int64_t end_ = 0;
  std::optional<ProducerId> spare_block_;
  bool leasing_ = false;
  std::vector<Callback<std::optional<ProducerId>>> waiting_;
  Lifetime lifetime_;
};

}  // namespace paceline
