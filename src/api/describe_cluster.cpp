#include "protocol/describe_cluster.h"
#include "api/cluster_view.h"
#include "api/handlers.h"

namespace paceline {

void handle(ApiContext& context, const DescribeClusterRequest& request, const Exchange& exchange) {
  DescribeClusterResponse response;
  if (request.endpoint_type != EndpointType::brokers) {
    const bool is_known = request.endpoint_type == EndpointType::controllers;
    set_refusal(response, {is_known ? ErrorCode::mismatched_endpoint_type
                                    : ErrorCode::unsupported_endpoint_type,
                           "This is a broker's listener, and it describes brokers only."});
    return exchange.reply(response);
  }
  const Image& image = context.image();
  response.cluster_id = image.cluster().id;
  response.controller = controller_for_clients(image);
  if (request.include_operations) response.authorized_operations = all_cluster_operations;
  image.for_each_broker([&](const BrokerRecord& broker) {
    const bool fenced = broker.state == BrokerState::fenced;
    const auto address = address_of(broker, exchange.listener());
    if (address && (!fenced || request.include_fenced))
      response.brokers.push_back(
          {address->id, address->host, address->port, address->rack, fenced});
  });
  exchange.reply(response);
}

}  // namespace paceline
