#include "cli/acl_selection.h"

#include <map>
#include "base/ranges.h"
#include "base/text.h"
#include "security/acl_terms.h"

namespace paceline {
namespace {

// In any case, and with or without underscores.
template <Enum Term>
std::optional<Term> parse_acl_term(std::string_view text) {
  const auto folded = [](std::string_view word) {
    std::string upper = to_upper(word);
    std::erase(upper, '_');
    return upper;
  };
  for (Term term{1}; name_of(term) != "UNKNOWN"; term = successor(term)) {
    if (folded(name_of(term)) == folded(text)) return term;
  }
  return std::nullopt;
}

Result<std::vector<AclFilter>> select_resources(const AclsOptions& options) {
  const auto pattern = parse_acl_term<AclPattern>(options.pattern);
  if (!pattern) return failure("--resource-pattern-type must be literal, prefixed, any or match");
  if (options.add && pattern != AclPattern::literal && pattern != AclPattern::prefixed)
    return failure("--add needs --resource-pattern-type literal or prefixed");
  std::vector<AclFilter> resources;
  const auto add = [&](AclResourceType type, const std::string& name, AclPattern kind) {
    resources.push_back({.type = type,
                         .name = name,
                         .pattern = kind,
                         .operation = AclOperation::any,
                         .permission = AclPermission::any});
  };
  for (const std::string& name : options.topics) add(AclResourceType::topic, name, *pattern);
  for (const std::string& name : options.groups) add(AclResourceType::group, name, *pattern);
  for (const std::string& name : options.transactional_ids)
    add(AclResourceType::transactional_id, name, *pattern);
  if (options.cluster || options.idempotent)
    add(AclResourceType::cluster, std::string{cluster_resource}, AclPattern::literal);
  return resources;
}

// What --producer and --consumer stand for.
std::vector<AclOperation> operations_of_roles(const AclsOptions& options, AclResourceType type) {
  using enum AclOperation;
  std::vector<AclOperation> operations;
  if (options.producer && type == AclResourceType::topic) operations = {write, describe, create};
  if (options.producer && type == AclResourceType::transactional_id) operations = {write, describe};
  if (options.idempotent && type == AclResourceType::cluster) operations = {idempotent_write};
  if (options.consumer && type == AclResourceType::topic)
    operations = united(operations, {read, describe});
  if (options.consumer && type == AclResourceType::group) operations = {read};
  return operations;
}

Result<std::vector<AclOperation>> select_operations(const AclsOptions& options,
                                                    AclResourceType type) {
  using enum AclOperation;
  if (options.producer || options.consumer) {
    if (options.topics.empty() || (options.consumer && options.groups.empty()))
      return failure("--producer needs --topic, and --consumer needs --topic and --group");
    auto operations = operations_of_roles(options, type);
    if (operations.empty())
      return failure("--producer and --consumer give nothing on a {}", name_of(type));
    return operations;
  }
  const std::map<AclResourceType, std::vector<AclOperation>> meaningful{
      {AclResourceType::topic,
       {all, read, write, create, describe, remove, alter, describe_configs, alter_configs}},
      {AclResourceType::group, {all, read, describe, remove, describe_configs, alter_configs}},
      {AclResourceType::cluster,
       {all, create, cluster_action, describe_configs, alter_configs, idempotent_write, alter,
        describe}},
      {AclResourceType::transactional_id, {all, describe, write, two_phase_commit}}};
  std::vector<AclOperation> operations;
  for (const std::string& name : options.operations) {
    const auto operation = parse_acl_term<AclOperation>(name);
    if (!operation || !contains(meaningful.at(type), *operation))
      return failure("{} is not an operation on a {}", quoted(name), name_of(type));
    operations.push_back(*operation);
  }
  return operations.empty() ? std::vector{all} : operations;
}

}  // namespace

Result<std::vector<AclFilter>> select_acls(const AclsOptions& options) {
  std::vector<AclFilter> resources = TRY(select_resources(options));
  if (options.list && resources.empty())
    return std::vector<AclFilter>{{.type = AclResourceType::any,
                                   .pattern = AclPattern::any,
                                   .operation = AclOperation::any,
                                   .permission = AclPermission::any}};
  if (resources.empty())
    return failure("name a resource: --topic, --group, --transactional-id or --cluster");
  if (options.allowed_principals.empty() && options.denied_principals.empty()) {
    // Ignoring these would remove more than was meant.
    if (options.add || !options.operations.empty() || options.producer || options.consumer)
      return failure("give --allow-principal or --deny-principal");
    return resources;
  }

  std::vector<AclFilter> acls;
  for (const AclFilter& resource : resources) {
    const auto operations = TRY(select_operations(options, resource.type));
    const auto add = [&](AclPermission permission, const std::vector<std::string>& principals,
                         std::vector<std::string> hosts) {
      if (hosts.empty()) hosts = {"*"};
      for (const std::string& principal : principals) {
        for (const std::string& host : hosts) {
          for (const AclOperation operation : operations)
            acls.push_back({resource.type, resource.name, resource.pattern, principal, host,
                            operation, permission});
        }
      }
    };
    add(AclPermission::allow, options.allowed_principals, options.allowed_hosts);
    add(AclPermission::deny, options.denied_principals, options.denied_hosts);
  }
  return acls;
}

}  // namespace paceline
