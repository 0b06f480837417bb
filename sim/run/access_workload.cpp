#include "sim/run/access_workload.h"

#include "protocol/alter_client_quotas.h"
#include "protocol/create_acls.h"
#include "protocol/delete_acls.h"
#include "sim/run/choose.h"

namespace paceline::sim {
namespace {

std::string door_name(int door) { return fmt::format("door-{}", door); }

Endpoint address_of_broker(NodeId id) { return {host_of(id), broker_port}; }

}  // namespace

Properties AccessWorkload::node_settings() {
  return {{"listener.security.protocol.map", "PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:SASL_PLAINTEXT"},
          // SCRAM's nonces do not come from the seed.
          {"sasl.enabled.mechanisms", "PLAIN"},
          {"sasl.jaas.config",
           "org.apache.kafka.common.security.plain.PlainLoginModule required username=node "
           "password=node user_client=client user_guest=guest;"},
          {"authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer"},
          {"super.users", "User:client"}};
}

AccessWorkload::AccessWorkload(Stage& stage, Cluster& cluster)
    : stage_(stage),
      cluster_(cluster),
      operator_(stage, stage.plan.client_hosts.front()),
      guest_(operator_.loop, {.connector = logging_in_as("guest", "guest")}),
      intruder_(operator_.loop, {.connector = logging_in_as("node", "guess")}) {}

bool AccessWorkload::has_only_current_door() const {
  const auto& access = cluster_.metadata().access();
  return access.acl_count() == 1 &&
         access.find_acls(AclResourceType::topic, AclPattern::literal, door_name(door_)) != nullptr;
}

// A request may be lost, or be carried out late, so it goes by what the metadata shows.
void AccessWorkload::change_acls() {
  if (open_changes_ > 0) return;
  const auto ask = [this](auto request) {
    ++open_changes_;
    operator_.cluster.ask(std::move(request), {}, [this](const auto& /*response*/) {
      --open_changes_;
      operator_.cluster.prefer_another_broker();
    });
  };
  const auto& access = cluster_.metadata().access();
  DeleteAclsRequest closing;
  access.for_each_resource([&](const ResourceAcls& door) {
    if (door.name != door_name(door_))
      closing.filters.push_back(
          {door.type, door.name, door.pattern, {}, {}, AclOperation::any, AclPermission::any});
  });
  if (!closing.filters.empty()) ask(closing);
  if (access.find_acls(AclResourceType::topic, AclPattern::literal, door_name(door_)) == nullptr) {
    ask(CreateAclsRequest{{{AclResourceType::topic, door_name(door_), AclPattern::literal,
                            "User:guest", "*", AclOperation::read, AclPermission::allow}}});
  }
  // Low enough to mute the other workloads' connections now and then, in the middle of faults.
  if (access.quota_count() == 0)
    ask(AlterClientQuotasRequest{
        {{{{"client-id", std::nullopt}},
          {{"producer_byte_rate", 50'000}, {"consumer_byte_rate", 200'000}}}}});
}

void AccessWorkload::try_doors(NodeId broker) {
  if (!asked_.insert(broker).second) return;
  MetadataRequest request{.allow_auto_creation = false};
  request.topics.emplace();
  for (int door = 0; door <= door_ + 1; ++door)
    request.topics->push_back({.name = door_name(door)});
  request.topics->push_back({.name = stage_.plan.topics.front().name});
  guest_.to(address_of_broker(broker))
      .send(std::move(request), 3s, [this, broker](const Answered<MetadataResponse>& response) {
        asked_.erase(broker);
        open_doors_.erase(broker);
        if (!response) return;
        for (const auto& topic : response->topics) {
          if (topic.error == ErrorCode::topic_authorization_failed) continue;
          int door = 0;
          while (door <= door_ && topic.name != door_name(door)) ++door;
          if (door > door_)
            stage_.timeline.require(
                failure("broker {} lets the guest describe {}, which nobody has allowed", broker,
                        topic.name.value_or("")));
          open_doors_[broker].insert(door);
        }
      });
}

void AccessWorkload::intrude(NodeId broker) {
  intruder_.to(address_of_broker(broker))
      .send(MetadataRequest{}, 3s, [this, broker](const Answered<MetadataResponse>& response) {
        if (response)
          stage_.timeline.require(
              failure("broker {} serves a client with a wrong password", broker));
      });
}

void AccessWorkload::advance() {
  Random& random = stage_.world.random();
  if (has_only_current_door() && random.one_in(10)) ++door_;
  change_acls();
  const NodePlan& node = any_in(random, stage_.plan.nodes);
  if (node.is_broker) random.one_in(4) ? intrude(node.id) : try_doors(node.id);
}

Result<> AccessWorkload::settle() {
  change_acls();
  Result<> all =
      has_only_current_door() ? Result<>{} : failure("the ACLs are not those that were asked for");
  for (const NodePlan& node : stage_.plan.nodes) {
    if (!node.is_broker || open_doors_[node.id] == std::set{door_}) continue;
    all = failure("broker {} does not go by the newest ACLs", node.id);
    try_doors(node.id);
  }
  return all;
}

}  // namespace paceline::sim
