#include "security/user_directory.h"

#include <absl/strings/escaping.h>

#include "base/ranges.h"
#include "security/scram.h"

namespace paceline {

void UserDirectory::add_node(const Login& login) {
  add_plain_user(login.user, login.password);
  for (const ScramMechanism mechanism : {ScramMechanism::sha_256, ScramMechanism::sha_512}) {
    if (node_credentials_.contains({login.user, mechanism})) continue;
    const std::string salt = random_secret();
    node_credentials_[{login.user, mechanism}] = credential_from(
        mechanism, salt_password(mechanism, login.password, salt, fewest_scram_iterations), salt,
        fewest_scram_iterations);
  }
}

bool UserDirectory::accepts(const Access& access, const std::string& user,
                            std::string_view password) const {
  if (const auto [first, last] = passwords_.equal_range(user); first != last)
    return std::any_of(first, last,
                       [&](const auto& entry) { return is_same_secret(entry.second, password); });
  const UserRecord* record = access.find_user(user);
  if (record == nullptr)
    return is_password_of(credential_of(access, user, ScramMechanism::sha_256), password);
  return std::ranges::any_of(record->credentials, [&](const ScramCredential& credential) {
    return is_password_of(credential, password);
  });
}

ScramCredential UserDirectory::credential_of(const Access& access, const std::string& user,
                                             ScramMechanism mechanism) const {
  if (const ScramCredential* own = find_in(node_credentials_, std::pair{user, mechanism}))
    return *own;
  if (const UserRecord* record = access.find_user(user)) {
    const auto found =
        std::ranges::find(record->credentials, mechanism, &ScramCredential::mechanism);
    if (found != record->credentials.end()) return *found;
  }
  static const std::string secret = random_secret();
  // The salt has the form of a real one.
  const std::string salt = absl::Base64Escape(scram_hmac(mechanism, secret, user).substr(0, 24));
  return credential_from(mechanism, random_secret(), salt, fewest_scram_iterations);
}

}  // namespace paceline
