#include "controller/access_changes.h"

#include <cmath>
#include <set>

#include "base/ranges.h"
#include "base/text.h"
#include "security/acl_terms.h"
#include "security/quotas.h"
#include "security/scram.h"

namespace paceline {
namespace {

// Every node holds all of these in memory.
constexpr std::size_t most_acls = 1'000'000;
constexpr std::size_t most_acls_per_resource = 10'000;
constexpr std::size_t most_users_or_quotas = 100'000;
// Each is compared with every ACL, while the controller does nothing else.
constexpr std::size_t most_filter_comparisons = 20'000'000;

// A record holds all of a resource's ACLs, so a request writes each resource only once.
using ChangedAcls = std::map<std::tuple<AclResourceType, AclPattern, std::string>, ResourceAcls>;

using Upsertion = AlterUserScramCredentialsRequest::Upsertion;

struct UserChange {
  std::vector<ScramMechanism> deletions;
  std::vector<const Upsertion*> upsertions;
};

Refusable<ScramCredential> checked_credential(const Upsertion& wanted) {
  if (wanted.iterations < fewest_scram_iterations || wanted.iterations > most_scram_iterations)
    return refuse(ErrorCode::unacceptable_credential, "The iterations must be from {} to {}.",
                  fewest_scram_iterations, most_scram_iterations);
  if (wanted.salt.empty() || wanted.salt.size() > 256 ||
      wanted.salted_password.size() != scram_hash(wanted.mechanism, "").size())
    return refuse(ErrorCode::unacceptable_credential,
                  "The salt or the salted password has an impossible length.");
  return credential_from(wanted.mechanism, as_text(wanted.salted_password.view()),
                         as_text(wanted.salt.view()), wanted.iterations);
}

Refusable<UserRecord> changed_user(const Access& access, const std::string& name,
                                   const UserChange& change) {
  if (name.empty() || name.size() > 1024)
    return refuse(ErrorCode::unacceptable_credential, "A user's name must have 1 to 1024 bytes.");
  const UserRecord* old = access.find_user(name);
  if (old == nullptr && access.user_count() >= most_users_or_quotas)
    return refuse(ErrorCode::policy_violation, "There may be at most {} users.",
                  most_users_or_quotas);
  UserRecord user = old != nullptr ? *old : UserRecord{name};
  std::set<ScramMechanism> touched;
  const auto take_out = [&](ScramMechanism mechanism) -> Refusable<bool> {
    if (name_of(mechanism).empty())
      return refuse(ErrorCode::unsupported_sasl_mechanism, "Unknown SCRAM mechanism {}.",
                    mechanism);
    if (!touched.insert(mechanism).second)
      return refuse(ErrorCode::duplicate_resource, "A credential is changed twice in one request.");
    return std::erase_if(user.credentials, [&](const ScramCredential& each) {
             return each.mechanism == mechanism;
           }) > 0;
  };
  for (const ScramMechanism mechanism : change.deletions) {
    if (!TRY(take_out(mechanism)))
      return refuse(ErrorCode::resource_not_found, "The user has no {} credential.",
                    name_of(mechanism));
  }
  for (const Upsertion* wanted : change.upsertions) {
    TRY(take_out(wanted->mechanism));
    user.credentials.push_back(TRY(checked_credential(*wanted)));
  }
  return user;
}

Refusable<QuotaRecord> changed_quota(const Access& access,
                                     const AlterClientQuotasRequest::Entry& entry) {
  QuotaRecord quota = TRY(parse_quota_entity(entry.entity));
  if (const QuotaRecord* old = access.find_quota(quota)) {
    quota = *old;
  } else if (access.quota_count() >= most_users_or_quotas) {
    return refuse(ErrorCode::policy_violation, "There may be at most {} quotas.",
                  most_users_or_quotas);
  }
  for (const auto& [key, value, remove] : entry.changes) {
    if (key != produce_rate_key && key != fetch_rate_key)
      return refuse(ErrorCode::invalid_request, "Paceline has only the quotas {} and {}, not {}.",
                    produce_rate_key, fetch_rate_key, quoted(key));
    const bool is_rate = value >= 1 && value == std::floor(value);
    if (!remove && !is_rate)
      return refuse(ErrorCode::invalid_request, "{} must be a whole number above 0.", key);
    constexpr double beyond_any_network = 0x1p62;
    (key == produce_rate_key ? quota.produce_rate : quota.fetch_rate) =
        remove ? 0 : static_cast<std::int64_t>(std::min(value, beyond_any_network));
  }
  return quota;
}

}  // namespace

CreateAclsResponse decide(Draft& draft, const CreateAclsRequest& request) {
  const Access& access = draft.image().access();
  ChangedAcls changed;
  std::size_t count = access.acl_count();
  const auto add = [&](const CreateAclsRequest::Acl& acl) -> Refusable<> {
    const ResourceAcls bare{acl.type, acl.name, acl.pattern};
    const AclEntry entry{acl.principal, acl.host, acl.operation, acl.permission};
    TRY(check_acl(bare, entry));
    const ResourceAcls* old = access.find_acls(acl.type, acl.pattern, acl.name);
    auto& entries =
        changed.try_emplace({acl.type, acl.pattern, acl.name}, old != nullptr ? *old : bare)
            .first->second.entries;
    if (contains(entries, entry)) return {};
    if (count >= most_acls || entries.size() >= most_acls_per_resource)
      return refuse(ErrorCode::policy_violation,
                    "There may be at most {} ACLs, and {} on one resource.", most_acls,
                    most_acls_per_resource);
    ++count;
    entries.push_back(entry);
    return {};
  };
  CreateAclsResponse response;
  for (const auto& acl : request.acls) {
    auto& result = response.results.emplace_back();
    if (const Refusable<> added = add(acl); !added) set_refusal(result, added.error());
  }
  for (const auto& [key, resource] : changed) draft.put(AccessDelta{.acls = {resource}});
  return response;
}

DeleteAclsResponse decide(Draft& draft, const DeleteAclsRequest& request) {
  DeleteAclsResponse response;
  ChangedAcls changed;
  std::size_t comparisons = 0;
  for (const AclFilter& filter : request.filters) {
    auto& result = response.results.emplace_back();
    Refusable<> usable = check_filter(filter);
    comparisons += draft.image().access().acl_count();
    if (comparisons > most_filter_comparisons)
      usable = refuse(ErrorCode::policy_violation, "Send fewer filters at once.");
    if (!usable) {
      set_refusal(result, usable.error());
      continue;
    }
    draft.image().access().for_each_resource([&](const ResourceAcls& resource) {
      if (matching(filter, resource).entries.empty()) return;
      ResourceAcls& left =
          changed.try_emplace({resource.type, resource.pattern, resource.name}, resource)
              .first->second;
      const std::vector<AclEntry> doomed = matching(filter, left).entries;
      // They come in the same order.
      std::vector<AclEntry> kept;
      for (auto next = doomed.begin(); AclEntry & entry : left.entries) {
        if (next != doomed.end() && entry == *next) {
          ++next;
        } else {
          kept.push_back(std::move(entry));
        }
      }
      left.entries = std::move(kept);
      for (const auto& [principal, host, operation, permission] : doomed)
        result.deleted.push_back({ErrorCode::none,
                                  {},
                                  resource.type,
                                  resource.name,
                                  resource.pattern,
                                  principal,
                                  host,
                                  operation,
                                  permission});
    });
  }
  for (const auto& [key, resource] : changed) draft.put(AccessDelta{.acls = {resource}});
  return response;
}

AlterUserScramCredentialsResponse decide(Draft& draft,
                                         const AlterUserScramCredentialsRequest& request) {
  std::map<std::string, UserChange> changes;
  for (const auto& [name, mechanism] : request.deletions)
    changes[name].deletions.push_back(mechanism);
  for (const Upsertion& wanted : request.upsertions)
    changes[wanted.name].upsertions.push_back(&wanted);
  AlterUserScramCredentialsResponse response;
  for (const auto& [name, change] : changes) {
    response.users.push_back({name});
    const auto user = changed_user(draft.image().access(), name, change);
    user ? draft.put(AccessDelta{.users = {*user}})
         : set_refusal(response.users.back(), user.error());
  }
  return response;
}

AlterClientQuotasResponse decide(Draft& draft, const AlterClientQuotasRequest& request) {
  AlterClientQuotasResponse response;
  for (const auto& entry : request.entries) {
    response.entries.push_back({.entity = entry.entity});
    const auto quota = changed_quota(draft.image().access(), entry);
    if (!quota) set_refusal(response.entries.back(), quota.error());
    if (quota && !request.validate_only) draft.put(AccessDelta{.quotas = {*quota}});
  }
  return response;
}

}  // namespace paceline
