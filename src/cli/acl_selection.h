#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "cli/bootstrap.h"
#include "protocol/acl.h"

namespace paceline {

// `paceline acls`, which follows kafka-acls.sh.
struct AclsOptions {
  Bootstrap bootstrap;
  bool json = false;
  bool add = false;
  bool remove = false;
  bool list = false;
  bool force = false;

  std::vector<std::string> topics;
  std::vector<std::string> groups;
  std::vector<std::string> transactional_ids;
  bool cluster = false;
  std::string pattern = "literal";

  std::vector<std::string> principals;  // To list.
  std::vector<std::string> allowed_principals;
  std::vector<std::string> denied_principals;
  std::vector<std::string> allowed_hosts;
  std::vector<std::string> denied_hosts;
  std::vector<std::string> operations;
  bool producer = false;
  bool consumer = false;
  bool idempotent = false;
};

// One filter for each ACL that the options name. Without principals, one for each resource.
Result<std::vector<AclFilter>> select_acls(const AclsOptions& options);

}  // namespace paceline
