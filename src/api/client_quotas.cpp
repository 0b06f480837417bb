// DescribeClientQuotas and AlterClientQuotas.

#include "api/access_refusals.h"
#include "api/forward.h"
#include "api/handlers.h"
#include "base/text.h"
#include "protocol/describe_client_quotas.h"
#include "security/quotas.h"

namespace paceline {
namespace {

Refusable<> check_components(const DescribeClientQuotasRequest& request) {
  std::set<std::string_view> seen;
  for (const auto& [type, match, name] : request.components) {
    if (type != "user" && type != "client-id" && type != "ip")
      return refuse(ErrorCode::unsupported_version, "There are no quotas for {}.", quoted(type));
    const bool is_known =
        match == QuotaMatch::named || match == QuotaMatch::fallback || match == QuotaMatch::any;
    if (!seen.insert(type).second || !is_known || (match == QuotaMatch::named) != name.has_value())
      return refuse(ErrorCode::invalid_request, "The filter for {} is repeated or malformed.",
                    type);
  }
  return {};
}

bool is_asked_for(const DescribeClientQuotasRequest& request,
                  const std::vector<QuotaEntityPart>& entity) {
  if (request.strict && entity.size() != request.components.size()) return false;
  return std::ranges::all_of(request.components, [&](const auto& component) {
    const auto part = std::ranges::find(entity, component.type, &QuotaEntityPart::type);
    return part != entity.end() &&
           (component.match == QuotaMatch::any || component.name == part->name);
  });
}

}  // namespace

void handle(ApiContext& context, const DescribeClientQuotasRequest& request,
            const Exchange& exchange) {
  DescribeClientQuotasResponse response;
  if (const Refusable<> usable = check_components(request); !usable) {
    set_refusal(response, usable.error());
    response.entries.reset();
    return exchange.reply(response);
  }
  context.image().access().for_each_quota([&](const QuotaRecord& quota) {
    DescribeClientQuotasResponse::Entry entry{entity_of(quota)};
    if (!is_asked_for(request, entry.entity)) return;
    for (const auto& [key, rate] :
         {std::pair{produce_rate_key, quota.produce_rate}, {fetch_rate_key, quota.fetch_rate}}) {
      if (rate > 0) entry.values.push_back({std::string{key}, static_cast<double>(rate)});
    }
    response.entries->push_back(std::move(entry));
  });
  exchange.reply(response);
}

void handle(ApiContext& context, const AlterClientQuotasRequest& request,
            const Exchange& exchange) {
  forward(context, request, exchange, untimed_call_timeout,
          refused_quotas(request, controller_timeout()));
}

}  // namespace paceline
