#include "cli/acls.h"

#include "base/text.h"
#include "cli/blocking_client.h"

#include "cli/json_output.h"
#include "protocol/create_acls.h"
#include "protocol/delete_acls.h"
#include "protocol/describe_acls.h"
#include "security/acl_terms.h"

namespace paceline {
namespace {

using AclsByResource =
    std::map<std::tuple<AclResourceType, std::string, AclPattern>, std::vector<AclEntry>>;

template <typename Acl>
void note_acl(AclsByResource& acls, const Acl& acl) {
  acls[{acl.type, acl.name, acl.pattern}].push_back(
      {acl.principal, acl.host, acl.operation, acl.permission});
}

Result<AclsByResource> list_acls(BlockingClient& client, const std::vector<AclFilter>& filters,
                                 const std::vector<std::string>& principals) {
  AclsByResource acls;
  for (const auto& [type, name, pattern, principal, host, operation, permission] : filters) {
    const auto response = TRY(client.query(
        DescribeAclsRequest{type, name, pattern, principal, host, operation, permission}));
    TRY(check_response(response.error, response.message));
    for (const ResourceAcls& resource : response.resources) {
      for (const AclEntry& entry : resource.entries) {
        if (!principals.empty() && !contains(principals, entry.principal)) continue;
        auto& entries = acls[{resource.type, resource.name, resource.pattern}];
        if (!contains(entries, entry)) entries.push_back(entry);
      }
    }
  }
  return acls;
}

Result<AclsByResource> add_acls(BlockingClient& client, const std::vector<AclFilter>& wanted) {
  CreateAclsRequest request;
  AclsByResource acls;
  for (const auto& [type, name, pattern, principal, host, operation, permission] : wanted) {
    // First, so that one mistake does not leave the others added.
    if (const auto valid =
            check_acl({type, *name, pattern}, {*principal, *host, operation, permission});
        !valid)
      return failure("{}", valid.error().message);
    request.acls.push_back({type, *name, pattern, *principal, *host, operation, permission});
    note_acl(acls, request.acls.back());
  }
  for (const auto& result : TRY(client.change(request)).results)
    TRY(check_response(result.error, result.message));
  return acls;
}

Result<AclsByResource> remove_acls(BlockingClient& client, const std::vector<AclFilter>& filters) {
  AclsByResource acls;
  for (const auto& result : TRY(client.change(DeleteAclsRequest{filters})).results) {
    TRY(check_response(result.error, result.message));
    for (const auto& acl : result.deleted) note_acl(acls, acl);
  }
  return acls;
}

void print_acls(const AclsByResource& acls, std::string_view heading, bool as_json) {
  std::string text;
  Json list = Json::array();
  for (const auto& [resource, entries] : acls) {
    const auto& [type, name, pattern] = resource;
    text += fmt::format(
        "{} ACLs for resource `ResourcePattern(resourceType={}, name={}, patternType={})`:\n",
        heading, name_of(type), printable(name), name_of(pattern));
    for (const auto& [principal, host, operation, permission] : entries) {
      text += fmt::format("\t(principal={}, host={}, operation={}, permissionType={})\n",
                          printable(principal), printable(host), name_of(operation),
                          name_of(permission));
      list.push_back({{"resource_type", name_of(type)},
                      {"name", name},
                      {"pattern", name_of(pattern)},
                      {"principal", principal},
                      {"host", host},
                      {"operation", name_of(operation)},
                      {"permission", name_of(permission)}});
    }
    text += '\n';
  }
  as_json ? print_json({{"acls", std::move(list)}}) : write_output(text);
}

}  // namespace

Result<> run_command(EpollLoop& loop, const AclsOptions& options) {
  if (!options.add && !options.remove && !options.list)
    return failure("give --add, --remove or --list");
  const std::vector<AclFilter> filters = TRY(select_acls(options));
  BlockingClient client(loop, TRY(load_client_setup(options.bootstrap)));
  TRY(client.fetch_brokers());
  if (options.add) {
    print_acls(TRY(add_acls(client, filters)), "Added", options.json);
  } else if (options.list) {
    print_acls(TRY(list_acls(client, filters, options.principals)), "Current", options.json);
  } else {
    const AclsByResource acls =
        TRY(options.force ? remove_acls(client, filters) : list_acls(client, filters, {}));
    print_acls(acls, options.force ? "Removed" : "Matching", options.json);
    if (acls.empty()) write_complaint("no ACL matches");
    if (!acls.empty() && !options.force)
      return failure("nothing was removed; add --force to remove these");
  }
  return {};
}

}  // namespace paceline
