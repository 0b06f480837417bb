#include "http/cluster_routes.h"

#include "admin/cluster_report.h"
#include "admin/doctor.h"
#include "admin/group_report.h"
#include "admin/health.h"
#include "admin/history_report.h"
#include "admin/open_transactions.h"
#include "admin/partition_report.h"
#include "admin/record_report.h"
#include "admin/topic_report.h"
#include "http/console_files.h"

namespace paceline {
namespace {

// Short, so that the live picture moves on while a broker is frozen.
constexpr Duration partition_patience = 400ms;

HttpResponse unavailable(const Error& reason) {
  return HttpResponse::error(HttpStatus::unavailable, reason.message);
}
HttpResponse missing(const Error& reason) {
  return HttpResponse::error(HttpStatus::not_found, reason.message);
}

std::string servers_of(const ClusterStatus& status) {
  const auto address =
      status.is_stale() ? std::nullopt : status.address_of(status.answers.begin()->first);
  return address ? address->to_string() : "HOST:PORT";
}

Result<const Topic*> topic_if_named(const Image& image, const std::optional<std::string>& name) {
  return name ? existing_topic(image, *name) : nullptr;
}

Result<FetchedRecords> only_partition_of(const Answered<FetchResponse>& answer) {
  if (!answer) return std::unexpected(answer.error().error);
  if (answer->topics.empty() || answer->topics[0].partitions.empty())
    return failure("the leader answered {}", name_of(answer->error));
  const auto& fetched = answer->topics[0].partitions[0];
  if (fetched.error != ErrorCode::none)
    return failure("the leader answered {}", name_of(fetched.error));
  return fetched;
}

}  // namespace

ClusterRoutes::ClusterRoutes(Loop& loop, StatusCollector& collector, Router& router, bool has_lab)
    : collector_(collector),
      everything_(loop, 500ms,
                  [this](Callback<Result<ClusterStatus>> done) {
                    ClusterSurvey survey = ClusterSurvey::of_everything();
                    survey.patience = 1s;
                    collector_.collect(std::move(survey), std::move(done));
                  }),
      readers_(loop, {.client_id = "paceline-console", .connector = collector.connector()}) {
  for (const ConsoleFile& file : console_files()) {
    router.get(file.path, [&file](const Query& /*query*/, Respond& respond) -> Result<> {
      respond({.content_type = file.content_type, .body = std::string{file.content}});
      return {};
    });
  }
  add_overviews(router, has_lab);
  add_lists(router);
  router.get("/api/partition", [this](const Query& query, Respond& respond) {
    return survey_partition(
        query, respond,
        [](const ClusterStatus& status, const PartitionRecord& record, Respond reply) {
          reply(HttpResponse::of(partition_report(status, record)));
        });
  });
  router.get("/api/records", [this](const Query& query, Respond& respond) -> Result<> {
    const auto from = TRY(query.number("from", INT64_MAX));
    const std::size_t limit = TRY(query.page()).limit;
    return survey_partition(
        query, respond,
        [=, this](const ClusterStatus& status, const PartitionRecord& record, Respond reply) {
          fetch_records(status, record, from, limit, std::move(reply));
        });
  });
}

void ClusterRoutes::add_overviews(Router& router, bool has_lab) {
  router.get("/api/cluster", [this, has_lab](const Query& /*query*/, Respond& respond) {
    return report_on_everything(respond, [has_lab](const ClusterStatus& status) {
      Json report = cluster_report(status);
      report["lab"] = has_lab;
      return report;
    });
  });
  router.get_filtered(
      "/api/doctor", [this](const Query& /*query*/, const IdFilter& may_name, Respond& respond) {
        return report_on_everything(respond, [may_name](const ClusterStatus& status) {
          return diagnosis_report(diagnose(status, servers_of(status), nullptr, may_name));
        });
      });
}

void ClusterRoutes::add_lists(Router& router) {
  router.get("/api/topics", [this](const Query& query, Respond& respond) -> Result<> {
    const Page page = TRY(query.page());
    return report_on_everything(
        respond, [page, search = query.text("search").value_or("")](const ClusterStatus& status) {
          return topics_report(status, search, page);
        });
  });
  router.get("/api/partitions", [this](const Query& query, Respond& respond) -> Result<> {
    const Page page = TRY(query.page());
    const bool only_troubled = TRY(query.flag("trouble", false));
    return report_on_everything(
        respond, [=, name = query.text("topic")](const ClusterStatus& status) -> Result<Json> {
          const Topic* topic = TRY(topic_if_named(status.image, name));
          const auto records = partitions_by_name(status.image, topic);
          return partitions_report(status, only_troubled ? troubled_among(records) : records, page);
        });
  });
  router.get("/api/history", [this](const Query& query, Respond& respond) -> Result<> {
    const Page page = TRY(query.page());
    const std::optional<std::int32_t> index = TRY(query.number("partition", INT32_MAX));
    if (index) TRY(query.required("topic"));
    return report_on_everything(
        respond, [=, name = query.text("topic")](const ClusterStatus& status) -> Result<Json> {
          if (index) TRY(existing_partition(status.image, *name, *index));
          const Topic* topic = TRY(topic_if_named(status.image, name));
          return history_report(status.image, events_of(status.image, topic, index), page);
        });
  });
  router.get("/api/groups", [this](const Query& query, Respond& respond) -> Result<> {
    const Page page = TRY(query.page());
    return report_on_everything(
        respond, [page, search = query.text("search").value_or("")](const ClusterStatus& status) {
          return groups_report(status, search, page);
        });
  });
  router.get_filtered(
      "/api/transactions",
      [this](const Query& query, const IdFilter& may_name, Respond& respond) -> Result<> {
        const Page page = TRY(query.page());
        return report_on_everything(respond, [page, may_name](const ClusterStatus& status) {
          return transactions_report(status, page, may_name);
        });
      });
  router.get("/api/group", [this](const Query& query, Respond& respond) -> Result<> {
    const Page page = TRY(query.page());
    const std::string id = TRY(query.required("id"));
    return report_on_everything(
        respond, [=](const ClusterStatus& status) { return group_report(status, id, page); });
  });
}

Result<> ClusterRoutes::report_on_everything(Respond& respond, Report report) {
  everything_.get([respond = std::move(respond),
                   report = std::move(report)](const Result<ClusterStatus>& status) mutable {
    if (!status) return respond(unavailable(status.error()));
    const Result<Json> json = report(*status);
    respond(json ? HttpResponse::of(*json) : missing(json.error()));
  });
  return {};
}

Result<> ClusterRoutes::survey_partition(
    const Query& query, Respond& respond,
    std::function<void(const ClusterStatus&, const PartitionRecord&, Respond)> then) {
  const std::string topic = TRY(query.required("topic"));
  TRY(query.required("partition"));
  const auto index = static_cast<std::int32_t>(*TRY(query.number("partition", INT32_MAX)));
  collector_.collect(
      {.question = {.epochs = true}, .partition = {{topic, index}}, .patience = partition_patience},
      [=, then = std::move(then),
       respond = std::move(respond)](const Result<ClusterStatus>& status) mutable {
        if (!status) return respond(unavailable(status.error()));
        const auto record = existing_partition(status->image, topic, index);
        if (!record) return respond(missing(record.error()));
        then(*status, **record, std::move(respond));
      });
  return {};
}

void ClusterRoutes::fetch_records(const ClusterStatus& status, const PartitionRecord& record,
                                  std::optional<std::int64_t> from, std::size_t limit,
                                  Respond respond) {
  const ReplicaStatus* leader = status.leader(record.id);
  if (leader == nullptr) return respond(unavailable({"the partition has no leader that answers"}));
  const Offset wanted =
      from ? Offset{*from} : leader->high_watermark - static_cast<std::int64_t>(limit);
  const Offset first = std::max(leader->start, std::min(wanted, leader->high_watermark));
  constexpr std::int32_t most_fetched_bytes = 4 * mib;
  FetchRequest request{.max_bytes = most_fetched_bytes};
  request.topics.push_back(
      {.id = record.id.topic,
       .partitions = {
           {.index = record.id.index, .offset = first, .max_bytes = most_fetched_bytes}}});
  auto reply = [first, limit, respond = std::move(respond)](
                   const Result<FetchedRecords>& fetched,
                   const Result<FetchedRecords>& stable) mutable {
    if (!fetched || !stable) return respond(unavailable((fetched ? stable : fetched).error()));
    const Result<Json> report = records_report(*fetched, *stable, first, limit);
    respond(report ? HttpResponse::of(*report) : unavailable(report.error()));
  };
  const Endpoint address = *status.address_of(*record.leader);
  fetch(address, request,
        [this, address, request, reply = std::move(reply)](Result<FetchedRecords> fetched) mutable {
          if (!fetched || !has_transactions(*fetched)) return reply(fetched, FetchedRecords{});
          request.isolation_level = 1;
          fetch(address, request,
                [fetched = std::move(fetched), reply = std::move(reply)](
                    const Result<FetchedRecords>& stable) mutable { reply(fetched, stable); });
        });
}

void ClusterRoutes::fetch(const Endpoint& leader, const FetchRequest& request,
                          Callback<Result<FetchedRecords>> done) {
  readers_.to(leader).send(request, 5s,
                           [done = std::move(done)](const Answered<FetchResponse>& answer) mutable {
                             done(only_partition_of(answer));
                           });
}

}  // namespace paceline
