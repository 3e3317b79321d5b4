// The routes under /slurmdb.
#include <algorithm>

#include "absl/strings/ascii.h"
#include "base/text.h"
#include "cli/format/job_text.h"
#include "cli/json/accounts.h"
#include "cli/json/cluster.h"
#include "cli/json/jobs.h"
#include "cli/json/tres.h"
#include "cli/slurm/sacct/selection.h"
#include "cli/slurm/slurmrestd/routes.h"
#include "codec/controller.h"
#include "os/users.h"

namespace weft {
namespace {

bool IsAmong(const Words& names, Text name) {
  return names.empty() || std::ranges::count(names, name) > 0;
}

// In seconds since 1970, or as sacct takes it.
absl::StatusOr<Time> TimeParameter(RestCall& call, const char* name) {
  const std::string& text = call.query[name];
  if (text.empty()) return kNoTime;
  constexpr size_t kLongestDate = 6;  // MMDDYY
  const bool is_seconds =
      text.size() > kLongestDate && std::ranges::all_of(text, absl::ascii_isdigit);
  // No job is older than the first second, and the time before it stands for none.
  if (text == "0") return Text(name) == "start_time" ? FromUnixSeconds(1) : kNoTime;
  return WithContext(name, ReadTime(is_seconds ? "uts" + text : text, Outlook::kPast));
}

absl::StatusOr<JobQuery> PastJobsQuery(RestCall& call) {
  JobQuery query{
      .filter = {.jobs = SplitJobRefs(call.name.empty() ? call.query["step"] : call.name),
                 .names = call.List("job_name"),
                 .partitions = call.List("partition"),
                 .accounts = call.List("account"),
                 .qos = call.List("qos"),
                 .wckeys = call.List("wckey"),
                 .nodes = call.query["node"],
                 .reservations = call.List("reservation")},
      .lookback = Lookback::kHistory,
      .earlier_runs = call.IsSet("show_duplicates"),
      .ended_steps = !call.IsSet("skip_steps")};
  for (const std::string& name : call.List("users")) {
    WEFT_ASSIGN_OR_RETURN(query.filter.users.emplace_back(), ParseUser(name));
  }
  for (const std::string& name : call.List("groups")) {
    WEFT_ASSIGN_OR_RETURN(query.filter.groups.emplace_back(), ParseGroup(name));
  }
  if (!call.query["state"].empty()) {
    WEFT_ASSIGN_OR_RETURN(query.filter.states, ParseStates(call.query["state"]));
    if (query.filter.states.empty())
      return Invalid("no job here reaches the state ", Quoted(call.query["state"]));
  }
  WEFT_ASSIGN_OR_RETURN(query.since, TimeParameter(call, "start_time"));
  WEFT_ASSIGN_OR_RETURN(query.until, TimeParameter(call, "end_time"));
  WEFT_RETURN_IF_ERROR(SettleWindow(query));
  return query;
}

absl::Status GetPastJobs(RestCall& call) {
  WEFT_ASSIGN_OR_RETURN(const JobQuery query, PastJobsQuery(call));
  WEFT_RETURN_IF_ERROR(call.client.CheckCluster(call.List("cluster")));
  WEFT_ASSIGN_OR_RETURN(JobListing listing, call.client.ListJobs(query));
  SortById(listing);
  const Selection selection{.constraints = call.List("constraints"),
                            .reasons = call.List("reason")};
  std::vector<JsonPastJob> jobs;
  for (const JobView& view : listing.jobs) {
    if (!selection.Selects(view)) continue;
    jobs.push_back({UsageRows(view, listing.header)});
    if (!query.ended_steps) jobs.back().rows.resize(1);
  }
  call.Set("jobs", jobs);
  return absl::OkStatus();
}

absl::Status GetAssociations(RestCall& call) {
  WEFT_RETURN_IF_ERROR(call.client.CheckCluster(call.List("cluster")));
  WEFT_ASSIGN_OR_RETURN(const AccountListing listing, call.client.ListAccounts());
  const AccountDirectory directory(listing);
  const Words accounts = call.List("account");
  const Words users = call.List("user");
  const Words partitions = call.List("partition");
  const Words parents = call.List("parent_account");
  std::vector<JsonAssociation> associations;
  for (const ShareView& view : listing.associations) {
    const JsonAssociation each{&directory, &view};
    const Entity& entity = view.entity;
    if (IsAmong(accounts, each.is_user() ? entity.account : entity.name) &&
        IsAmong(users, each.is_user() ? entity.name : "") &&
        IsAmong(partitions, entity.partition) && IsAmong(parents, entity.Value("Parent")))
      associations.push_back(each);
  }
  call.Set("associations", associations);
  return absl::OkStatus();
}

template <EntityKind kKind>
absl::Status GetEntities(RestCall& call) {
  WEFT_ASSIGN_OR_RETURN(const AccountListing listing, call.client.ListAccounts());
  const AccountDirectory directory(listing);
  const Words names = call.name.empty() ? call.List("name") : Words{call.name};
  std::vector<JsonEntity<kKind>> records;
  for (const Entity& entity : listing.accounts.entities) {
    if (entity.kind == kKind && IsAmong(names, entity.name))
      records.push_back({&directory, &entity});
  }
  call.Set(call.unset_keys.front().name, records);
  return absl::OkStatus();
}

absl::Status GetClusters(RestCall& call) {
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, call.client.Describe());
  call.Set("clusters",
           std::vector<JsonCluster>(call.name.empty() || call.name == cluster.header.name ? 1 : 0,
                                    {&cluster}));
  return absl::OkStatus();
}

absl::Status GetTres(RestCall& call) {
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, call.client.Describe());
  call.Set("TRES", TrackedJsonTres(cluster.header));
  return absl::OkStatus();
}

absl::Status GetDatabasePings(RestCall& call) {
  WEFT_ASSIGN_OR_RETURN(const v1::Controllers controllers,
                        call.client.Call(methods::kListControllers, v1::Empty(), Repeat::kSafe));
  std::vector<JsonDatabasePing> pings;
  for (const JsonPing& each : JsonPingsOf(controllers)) pings.push_back({each});
  call.Set("pings", pings);
  return absl::OkStatus();
}

// A record always has its associations and coordinators, and nothing that was deleted is kept.
constexpr Text kWith =
    "with_assocs with_coords with_wckeys with_deleted WithAssociations WithCoordinators DELETED";

}  // namespace

// clang-format off
const std::vector<RestRoute>& AccountingRoutes() {
  using enum EntityKind;
  using K = AnswerKey;
  constexpr Text kOfAssociations = "account cluster parent_account partition user";
  static const std::vector<RestRoute> kRoutes = {
      {"GET", "slurmdb", "ping", "Say which controllers are up; they keep the accounts too", GetDatabasePings, "", {K::ListOf<JsonDatabasePing>("pings")}},
      {"GET", "slurmdb", "jobs", "List jobs with what they used; by default, since midnight", GetPastJobs,
       "account cluster constraints disable_truncate_usage_time end_time groups job_name node partition qos reason reservation show_duplicates skip_steps start_time state step users wckey", {K::ListOf<JsonPastJob>("jobs")}},
      {"GET", "slurmdb", "job/{job_id}", "Show what a job used", GetPastJobs, "", {K::ListOf<JsonPastJob>("jobs")}},
      {"GET", "slurmdb", "associations", "List the associations", GetAssociations, kOfAssociations, {K::ListOf<JsonAssociation>("associations")}},
      {"GET", "slurmdb", "association", "Show an association", GetAssociations, kOfAssociations, {K::ListOf<JsonAssociation>("associations")}},
      {"GET", "slurmdb", "accounts", "List the accounts", GetEntities<kAccount>, kWith, {K::ListOf<JsonAccount>("accounts")}},
      {"GET", "slurmdb", "account/{account_name}", "Show an account", GetEntities<kAccount>, kWith, {K::ListOf<JsonAccount>("accounts")}},
      {"GET", "slurmdb", "users", "List the users", GetEntities<kUser>, kWith, {K::ListOf<JsonUser>("users")}},
      {"GET", "slurmdb", "user/{name}", "Show a user", GetEntities<kUser>, kWith, {K::ListOf<JsonUser>("users")}},
      {"GET", "slurmdb", "qos", "List the QOS", GetEntities<kQos>, "name with_deleted", {K::ListOf<JsonQos>("qos")}},
      {"GET", "slurmdb", "qos/{qos}", "Show a QOS", GetEntities<kQos>, "with_deleted", {K::ListOf<JsonQos>("qos")}},
      {"GET", "slurmdb", "clusters", "List the one cluster", GetClusters, "update_time", {K::ListOf<JsonCluster>("clusters")}},
      {"GET", "slurmdb", "cluster/{cluster_name}", "Show the cluster", GetClusters, "", {K::ListOf<JsonCluster>("clusters")}},
      {"GET", "slurmdb", "tres", "List the resources that are tracked", GetTres, "", {K::ListOf<JsonTres>("TRES")}},
  };
  return kRoutes;
}
// clang-format on

}  // namespace weft
