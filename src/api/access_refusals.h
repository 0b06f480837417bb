#pragma once

#include <set>

#include "protocol/alter_client_quotas.h"
#include "protocol/alter_user_scram_credentials.h"

namespace paceline {

// Responses that refuse every part of their request.

inline AlterClientQuotasResponse refused_quotas(const AlterClientQuotasRequest& request,
                                                const Refusal& refusal) {
  AlterClientQuotasResponse response;
  for (const auto& entry : request.entries)
    response.entries.push_back({refusal.code, refusal.message, entry.entity});
  return response;
}

inline AlterUserScramCredentialsResponse refused_users(
    const AlterUserScramCredentialsRequest& request, const Refusal& refusal) {
  std::set<std::string> names;
  for (const auto& change : request.deletions) names.insert(change.name);
  for (const auto& change : request.upsertions) names.insert(change.name);
  AlterUserScramCredentialsResponse response;
  for (const std::string& name : names)
    response.users.push_back({name, refusal.code, refusal.message});
  return response;
}

}  // namespace paceline
