// The routes under /slurm.
#include <algorithm>
#include <csignal>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "base/signal_names.h"
#include "base/text.h"
#include "cli/format/job_text.h"
#include "cli/format/node_text.h"
#include "cli/json/accounts.h"
#include "cli/json/cluster.h"
#include "cli/json/jobs.h"
#include "cli/slurm/slurmrestd/job_description.h"
#include "cli/slurm/slurmrestd/routes.h"
#include "codec/controller.h"

namespace weft {
namespace {

// A job that a DELETE has not reached.
struct JsonSignalFault {
  const JobFault* fault;

  static const JsonSchema& Schema() {
    using R = const JsonSignalFault&;
    constexpr int kAlreadyDone = 2021;
    static const JsonSchema kSchema = JsonSchema::Of<JsonSignalFault>(
        "kill_jobs_resp_job",
        {
            {"error.code", [](R) { return kAlreadyDone; }},
            {"error.message error.string", [](R r) { return r.fault->message; }},
            {"job_id",
             [](R r) { return JsonNumber::IfGiven(ParseCount(r.fault->job).value_or(0)); }},
            {"step_id", [](R r) { return r.fault->job; }},
            {"federation.sibling", Absent<Text>()},
        });
    return kSchema;
  }
};

// Before v0.0.42, the answer to a submission says everything a second time in this form.
struct JsonSubmitResult {
  uint32_t job_id = 0;
  std::string message;

  static const JsonSchema& Schema() {
    using R = const JsonSubmitResult&;
    static const JsonSchema kSchema = JsonSchema::Of<JsonSubmitResult>(
        "job_submit_response_msg", {
                                       {"job_id", [](R r) { return r.job_id; }},
                                       {"step_id", [](R) { return "batch"; }},
                                       {"job_submit_user_msg", [](R r) { return r.message; }},
                                       {"error", Absent<Text>()},
                                       {"error_code", Absent<int>()},
                                   });
    return kSchema;
  }
};

template <typename Record>
absl::Status AnswerWith(RestCall& call, Text key, const ClusterHeader& header,
                        const std::vector<Record>& records, Text not_found) {
  if (records.empty() && !call.name.empty()) return absl::NotFoundError(not_found);
  call.Set(key, records);
  for (const Text time : {"last_update", "last_backfill"})
    call.Set(time, JsonNumber::At(header.now));
  return absl::OkStatus();
}

// Whether `flags` has ALL, or FUTURE, which bring in what is hidden. The other flags ask for what
// every answer has anyway.
absl::StatusOr<bool> AsksForHidden(const RestCall& call, Text wanted = "ALL") {
  const Words known = {"ALL", "DETAIL", "MIXED", "LOCAL", "SIBLING", "FEDERATION", "FUTURE"};
  Words flags = call.List("flags");
  for (std::string& flag : flags) {
    absl::AsciiStrToUpper(&flag);
    if (std::ranges::count(known, flag) == 0)
      return Invalid("the flag ", Quoted(flag), " is not among ", absl::StrJoin(known, ", "));
  }
  return std::ranges::count(flags, wanted) > 0;
}

absl::Status GetPings(RestCall& call) {
  WEFT_ASSIGN_OR_RETURN(const v1::Controllers controllers,
                        call.client.Call(methods::kListControllers, v1::Empty(), Repeat::kSafe));
  call.Set("pings", JsonPingsOf(controllers));
  return absl::OkStatus();
}

absl::Status GetStatistics(RestCall& call) {
  WEFT_ASSIGN_OR_RETURN(const v1::Statistics all,
                        call.client.Call(methods::kGetStatistics, v1::Empty(), Repeat::kSafe));
  call.Set("statistics", JsonStatistics{&all});
  return absl::OkStatus();
}

absl::Status GetJobs(RestCall& call) {
  WEFT_ASSIGN_OR_RETURN(const bool with_hidden, AsksForHidden(call));
  WEFT_ASSIGN_OR_RETURN(JobListing listing,
                        call.client.ListJobs({.filter = {.jobs = SplitJobRefs(call.name),
                                                         .accounts = call.List("account")},
                                              .estimates = true,
                                              .skip_hidden = call.name.empty() && !with_hidden}));
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, call.client.Describe());
  SortById(listing);
  return AnswerWith(call, "jobs", listing.header, JsonJobsOf(listing, cluster),
                    "Invalid job id specified: Unable to query JobId=" + call.name);
}

absl::Status GetJobStates(RestCall& call) {
  WEFT_ASSIGN_OR_RETURN(
      const JobListing listing,
      call.client.ListJobs({.filter = {.jobs = SplitJobRefs(call.query["job_id"])}}));
  std::vector<JsonJobState> states;
  states.reserve(listing.jobs.size());
  for (const JobView& view : listing.jobs) states.push_back({&view.job});
  return AnswerWith(call, "jobs", listing.header, states, "");
}

absl::Status GetNodes(RestCall& call) {
  WEFT_ASSIGN_OR_RETURN(const bool with_future, AsksForHidden(call, "FUTURE"));
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, call.client.Describe());
  std::vector<JsonNode> nodes;
  for (NodeIndex index = 0; index < cluster.nodes.size(); ++index) {
    const NodeView& view = cluster.nodes[index];
    if (call.name.empty() ? with_future || !view.is_future : view.node.name == call.name)
      nodes.push_back({&cluster, index});
  }
  return AnswerWith(call, "nodes", cluster.header, nodes,
                    "Invalid node name specified: Failure to query node " + call.name);
}

absl::Status GetPartitions(RestCall& call) {
  WEFT_ASSIGN_OR_RETURN(const bool with_hidden, AsksForHidden(call));
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, call.client.Describe());
  std::vector<JsonPartition> partitions;
  for (const auto& [partition, visible] : cluster.partitions) {
    if (call.name.empty() ? visible || with_hidden : partition.name == call.name)
      partitions.push_back({&cluster, &partition});
  }
  return AnswerWith(call, "partitions", cluster.header, partitions,
                    "Invalid partition name specified: Unable to find partition " + call.name);
}

absl::Status GetReservations(RestCall& call) {
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, call.client.Describe());
  std::vector<JsonReservation> reservations;
  for (const Reservation& each : cluster.reservations) {
    if (!each.is_lease && (call.name.empty() || each.name == call.name))
      reservations.push_back({&cluster, &each});
  }
  return AnswerWith(call, "reservations", cluster.header, reservations,
                    "Requested reservation is invalid: Unable to find reservation " + call.name);
}

absl::Status GetLicenses(RestCall& call) {
  WEFT_ASSIGN_OR_RETURN(const ClusterView cluster, call.client.Describe());
  std::vector<JsonLicense> licenses;
  licenses.reserve(cluster.licenses.size());
  for (const LicenseView& each : cluster.licenses) licenses.push_back({&each});
  return AnswerWith(call, "licenses", cluster.header, licenses, "");
}

absl::Status GetShares(RestCall& call) {
  WEFT_ASSIGN_OR_RETURN(const AccountListing listing, call.client.ListAccounts());
  const AccountDirectory directory(listing);
  const Words accounts = call.List("accounts");
  const Words users = call.List("users");
  JsonShares shares;
  for (const ShareView& view : listing.associations) {
    const Entity& entity = view.entity;
    const bool is_user = entity.kind == EntityKind::kMember;
    if ((accounts.empty() ||
         std::ranges::count(accounts, is_user ? entity.account : entity.name) > 0) &&
        (!is_user || users.empty() || std::ranges::count(users, entity.name) > 0))
      shares.associations.push_back({&directory, &view});
  }
  call.Set("shares", shares);
  return absl::OkStatus();
}

absl::Status PostJob(RestCall& call) {
  WEFT_ASSIGN_OR_RETURN(const RequestJson body, ParseBody(call.body));
  WEFT_ASSIGN_OR_RETURN(const DescribedJob job, ReadSubmission(body));
  const absl::StatusOr<Receipt> receipt = call.client.SubmitSilently(job.submission, job.payload);
  if (!receipt.ok()) return receipt.status();
  const JsonSubmitResult result{receipt->id.value(), absl::StrJoin(receipt->messages, "\n")};
  call.Set("job_id", result.job_id);
  call.Set("step_id", "batch");
  call.Set("job_submit_user_msg", result.message);
  call.Set("result", result);
  for (const Words* warnings : {&job.warnings, &receipt->warnings}) {
    for (const std::string& warning : *warnings) call.answer.AddWarning(warning);
  }
  return absl::OkStatus();
}

absl::Status ControlNamedJob(RestCall& call, JobControl control) {
  control.filter.jobs = SplitJobRefs(call.name.substr(0, call.name.find('.')));
  if (absl::StrContains(call.name, '.')) control.step = call.name.substr(call.name.find('.') + 1);
  WEFT_ASSIGN_OR_RETURN(const std::vector<JobFault> faults, call.client.ControlJobs(control));
  std::vector<JsonSignalFault> ended;
  for (const JobFault& fault : faults) {
    if (fault.kind == FaultKind::kUnknownJob) return absl::NotFoundError(fault.message);
    if (absl::StartsWith(fault.message, "Access/permission denied"))
      return absl::PermissionDeniedError(fault.message);
    if (fault.kind != FaultKind::kAlreadyEnded || control.action != JobAction::kCancel)
      return Refused(fault.message);
    ended.push_back({&fault});
  }
  if (!ended.empty()) call.answer.AddWarning("Job was already sent signal: it has ended");
  call.Set("status", ended);
  return absl::OkStatus();
}

absl::Status PostJobUpdate(RestCall& call) {
  WEFT_ASSIGN_OR_RETURN(const RequestJson body, ParseBody(call.body));
  WEFT_ASSIGN_OR_RETURN(std::vector<Setting> settings, ReadJobUpdate(body));
  const bool changes_hold = body.contains("hold") && body.at("hold").is_boolean();
  if (settings.empty() && !changes_hold) return Invalid("No changes specified");
  if (!settings.empty())
    WEFT_RETURN_IF_ERROR(
        ControlNamedJob(call, {.action = JobAction::kUpdate, .settings = std::move(settings)}));
  return changes_hold
             ? ControlNamedJob(call, {.action = body.at("hold") == true ? JobAction::kHold
                                                                        : JobAction::kRelease})
             : absl::OkStatus();
}

absl::Status DeleteJob(RestCall& call) {
  JobControl control{.signal = SIGKILL};
  if (!call.query["signal"].empty())
    WEFT_RETURN_IF_ERROR(Assign(ParseSignal(call.query["signal"]), control.signal));
  if (control.signal != SIGKILL) control.action = JobAction::kSignal;
  for (const std::string& flag : SplitList(absl::AsciiStrToUpper(call.query["flags"]))) {
    if (flag == "BATCH_JOB" || flag == "FULL_JOB") {
      control.scope = flag == "FULL_JOB" ? SignalScope::kEverything : SignalScope::kBatchShell;
    } else if (flag == "CRON_JOBS") {
      control.reaches_cron_jobs = true;
    } else if (flag != "HURRY" && flag != "VERBOSE") {
      return Invalid("the flag ", Quoted(flag), " is not supported");
    }
  }
  return ControlNamedJob(call, control);
}

constexpr auto kNodeKeys = std::to_array<Text>(
    {"name", "state", "reason", "comment", "extra", "resume_after", "weight", "features"});

Json DescribeNodeUpdate(uint32_t version, Json& components) {
  Json schema = {{"type", "object"}};
  for (const Text key : kNodeKeys) {
    const bool is_list = key == "name" || key == "state" || key == "features";
    schema["properties"][std::string(key)] =
        (is_list                                    ? DescribeJson<Words>
         : key == "resume_after" || key == "weight" ? DescribeJson<JsonNumber>
                                                    : DescribeJson<Text>)(version, components);
  }
  return schema;
}

absl::Status PostNodeUpdate(RestCall& call) {
  WEFT_ASSIGN_OR_RETURN(const RequestJson body, ParseBody(call.body));
  std::map<std::string, std::string> given = {{"name", call.name}};
  for (const auto& item : body.items()) {
    WEFT_ASSIGN_OR_RETURN(const std::optional<std::string> text,
                          WithContext(Quoted(item.key()), TextOfValue(item.value())));
    if (text && std::ranges::count(kNodeKeys, Text(item.key())) == 0)
      return Invalid("the key ", Quoted(item.key()), " is not supported");
    if (text && (item.key() != "name" || call.name.empty())) given[item.key()] = *text;
  }
  NodeEdit edit{EditKind::kUpdate, given["name"]};
  for (const auto& [key, setting] : {std::pair("weight", "Weight"), {"features", "Features"}}) {
    if (given.contains(key)) edit.settings.push_back({setting, given[key]});
  }
  if (!edit.settings.empty())
    WEFT_RETURN_IF_ERROR(
        call.client.Call(methods::kEditNodes, Encode(edit), Repeat::kSafe).status());
  if (given.size() == edit.settings.size() + 1)
    return edit.settings.empty() ? Invalid("No changes specified") : absl::OkStatus();
  NodeUpdate update{given["name"], given["state"], given["reason"]};
  if (given.contains("comment")) update.comment = given["comment"];
  if (given.contains("extra")) update.extra = given["extra"];
  if (given.contains("resume_after")) {
    WEFT_ASSIGN_OR_RETURN(
        const int64_t seconds,
        WithContext("resume_after", ParseInteger(given["resume_after"], -1, kLargestCount)));
    update.resume_after = Duration(seconds);
  }
  return call.client.UpdateNodes(update);
}

absl::Status DeleteNode(RestCall& call) {
  return call.client
      .Call(methods::kEditNodes, Encode(NodeEdit{EditKind::kDelete, call.name}), Repeat::kNever)
      .status();
}

template <typename Record>
std::vector<AnswerKey> Listing(Text key) {
  std::vector<AnswerKey> keys = {AnswerKey::ListOf<Record>(key),
                                 AnswerKey::Of<JsonNumber>("last_update")};
  if (std::is_same_v<Record, JsonJob>) keys.push_back(AnswerKey::Of<JsonNumber>("last_backfill"));
  return keys;
}

}  // namespace

// `update_time` only permits an answer without records, so a whole answer is always right.
// clang-format off
const std::vector<RestRoute>& ControllerRoutes() {
  using K = AnswerKey;
  static const std::vector<RestRoute> kRoutes = {
      {"GET", "slurm", "ping", "Say which controllers are up", GetPings, "", {K::ListOf<JsonPing>("pings")}},
      {"GET", "slurm", "diag", "The controller's statistics", GetStatistics, "", {K::Of<std::optional<JsonStatistics>>("statistics")}},
      {"GET", "slurm", "reconfigure", "Apply the configuration files", [](RestCall& call) { return call.client.Reconfigure().status(); }},
      {"GET", "slurm", "licenses", "List the licences", GetLicenses, "", Listing<JsonLicense>("licenses")},
      {"GET", "slurm", "shares", "List the fair shares", GetShares, "accounts users", {K::Of<JsonShares>("shares")}},
      {"GET", "slurm", "jobs", "List the jobs", GetJobs, "update_time flags account", Listing<JsonJob>("jobs")},
      {"GET", "slurm", "jobs/state", "List only the jobs' states", GetJobStates, "job_id", {K::ListOf<JsonJobState>("jobs")}},
      {"POST", "slurm", "job/submit", "Submit a batch job", PostJob, "",
       {K::Of<uint32_t>("job_id"), K::Of<Text>("step_id"), K::Of<Text>("job_submit_user_msg"), K::Of<std::optional<JsonSubmitResult>>("result", 40, 41)}, DescribeSubmission},
      {"GET", "slurm", "job/{job_id}", "Show a job", GetJobs, "update_time flags", Listing<JsonJob>("jobs")},
      {"POST", "slurm", "job/{job_id}", "Change a job", PostJobUpdate, "",
       {K::Of<std::vector<Json>>("results"), K::Of<Text>("job_id", 40, 41), K::Of<Text>("step_id", 40, 41), K::Of<Text>("job_submit_user_msg", 40, 41)}, DescribeJobUpdate},
      {"DELETE", "slurm", "job/{job_id}", "Cancel or signal a job", DeleteJob, "signal flags", {K::Of<std::vector<JsonSignalFault>>("status", 42)}},
      {"GET", "slurm", "nodes", "List the nodes", GetNodes, "update_time flags", Listing<JsonNode>("nodes")},
      {"POST", "slurm", "nodes", "Change nodes", PostNodeUpdate, "", {}, DescribeNodeUpdate},
      {"GET", "slurm", "node/{node_name}", "Show a node", GetNodes, "update_time flags", Listing<JsonNode>("nodes")},
      {"POST", "slurm", "node/{node_name}", "Change a node", PostNodeUpdate, "", {}, DescribeNodeUpdate},
      {"DELETE", "slurm", "node/{node_name}", "Delete a node that scontrol has created", DeleteNode},
      {"GET", "slurm", "partitions", "List the partitions", GetPartitions, "update_time flags", Listing<JsonPartition>("partitions")},
      {"GET", "slurm", "partition/{partition_name}", "Show a partition", GetPartitions, "update_time flags", Listing<JsonPartition>("partitions")},
      {"GET", "slurm", "reservations", "List the reservations", GetReservations, "update_time", Listing<JsonReservation>("reservations")},
      {"GET", "slurm", "reservation/{reservation_name}", "Show a reservation", GetReservations, "update_time", Listing<JsonReservation>("reservations")},
  };
  return kRoutes;
}
// clang-format on

void SortById(JobListing& listing) {
  std::ranges::sort(listing.jobs, {},
                    [](const JobView& view) { return std::pair(view.job.id, view.job.restarts); });
}

}  // namespace weft
