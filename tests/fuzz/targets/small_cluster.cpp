#include "tests/fuzz/targets/small_cluster.h"

#include "controller/membership.h"
#include "controller/topics.h"

namespace paceline::fuzz {

Register registration_of(NodeId broker, std::uint64_t incarnation) {
  return {.broker = {.id = broker,
                     .incarnation = Uuid{1, incarnation},
                     .directories = {Uuid{2, static_cast<std::uint64_t>(broker)}},
                     .listeners = {{"PLAINTEXT", "broker", 9092}},
                     .peer_listener = "PLAINTEXT",
                     .shard_count = 1,
                     .settings = {{"min.insync.replicas", "2"}}}};
}

const Image& small_cluster() {
  static const Image image = [] {
    Random random{1};
    Draft draft({}, random);
    take_over(draft, NodeId{100}, {});
    for (const NodeId id : {NodeId{1}, NodeId{2}, NodeId{3}}) {
      register_broker(draft, registration_of(id, 1), false, {}).value();
      set_broker_state(draft, id, BrokerState::active, ChangeCause::broker_returned);
    }
    CreateTopicsRequest request;
    auto& topic = request.topics.emplace_back();
    topic.name = "orders";
    topic.partition_count = 2;
    topic.replication_factor = 3;
    decide(draft, request);
    Image made;
    made.apply(draft.delta(), MetadataIndex{1});
    INVARIANT(made.partition_count() == 2, "the topic was refused");
    return made;
  }();
  return image;
}

}  // namespace paceline::fuzz
