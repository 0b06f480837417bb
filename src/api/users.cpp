// DescribeUserScramCredentials and AlterUserScramCredentials.

#include "api/access_refusals.h"
#include "api/forward.h"
#include "api/handlers.h"
#include "protocol/describe_user_scram_credentials.h"

namespace paceline {

void handle(ApiContext& context, const DescribeUserScramCredentialsRequest& request,
            const Exchange& exchange) {
  const Access& access = context.image().access();
  std::map<std::string, int> mentions;
  if (request.users && !request.users->empty()) {
    for (const auto& wanted : *request.users) ++mentions[wanted.name];
  } else {
    access.for_each_user([&](const UserRecord& user) { mentions[user.name] = 1; });
  }
  DescribeUserScramCredentialsResponse response;
  for (const auto& [name, count] : mentions) {
    auto& result = response.users.emplace_back(DescribeUserScramCredentialsResponse::User{name});
    const UserRecord* user = access.find_user(name);
    if (count > 1) {
      set_refusal(result,
                  {ErrorCode::duplicate_resource, "The request names this user more than once."});
    } else if (user == nullptr) {
      set_refusal(result, {ErrorCode::resource_not_found, "The user has no credential."});
    } else {
      for (const ScramCredential& credential : user->credentials)
        result.credentials.push_back({credential.mechanism, credential.iterations});
    }
  }
  exchange.reply(response);
}

void handle(ApiContext& context, const AlterUserScramCredentialsRequest& request,
            const Exchange& exchange) {
  forward(context, request, exchange, untimed_call_timeout,
          refused_users(request, controller_timeout()));
}

}  // namespace paceline
