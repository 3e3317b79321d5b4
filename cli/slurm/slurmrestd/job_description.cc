#include "cli/slurm/slurmrestd/job_description.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "cli/options/batch_script.h"
#include "cli/options/job_options.h"
#include "cli/options/tres_values.h"
#include "cli/slurm/sbatch/script_options.h"

namespace weft {
namespace {

// How a key's value becomes the value of an option.
enum class Form : uint8_t {
  kText,
  kList,
  kHosts,  // A list, which must not be taken for the path of a file on this host.
  kCount,
  kNumber,  // Plain, or as {set, infinite, number}.
  kTime,    // In seconds since 1970.
  kFlag,
  kGpus,  // "gres/gpu:TYPE:N"
};

struct JobKey {
  Text name;
  Form form;
  Text option;  // Of sbatch. Empty if ReadOwnKey reads it.
  Text update;  // The key of `scontrol update`, if it has one.
};

using enum Form;
constexpr auto kJobKeys = std::to_array<JobKey>({
    {"account", kText, "account", "Account"},
    {"admin_comment", kText, "", "AdminComment"},
    {"argv", kList, "", ""},
    {"array", kText, "array", ""},
    {"batch_features", kText, "batch", ""},
    {"begin_time", kTime, "begin", "StartTime"},
    {"comment", kText, "comment", "Comment"},
    {"constraints", kText, "constraint", "Features"},
    {"container", kText, "container", ""},
    {"contiguous", kFlag, "contiguous", "Contiguous"},
    {"cpus_per_task", kCount, "cpus-per-task", "CPUsPerTask"},
    {"cpus_per_tres", kGpus, "cpus-per-gpu", "CPUsPerGPU"},
    {"current_working_directory", kText, "chdir", "WorkDir"},
    {"deadline", kTime, "deadline", "Deadline"},
    {"dependency", kText, "dependency", "Dependency"},
    {"distribution", kText, "distribution", ""},
    {"end_time", kTime, "", "EndTime"},
    {"environment", kList, "", ""},
    {"excluded_nodes", kHosts, "exclude", "ExcNodeList"},
    {"exclusive", kList, "", ""},
    {"extra", kText, "extra", "Extra"},
    {"flags", kList, "", ""},
    {"hold", kFlag, "hold", ""},
    {"kill_on_node_fail", kFlag, "", ""},
    {"kill_warning_delay", kNumber, "", ""},
    {"kill_warning_flags", kList, "", ""},
    {"kill_warning_signal", kText, "", ""},
    {"licenses", kText, "licenses", "Licenses"},
    {"mail_type", kList, "mail-type", "MailType"},
    {"mail_user", kText, "mail-user", "MailUser"},
    {"maximum_nodes", kCount, "", ""},
    {"memory_per_cpu", kNumber, "mem-per-cpu", "MinMemoryCPU"},
    {"memory_per_node", kNumber, "mem", "MinMemoryNode"},
    {"memory_per_tres", kGpus, "mem-per-gpu", "MinMemoryGPU"},
    {"minimum_cpus", kCount, "", "NumCPUs"},
    {"minimum_cpus_per_node", kCount, "mincpus", "MinCPUsNode"},
    {"minimum_nodes", kCount, "nodes", "NumNodes"},
    {"name", kText, "job-name", "JobName"},
    {"nice", kCount, "nice", "Nice"},
    {"nodes", kText, "nodes", "NumNodes"},
    {"ntasks_per_tres", kCount, "ntasks-per-gpu", ""},
    {"oom_kill_step", kCount, "oom-kill-step", ""},
    {"open_mode", kList, "open-mode", ""},
    {"overcommit", kFlag, "overcommit", ""},
    {"partition", kText, "partition", "Partition"},
    {"prefer", kText, "prefer", "Prefer"},
    {"priority", kNumber, "priority", "Priority"},
    {"qos", kText, "qos", "QOS"},
    {"reboot", kFlag, "reboot", "Reboot"},
    {"requeue", kFlag, "", "Requeue"},
    {"required_nodes", kHosts, "nodelist", "ReqNodeList"},
    {"required_switches", kNumber, "switches", "Switches"},
    {"reservation", kText, "reservation", "ReservationName"},
    {"reserve_ports", kCount, "resv-ports", ""},
    {"script", kText, "", ""},
    {"segment_size", kNumber, "segment", ""},
    {"shared", kList, "", ""},
    {"site_factor", kCount, "", "SiteFactor"},
    {"sockets_per_node", kCount, "sockets-per-node", "SocketsPerNode"},
    {"standard_error", kText, "error", "StdErr"},
    {"standard_input", kText, "input", "StdIn"},
    {"standard_output", kText, "output", "StdOut"},
    {"tasks", kCount, "ntasks", "NumTasks"},
    {"tasks_per_core", kCount, "ntasks-per-core", ""},
    {"tasks_per_node", kCount, "ntasks-per-node", "TasksPerNode"},
    {"tasks_per_socket", kCount, "ntasks-per-socket", "TasksPerSocket"},
    {"temporary_disk_per_node", kCount, "tmp", "MinTmpDiskNode"},
    {"threads_per_core", kCount, "threads-per-core", "ThreadsPerCore"},
    {"time_limit", kNumber, "time", "TimeLimit"},
    {"time_minimum", kNumber, "time-min", "TimeMin"},
    {"tres_bind", kText, "tres-bind", "TresBind"},
    {"tres_per_job", kGpus, "gpus", "GPUs"},
    {"tres_per_node", kText, "gres", "TresPerNode"},
    {"tres_per_socket", kGpus, "gpus-per-socket", "GPUsPerSocket"},
    {"tres_per_task", kText, "tres-per-task", "TresPerTask"},
    {"wait_all_nodes", kFlag, "wait-all-nodes", ""},
    {"wckey", kText, "wckey", "WCKey"},
});

using GivenValues = std::vector<std::pair<const JobKey*, std::string>>;

// Clients that were generated from the schema send every key, with an empty value for those that
// their user has not set.
bool IsEmptyValue(const RequestJson& value, Text text) {
  return text.empty() || value == 0 || value == false;
}

// The description's keys that have a value, in the order of kJobKeys.
absl::StatusOr<GivenValues> ReadValues(const RequestJson& job) {
  if (!job.is_object()) return Invalid("a job's description must be an object");
  GivenValues values;
  for (const auto& [name, value] : job.items()) {
    const auto* key = std::ranges::find(kJobKeys, Text(name), &JobKey::name);
    if (name == "environment" || name == "argv") continue;
    WEFT_ASSIGN_OR_RETURN(std::optional<std::string> text,
                          WithContext(Quoted(name), TextOfValue(value)));
    if (!text || (key == kJobKeys.end() && IsEmptyValue(value, *text))) continue;
    if (key == kJobKeys.end()) {
      Words names;
      for (const JobKey& each : kJobKeys) names.emplace_back(each.name);
      return Invalid("the key ", Quoted(name), " is not supported", DidYouMean(name, names));
    }
    if (text->empty() ||
        ((key->form == kTime || key->form == kCount) && *text == "0" && name != "nice"))
      continue;
    if (key->form == kHosts && absl::StrContains(*text, '/'))
      return Invalid(name, ": a node's name has no slash");
    if (key->form == kTime && std::ranges::all_of(*text, absl::ascii_isdigit))
      text->insert(0, "uts");
    if (key->form == kGpus)
      WEFT_RETURN_IF_ERROR(WithContext(name, Assign(GpusOfTres(*text), *text)));
    values.emplace_back(key, *std::move(text));
  }
  return values;
}

std::string ValueOfKey(const GivenValues& values, Text name) {
  const auto found =
      std::ranges::find(values, name, [](const auto& each) { return each.first->name; });
  return found == values.end() ? "" : found->second;
}

absl::Status ApplyJobFlags(Text flags, Options& options, Submission& submission, Payload& payload) {
  for (const std::string& flag : SplitList(absl::AsciiStrToUpper(flags))) {
    if (flag == "KILL_INVALID_DEPENDENCY" || flag == "NO_KILL_INVALID_DEPENDENCY") {
      submission.spec.kill_on_invalid_dependency = flag.front() == 'K';
    } else if (flag == "GET_USER_ENV") {
      payload.environment.from_login = true;
    } else if (flag == "SPREAD_JOB" || flag == "PREFER_MINIMUM_NODE_COUNT") {
      WEFT_RETURN_IF_ERROR(
          OptionNamed(options, flag == "SPREAD_JOB" ? "spread-job" : "use-min-nodes").apply(""));
    } else {
      return Invalid(Quoted(flag), " is not supported");
    }
  }
  return absl::OkStatus();
}

// For the keys that are not one option of sbatch. `value` is "1" or "0" for a flag.
absl::Status ReadOwnKey(Text name, const std::string& value, const GivenValues& all,
                        Options& options, JobOptions& job, Payload& payload) {
  Submission& submission = job.submission;
  if (name == "script") return SetText(payload.script)(value);
  if (name == "flags") return ApplyJobFlags(value, options, submission, payload);
  if (name == "requeue") return Assign(ParseYesNo(value), submission.spec.requeue);
  if (name == "kill_on_node_fail")
    return SetFlag(submission.spec.survives_node_failure, value == "0")("");
  if (name == "maximum_nodes") {
    const std::string least = ValueOfKey(all, "minimum_nodes");
    return OptionNamed(options, "nodes")
        .apply(absl::StrCat(least.empty() ? "1" : least, "-", value));
  }
  if (name == "minimum_cpus")
    return ValueOfKey(all, "tasks").empty() && ValueOfKey(all, "cpus_per_task").empty()
               ? SetCount(submission.request.tasks)(value)
               : absl::OkStatus();
  if (name == "shared" || name == "exclusive")
    return OptionNamed(options, "exclusive")
        .apply(value == "none" ? "" : absl::AsciiStrToLower(value));
  if (name == "kill_warning_signal") {
    const std::string delay = ValueOfKey(all, "kill_warning_delay");
    return OptionNamed(options, "signal")
        .apply(absl::StrCat(
            absl::StrContains(ValueOfKey(all, "kill_warning_flags"), "BATCH_JOB") ? "B:" : "",
            value, delay.empty() ? "" : "@", delay));
  }
  return absl::StartsWith(name, "kill_warning_")
             ? absl::OkStatus()
             : Invalid("it can be set only on a job that exists");
}

absl::StatusOr<Words> ReadWordList(const RequestJson& job, const char* key) {
  Words words;
  const auto list = job.find(key);
  if (list == job.end() || list->is_null()) return words;
  for (const auto& item : list->items()) {
    if (!list->is_structured() || !item.value().is_string())
      return Invalid(key, ": it must be a list of strings");
    words.push_back(absl::StrCat(list->is_object() ? item.key() + "=" : "",
                                 item.value().get_ref<const std::string&>()));
  }
  return words;
}

absl::StatusOr<Submission> ReadComponent(const RequestJson& description, Payload& payload) {
  WEFT_ASSIGN_OR_RETURN(GivenValues values, ReadValues(description));
  // The keys without an option of their own may refer to the others, and so come last.
  std::ranges::stable_partition(values,
                                [](const auto& each) { return !each.first->option.empty(); });
  JobOptions job;
  Options options = ScriptOptions(job.submission);
  AddJobOptions(options, job);
  job.source = "the request";
  for (const auto& [key, value] : values) {
    if (key->form == kFlag && value == "0" && !key->option.empty()) continue;
    const bool is_hold = key->name == "priority" && value == "0";
    WEFT_RETURN_IF_ERROR(WithContext(
        key->name, key->option.empty()
                       ? ReadOwnKey(key->name, value, values, options, job, payload)
                       : OptionNamed(options, is_hold ? "hold" : key->option).apply(value)));
  }
  JobSpec& spec = job.submission.spec;
  if (!spec.work_dir.starts_with('/'))
    return Invalid("current_working_directory: it must be given, as an absolute path");
  WEFT_RETURN_IF_ERROR(FinishJobOptions(job));
  spec.submit_dir = spec.work_dir;
  WEFT_ASSIGN_OR_RETURN(spec.arguments, ReadWordList(description, "argv"));
  if (!spec.arguments.empty())
    spec.arguments.erase(spec.arguments.begin());  // The script's own name.
  if (spec.name.empty()) spec.name = "allocation";
  WEFT_ASSIGN_OR_RETURN(const Words variables, ReadWordList(description, "environment"));
  if (payload.environment.variables.empty()) {
    payload.environment.variables = variables;
    std::ranges::copy(job.added_variables, std::back_inserter(payload.environment.variables));
  }
  return std::move(job.submission);
}

Json DescribeKeys(uint32_t version, Json& components, bool for_update) {
  constexpr auto kDescribers = std::to_array<JsonDescriber>(
      {DescribeJson<Text>, DescribeJson<Words>, DescribeJson<Words>, DescribeJson<int>,
       DescribeJson<JsonNumber>, DescribeJson<JsonNumber>, DescribeJson<bool>, DescribeJson<Text>});
  Json schema = {{"type", "object"}};
  for (const JobKey& key : kJobKeys) {
    if (!for_update || !key.update.empty() || key.name == "hold")
      schema["properties"][std::string(key.name)] =
          kDescribers.at(static_cast<size_t>(key.form))(version, components);
  }
  return schema;
}

}  // namespace

absl::StatusOr<RequestJson> ParseBody(Text body) {
  constexpr int kDeepest = 16;
  int depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < body.size(); ++i) {
    if (in_string && body[i] == '\\') {
      ++i;
    } else if (body[i] == '"') {
      in_string = !in_string;
    } else if (!in_string && (body[i] == ']' || body[i] == '}')) {
      --depth;
    } else if (!in_string && (body[i] == '[' || body[i] == '{') && ++depth > kDeepest) {
      return Invalid("Failure during parsing: the body nests more than ", kDeepest, " levels deep");
    }
  }
  try {
    RequestJson json = RequestJson::parse(body.begin(), body.end());
    if (json.is_object()) return json;
    return Invalid("Failure during parsing: the body is not a JSON object");
  } catch (const RequestJson::exception& error) {
    constexpr size_t kLongestCause = 300;
    return Invalid("Failure during parsing: ", Text(error.what()).substr(0, kLongestCause));
  }
}

// NOLINTNEXTLINE(misc-no-recursion): a body's depth has been checked.
absl::StatusOr<std::optional<std::string>> TextOfValue(const RequestJson& value) {
  using Result = std::optional<std::string>;
  if (value.is_null()) return Result();
  if (value.is_string()) return Result(value.get<std::string>());
  if (value.is_boolean()) return Result(value.get<bool>() ? "1" : "0");
  if (value.is_number()) return Result(value.dump());
  if (value.is_object()) {
    const auto is = [&value](const char* key, bool wanted) {
      return value.contains(key) && value.at(key) == wanted;
    };
    if (is("infinite", true)) return Result("UNLIMITED");
    if (is("set", false) || value.empty()) return Result();
    if (value.contains("number")) return TextOfValue(value.at("number"));
    return Invalid("an object is not supported here");
  }
  Words items;
  for (const RequestJson& item : value) {
    WEFT_ASSIGN_OR_RETURN(const Result text, TextOfValue(item));
    if (text) items.push_back(*text);
  }
  return Result(absl::StrJoin(items, ","));
}

absl::StatusOr<DescribedJob> ReadSubmission(const RequestJson& body) {
  std::vector<const RequestJson*> components;
  if (body.contains("job") && !body.at("job").is_null()) components.push_back(&body.at("job"));
  if (body.contains("jobs") && body.at("jobs").is_array()) {
    for (const RequestJson& each : body.at("jobs")) components.push_back(&each);
  }
  if (components.empty() || components.size() > kMostComponents)
    return Invalid("the body needs \"job\", or \"jobs\" with up to ", kMostComponents,
                   " components");
  DescribedJob job;
  if (body.contains("script") && body.at("script").is_string())
    job.payload.script = body.at("script").get<std::string>();
  for (const RequestJson* component : components) {
    WEFT_ASSIGN_OR_RETURN(Submission submission, ReadComponent(*component, job.payload));
    if (component == components.front()) {
      job.submission = std::move(submission);
    } else {
      job.submission.components.push_back(std::make_shared<Submission>(std::move(submission)));
    }
  }
  WEFT_ASSIGN_OR_RETURN(BatchScript script, ReadBatchScript("the script", job.payload.script));
  if (!script.directives.empty())
    job.warnings.emplace_back(
        "the script's #SBATCH lines are not read; give their options in \"job\"");
  constexpr uint32_t kUsualUmask = 022;
  job.payload.script = std::move(script.text);
  job.payload.environment.umask = kUsualUmask;
  return job;
}

absl::StatusOr<std::vector<Setting>> ReadJobUpdate(const RequestJson& job) {
  WEFT_ASSIGN_OR_RETURN(const GivenValues values, ReadValues(job));
  std::vector<Setting> settings;
  for (const auto& [key, value] : values) {
    if (key->name == "hold") continue;
    if (key->update.empty())
      return Invalid("Update of this parameter is not supported: ", key->name);
    settings.push_back({std::string(key->update), value});
  }
  WEFT_ASSIGN_OR_RETURN(const Words warnings, TranslateTresKeys(settings));
  if (!warnings.empty()) return Invalid(warnings.front());
  return settings;
}

Json DescribeSubmission(uint32_t version, Json& components) {
  const std::string name = JsonVersionName(version) + "_job_desc_msg";
  Json keys = DescribeKeys(version, components, false);
  components[name] = std::move(keys);
  const Json job = {{"$ref", "#/components/schemas/" + name}};
  return {
      {"type", "object"},
      {"properties",
       {{"script", DescribeJsonScalar("string")}, {"job", job}, {"jobs", DescribeJsonList(job)}}}};
}

Json DescribeJobUpdate(uint32_t version, Json& components) {
  return DescribeKeys(version, components, true);
}

}  // namespace weft
