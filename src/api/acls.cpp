// DescribeAcls, CreateAcls and DeleteAcls.

#include "api/forward.h"
#include "api/handlers.h"
#include "protocol/create_acls.h"
#include "protocol/delete_acls.h"
#include "protocol/describe_acls.h"

namespace paceline {
namespace {

Refusal acls_are_off() {
  return {ErrorCode::security_disabled,
          "ACLs are off on this broker: authorizer.class.name is not set."};
}

template <typename Request>
void forward_acl_change(ApiContext& context, const Request& request, std::size_t count,
                        const Exchange& exchange) {
  const bool is_on = context.security.authorizer().is_on;
  typename Request::Response refused;
  refused.results.resize(count);
  for (auto& result : refused.results)
    set_refusal(result, is_on ? controller_timeout() : acls_are_off());
  is_on ? forward(context, request, exchange, untimed_call_timeout, std::move(refused))
        : exchange.reply(refused);
}

}  // namespace

void handle(ApiContext& context, const DescribeAclsRequest& request, const Exchange& exchange) {
  const AclFilter filter{request.type, request.name,      request.pattern,   request.principal,
                         request.host, request.operation, request.permission};
  DescribeAclsResponse response;
  if (const Refusable<> usable = context.security.authorizer().is_on
                                     ? check_filter(filter)
                                     : std::unexpected(acls_are_off());
      !usable) {
    set_refusal(response, usable.error());
    return exchange.reply(response);
  }
  context.image().access().for_each_resource([&](const ResourceAcls& resource) {
    if (ResourceAcls taken = matching(filter, resource); !taken.entries.empty())
      response.resources.push_back(std::move(taken));
  });
  exchange.reply(response);
}

void handle(ApiContext& context, const CreateAclsRequest& request, const Exchange& exchange) {
  forward_acl_change(context, request, request.acls.size(), exchange);
}

void handle(ApiContext& context, const DeleteAclsRequest& request, const Exchange& exchange) {
  forward_acl_change(context, request, request.filters.size(), exchange);
}

}  // namespace paceline
