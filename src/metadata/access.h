#pragma once

#include <map>
#include <memory>

#include "base/persistent_map.h"
#include "metadata/records.h"

namespace paceline {

// Who may do what: the ACLs, users and quotas. Copies are cheap and independent.
class Access {
 public:
  const ResourceAcls* find_acls(AclResourceType type, AclPattern pattern,
                                std::string_view name) const;
  // Those with this very name, with the name "*", and with a prefix of it.
  void for_each_covering(AclResourceType type, std::string_view name,
                         const std::function<void(const ResourceAcls&)>& visit) const;
  void for_each_resource(const std::function<void(const ResourceAcls&)>& visit) const {
    acls_.for_each(visit);
  }
  std::size_t acl_count() const { return acl_count_; }

  const UserRecord* find_user(std::string_view name) const { return users_.find(name); }
  void for_each_user(const std::function<void(const UserRecord&)>& visit) const {
    users_.for_each(visit);
  }
  std::size_t user_count() const { return users_.size(); }

  // `entity` is a record whose rates do not matter.
  const QuotaRecord* find_quota(const QuotaRecord& entity) const {
    return quotas_.find(key_of(entity));
  }
  void for_each_quota(const std::function<void(const QuotaRecord&)>& visit) const {
    quotas_.for_each(visit);
  }
  std::size_t quota_count() const { return quotas_.size(); }

  void apply(const AccessDelta& delta);
  AccessDelta snapshot() const;

 private:
  static std::string key_of(const QuotaRecord& entity);
  void apply(const ResourceAcls& resource);

  PersistentMap<std::string, ResourceAcls> acls_;
  PersistentMap<std::string, UserRecord> users_;
  PersistentMap<std::string, QuotaRecord> quotas_;
  // How many prefixes have each length, so that a name is tried at those lengths only.
  std::shared_ptr<const std::map<std::size_t, int>> prefix_lengths_ =
      std::make_shared<const std::map<std::size_t, int>>();
  std::size_t acl_count_ = 0;
};

}  // namespace paceline
