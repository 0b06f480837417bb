#include "protocol/describe_log_dirs.h"

#include "api/handlers.h"
#include "api/scatter.h"
#include "base/ranges.h"

namespace paceline {
namespace {

using DescribedDirectory = DescribeLogDirsResponse::Directory;

DescribeLogDirsResponse list_directories(const ApiContext& context,
                                         const DescribeLogDirsRequest& request,
                                         const std::vector<DiskUse>& shards) {
  std::set<std::pair<std::string_view, std::int32_t>> wanted;
  if (request.topics) {
    for (const auto& topic : *request.topics) {
      for (const std::int32_t index : topic.partitions) wanted.emplace(topic.name, index);
    }
  }
  std::map<std::string, std::map<std::string, std::map<std::int32_t, std::uint64_t>>> sizes;
  for (const DiskUse& shard : shards) {
    for (const auto& [partition, directory, size] : shard.replicas) {
      const Topic* topic = context.image().find_topic(partition.topic);
      if (topic != nullptr && (!request.topics || wanted.contains({topic->name, partition.index})))
        sizes[directory][topic->name][partition.index] = size;
    }
  }
  DescribeLogDirsResponse response;
  for (const std::string& path : context.settings.log_directories) {
    DescribedDirectory& directory =
        response.directories.emplace_back(DescribedDirectory{.path = path});
    if (contains(shards.front().failed_directories, path))
      directory.error = ErrorCode::kafka_storage_error;
    for (const auto& [name, partitions] : sizes[path]) {
      directory.topics.push_back({name});
      for (const auto& [index, size] : partitions)
        directory.topics.back().partitions.push_back({index, static_cast<std::int64_t>(size)});
    }
  }
  return response;
}

DescribeLogDirsResponse with_space(Disk& disk, DescribeLogDirsResponse response) {
  for (DescribedDirectory& directory : response.directories) {
    if (directory.error != ErrorCode::none) continue;
    if (const auto space = disk.space(directory.path)) {
      directory.total_bytes = static_cast<std::int64_t>(space->capacity);
      directory.usable_bytes = static_cast<std::int64_t>(space->available);
    }
  }
  return response;
}

}  // namespace

void handle(ApiContext& context, const DescribeLogDirsRequest& request, const Exchange& exchange) {
  ask_every_shard<DiskUse>(
      context,
      [](Shard& shard, Callback<DiskUse> done) { done(shard.queries().measure_disk_use()); },
      [&context, request, exchange](const std::vector<DiskUse>& shards) {
        context.loop().compute(
            [&disk = context.shard().disk(),
             listed = list_directories(context, request, shards)]() mutable {
              return with_space(disk, std::move(listed));
            },
            [exchange](const DescribeLogDirsResponse& response) { exchange.reply(response); });
      });
}

}  // namespace paceline
