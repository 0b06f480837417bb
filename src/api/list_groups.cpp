#include "protocol/list_groups.h"

#include "api/handlers.h"
#include "api/scatter.h"
#include "base/text.h"

namespace paceline {
namespace {

class WordFilter {
 public:
  explicit WordFilter(const std::vector<std::string>& words) {
    for (const std::string& word : words) words_.insert(to_lower(trim(word)));
  }
  bool admits(std::string_view word) const {
    return words_.empty() || words_.contains(to_lower(word));
  }

 private:
  std::set<std::string> words_;
};

}  // namespace

void handle(ApiContext& context, const ListGroupsRequest& request, const Exchange& exchange) {
  ask_every_shard<ListGroupsResponse>(
      context,
      [](Shard& shard, Callback<ListGroupsResponse> done) {
        shard.group_coordinators().list(std::move(done));
      },
      [exchange, states = WordFilter{request.states},
       types = WordFilter{request.types}](std::vector<ListGroupsResponse> parts) {
        ListGroupsResponse response;
        for (ListGroupsResponse& part : parts) {
          if (part.error != ErrorCode::none)
            return exchange.reply(ListGroupsResponse{.error = part.error});
          for (auto& group : part.groups) {
            if (states.admits(group.state) && types.admits(group.type))
              response.groups.push_back(std::move(group));
          }
        }
        exchange.reply(response);
      });
}

}  // namespace paceline
