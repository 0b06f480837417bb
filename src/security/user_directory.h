#pragma once

#include "config/security_settings.h"
#include "metadata/access.h"

namespace paceline {

// Those who can log in on one listener. A user of the node's file hides one of the metadata.
class UserDirectory {
 public:
  // Only for PLAIN, as in Kafka.
  void add_plain_user(const std::string& name, const std::string& password) {
    passwords_.emplace(name, password);
  }
  // For every mechanism, since nodes must log in to each other before there is any metadata.
  void add_node(const Login& login);

  bool is_in_file(const std::string& user) const { return passwords_.contains(user); }
  bool accepts(const Access& access, const std::string& user, std::string_view password) const;

  // For an unknown user it makes one up, so that a stranger cannot tell which names exist.
  ScramCredential credential_of(const Access& access, const std::string& user,
                                ScramMechanism mechanism) const;

 private:
  std::multimap<std::string, std::string> passwords_;
  std::map<std::pair<std::string, ScramMechanism>, ScramCredential> node_credentials_;
};

}  // namespace paceline
