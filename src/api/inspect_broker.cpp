#include "inspection/inspect_broker.h"

#include "api/handlers.h"
#include "api/scatter.h"
#include "protocol/writer.h"

namespace paceline {
namespace {

InspectBrokerResponse merge_inspections(std::vector<InspectBrokerResponse> parts) {
  InspectBrokerResponse whole = std::move(parts.front());
  for (InspectBrokerResponse& part : std::span{parts}.subspan(1)) {
    add_to(whole.totals, part.totals);
    std::ranges::move(part.replicas, std::back_inserter(whole.replicas));
    std::ranges::move(part.groups, std::back_inserter(whole.groups));
    std::ranges::move(part.weak_writes, std::back_inserter(whole.weak_writes));
    std::ranges::move(part.transactions, std::back_inserter(whole.transactions));
    whole.is_loading_transactions |= part.is_loading_transactions;
  }
  return whole;
}

void measure_space(Disk& disk, InspectBrokerResponse::Directory& directory) {
  if (directory.has_failed) return;
  if (const auto space = disk.space(directory.path)) {
    directory.capacity = static_cast<std::int64_t>(space->capacity);
    directory.available = static_cast<std::int64_t>(space->available);
  }
}

}  // namespace

void handle(ApiContext& context, const InspectBrokerRequest& request, const Exchange& exchange) {
  // With or without ACLs, since a stored key lets its holder guess at the password.
  if (request.secrets && context.settings.is_secured() &&
      !context.security.authorizer().super_users.contains(exchange.identity().principal)) {
    context.client_log.warn(context.loop().now(), "denied {} the users' credentials",
                            exchange.identity().describe());
    return exchange.reply(
        InspectBrokerResponse{ErrorCode::cluster_authorization_failed,
                              "Only a super user may read the users' credentials."});
  }
  const auto inspect = [request](Shard& shard, Callback<InspectBrokerResponse> done) {
    InspectBrokerResponse part = shard.inspector().inspect(request);
    if (request.groups) part.groups = shard.group_coordinators().inspect();
    shard.transaction_coordinators().inspect(request, part);
    if (request.all_replicas) shard.weak_writes().list(part.weak_writes);
    done(std::move(part));
  };
  ask_every_shard<InspectBrokerResponse>(
      context, inspect,
      [&context, after = request.image_after, secrets = request.secrets,
       exchange](std::vector<InspectBrokerResponse> parts) {
        InspectBrokerResponse whole = merge_inspections(std::move(parts));
        whole.broker = context.settings.id;
        whole.listener = exchange.listener();
        whole.time = context.loop().wall_time();
        whole.index = context.image().index();
        whole.has_controller = context.shard().has_controller();
        context.loop().compute(
            [&disk = context.shard().disk(), image = context.image(), after, secrets,
             whole = std::move(whole)]() mutable {
              for (auto& directory : whole.directories) measure_space(disk, directory);
              if (after && *after < image.index()) {
                MetadataDelta snapshot = image.snapshot();
                if (!secrets) snapshot.access = {};
                whole.image = encode(snapshot);
              }
              return std::move(whole);
            },
            [exchange](const InspectBrokerResponse& response) { exchange.reply(response); });
      });
}

}  // namespace paceline
