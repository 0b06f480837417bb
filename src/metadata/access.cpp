#include "metadata/access.h"

namespace paceline {
namespace {

std::string acl_key(AclResourceType type, AclPattern pattern, std::string_view name) {
  return std::string{static_cast<char>(type), static_cast<char>(pattern)}.append(name);
}

}  // namespace

const ResourceAcls* Access::find_acls(AclResourceType type, AclPattern pattern,
                                      std::string_view name) const {
  return acls_.find(acl_key(type, pattern, name));
}

void Access::for_each_covering(AclResourceType type, std::string_view name,
                               const std::function<void(const ResourceAcls&)>& visit) const {
  const auto look_up = [&](AclPattern pattern, std::string_view key) {
    if (const ResourceAcls* resource = find_acls(type, pattern, key)) visit(*resource);
  };
  look_up(AclPattern::literal, "*");
  if (name != "*") look_up(AclPattern::literal, name);
  for (const auto& [length, count] : *prefix_lengths_) {
    if (length <= name.size()) look_up(AclPattern::prefixed, name.substr(0, length));
  }
}

std::string Access::key_of(const QuotaRecord& entity) {
  return fmt::format("{},{},{},{}{}", entity.user_scope, entity.client_scope, entity.user.size(),
                     entity.user, entity.client);
}

void Access::apply(const ResourceAcls& resource) {
  const std::string key = acl_key(resource.type, resource.pattern, resource.name);
  const ResourceAcls* old = acls_.find(key);
  const bool remains = !resource.entries.empty();
  if (old == nullptr && !remains) return;
  acl_count_ += resource.entries.size() - (old != nullptr ? old->entries.size() : 0);
  if (resource.pattern == AclPattern::prefixed && (old != nullptr) != remains) {
    auto lengths = *prefix_lengths_;
    int& count = lengths[resource.name.size()];
    count += remains ? 1 : -1;
    if (count == 0) lengths.erase(resource.name.size());
    prefix_lengths_ = std::make_shared<const std::map<std::size_t, int>>(std::move(lengths));
  }
  remains ? acls_.set(key, resource) : acls_.erase(key);
}

void Access::apply(const AccessDelta& delta) {
  for (const ResourceAcls& resource : delta.acls) apply(resource);
  for (const UserRecord& user : delta.users)
    user.credentials.empty() ? users_.erase(user.name) : users_.set(user.name, user);
  for (const QuotaRecord& quota : delta.quotas)
    quota.produce_rate <= 0 && quota.fetch_rate <= 0 ? quotas_.erase(key_of(quota))
                                                     : quotas_.set(key_of(quota), quota);
}

AccessDelta Access::snapshot() const {
  AccessDelta whole;
  for_each_resource([&](const ResourceAcls& resource) { whole.acls.push_back(resource); });
  for_each_user([&](const UserRecord& user) { whole.users.push_back(user); });
  for_each_quota([&](const QuotaRecord& quota) { whole.quotas.push_back(quota); });
  return whole;
}

}  // namespace paceline
