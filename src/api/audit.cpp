#include "api/audit.h"

#include "base/text.h"
#include "config/setting.h"
#include "security/acl_terms.h"
#include "security/scram.h"

namespace paceline {
namespace {

// Empty if there are no items, as when all were denied.
template <typename Item, typename Describe>
std::optional<std::string> listed(const std::vector<Item>& items, Describe describe) {
  // Room for thousands, so that a change is not easily hidden behind others.
  constexpr std::size_t longest_list = 1 * mib;
  if (items.empty()) return std::nullopt;
  std::string list = describe(items.front());
  for (std::size_t i = 1; i < items.size(); ++i) {
    if (list.size() > longest_list) return fmt::format("{}, and {} more", list, items.size() - i);
    list += ", " + describe(items[i]);
  }
  return list;
}

template <typename Named>
std::optional<std::string> listed_names(const std::vector<Named>& items) {
  return listed(items, [](const Named& item) { return sealed(item.name); });
}

// A value is shown only if its setting can be changed live, since none of those is secret.
template <typename Request>
std::optional<std::string> listed_settings(const Request& request) {
  if (request.validate_only) return std::nullopt;
  return listed(request.resources, [](const auto& resource) {
    const bool of_topic = resource.type == ResourceType::topic;
    const auto settings = listed(resource.configs, [&](const auto& config) {
      const Setting* setting =
          of_topic ? find_topic_setting(config.name) : find_node_setting(config.name);
      const bool is_shown = setting != nullptr && setting->is_live() && config.value;
      return is_shown ? fmt::format("{}={}", config.name, sealed(*config.value))
                      : sealed(config.name);
    });
    return fmt::format("{} {} ({})", of_topic ? "topic" : "broker", sealed(resource.name),
                       settings.value_or("no settings"));
  });
}

// For an ACL, or a filter.
template <typename Acl>
std::string acl_in_words(const Acl& acl) {
  const auto shown = [](const std::optional<std::string>& text) {
    return text ? sealed(*text) : "any";
  };
  return fmt::format("{} {} from {} {} on {} {} {}", name_of(acl.permission), shown(acl.principal),
                     shown(acl.host), name_of(acl.operation), name_of(acl.pattern),
                     name_of(acl.type), shown(acl.name));
}

}  // namespace

std::string sealed(std::string_view name) {
  const std::string shown = quoted(name);
  std::string text = "'";
  for (const char c : std::string_view{shown}.substr(1, shown.size() - 2))
    c == '\'' ? text.append("\\x27") : text.append(1, c);
  return text + "'";
}

std::optional<std::string> change_asked_by(const AlterClientQuotasRequest& request) {
  if (request.validate_only) return std::nullopt;
  return listed(request.entries, [](const auto& entry) {
    const auto entity = listed(entry.entity, [](const QuotaEntityPart& part) {
      return fmt::format("{} {}", sealed(part.type), part.name ? sealed(*part.name) : "default");
    });
    const auto changes = listed(entry.changes, [](const auto& change) {
      return change.remove ? "no " + sealed(change.key)
                           : fmt::format("{}={}", sealed(change.key), change.value);
    });
    return fmt::format("{} ({})", entity.value_or(""), changes.value_or(""));
  });
}

std::optional<std::string> change_asked_by(const AlterConfigsRequest& request) {
  return listed_settings(request);
}

std::optional<std::string> change_asked_by(const IncrementalAlterConfigsRequest& request) {
  return listed_settings(request);
}

std::optional<std::string> change_asked_by(const AlterPartitionReassignmentsRequest& request) {
  return listed_names(request.topics);
}

std::optional<std::string> change_asked_by(const AlterUserScramCredentialsRequest& request) {
  const auto describe = [](const auto& change) {
    return fmt::format("{} of {}", name_of(change.mechanism), sealed(change.name));
  };
  return fmt::format("set {}; delete {}", listed(request.upsertions, describe).value_or("none"),
                     listed(request.deletions, describe).value_or("none"));
}

std::optional<std::string> change_asked_by(const CancelOperationRequest& /*request*/) {
  return "the running operation";
}

std::optional<std::string> change_asked_by(const CreateAclsRequest& request) {
  return listed(request.acls, acl_in_words<CreateAclsRequest::Acl>);
}

std::optional<std::string> change_asked_by(const DeleteAclsRequest& request) {
  return listed(request.filters, acl_in_words<AclFilter>);
}

std::optional<std::string> change_asked_by(const CreatePartitionsRequest& request) {
  return request.validate_only ? std::nullopt : listed_names(request.topics);
}

std::optional<std::string> change_asked_by(const CreateTopicsRequest& request) {
  return request.validate_only ? std::nullopt : listed_names(request.topics);
}

std::optional<std::string> change_asked_by(const DeleteGroupsRequest& request) {
  return listed(request.groups, sealed);
}

std::optional<std::string> change_asked_by(const DeleteRecordsRequest& request) {
  return listed_names(request.topics);
}

std::optional<std::string> change_asked_by(const DeleteTopicsRequest& request) {
  if (!request.names.empty()) return listed(request.names, sealed);
  return listed(request.topics, [](const auto& topic) {
    return topic.name ? sealed(*topic.name) : topic.id.to_string();
  });
}

std::optional<std::string> change_asked_by(const ElectLeadersRequest& request) {
  return fmt::format(
      "{} election in {}", request.type == ElectionType::unclean ? "an unclean" : "a preferred",
      request.topics ? listed_names(*request.topics).value_or("no topic") : "all topics");
}

std::optional<std::string> change_asked_by(const ForceElectionRequest& request) {
  return fmt::format("broker {} for partition {} of topic id {}", request.broker,
                     request.partition.index, request.partition.topic.to_string());
}

std::optional<std::string> change_asked_by(const OffsetDeleteRequest& request) {
  return fmt::format("group {} in {}", sealed(request.group),
                     listed_names(request.topics).value_or("no topic"));
}

std::optional<std::string> change_asked_by(const SetDrainedRequest& request) {
  return fmt::format("{} broker {}", request.drained ? "drain" : "undrain", request.broker);
}

std::optional<std::string> change_asked_by(const StartOperationRequest& request) {
  return fmt::format(
      "{} moves{}", request.moves.size(),
      request.operation.broker ? fmt::format(" off broker {}", *request.operation.broker) : "");
}

std::optional<std::string> change_asked_by(const UnregisterBrokerRequest& request) {
  return fmt::format("broker {}", request.broker);
}

std::optional<std::string> change_asked_by(const WriteTxnMarkersRequest& request) {
  return listed(request.markers, [](const auto& marker) {
    return fmt::format("producer {} in {}", marker.producer,
                       listed_names(marker.topics).value_or("no topic"));
  });
}

}  // namespace paceline
