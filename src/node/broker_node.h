#pragma once

#include "api/api_server.h"
#include "node/connection_seats.h"
#include "node/controller_link.h"
#include "node/machine.h"
#include "node/shard_watch.h"
#include "restore/generation_fence.h"

namespace paceline {

// The broker role: its shards, and what joins them to the controller. It lives on the control loop,
// and reaches the shards only by posting to theirs.
class BrokerNode final : private ControllerLinkHandler,
                         private ShardOutlet,
                         private ControllerGateway {
 public:
  BrokerNode(Machine& machine, const NodeSettings& settings, const NodeSecurity& security,
             DataDirectories& directories, ConnectionSeats seats);

  // Recovers the logs, then registers.
  Result<> start(BrokerDescription self, std::vector<Endpoint> controllers);

  void accept(const ListenerSettings& listener, std::unique_ptr<Socket> socket);

  // Hands over leadership, flushes, and records that it did.
  void stop(Task done);

  const Image* image() const { return link_ && link_->epoch() ? &link_->image() : nullptr; }

 private:
  void on_image(const ImageUpdate& update) override;
  void on_controller(bool reachable) override;
  void on_may_stop() override;
  void on_failure(const Error& reason) override { machine_.exit(std::unexpected(reason)); }

  void send_to_controller(Reports reports) override;
  void note_contact(NodeId broker, bool lost) override;
  void fail_directory(const std::string& path, const Error& reason) override;
  void post_to_shard(std::size_t index, Callback<Shard*> task) override;
  Result<> take_offline(const std::string& path, const Error& reason);
  void raise_format_level();

  void send(const ApiInfo& api, Bytes body, Duration timeout,
            Callback<std::optional<Bytes>> done) override;

  std::vector<Shard*> all_shards() const;

  // Calls `ask(shard, answer)` on each shard's loop, then `done` on ours with all the answers
  // merged.
  using ShardOffsets = Result<PartitionOffsets>;
  void gather(const std::function<void(Shard&, Callback<ShardOffsets>)>& ask,
              Callback<ShardOffsets> done);

  Machine& machine_;
  const NodeSettings& settings_;
  const NodeSecurity& security_;
  DataDirectories& directories_;
  ConnectionSeats seats_;
  std::vector<std::unique_ptr<Shard>> shards_;
  std::vector<std::unique_ptr<ApiServer>> servers_;
  std::size_t next_server_ = 0;

  GenerationFence fence_;
  std::optional<ControllerLink> link_;  // Empty until the logs have been recovered.
  std::optional<ShardWatch> watch_;
  bool serving_ = false;

  Task on_stopped_;
  bool flushing_ = false;
  Timer raise_format_;
  Timer stop_regardless_;
  Timer stop_unflushed_;
  Instant stop_deadline_;
};

}  // namespace paceline
