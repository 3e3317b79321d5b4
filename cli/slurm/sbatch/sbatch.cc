#include <fcntl.h>
#include <unistd.h>

#include <deque>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/client/job_end.h"
#include "cli/commands.h"
#include "cli/options/batch_script.h"
#include "cli/options/cli_filter.h"
#include "cli/options/components.h"
#include "cli/options/job_options.h"
#include "cli/options/values.h"
#include "cli/slurm/sbatch/foreign_directives.h"
#include "cli/slurm/sbatch/script_options.h"
#include "os/file.h"
#include "os/process.h"
#include "os/users.h"

namespace weft {
namespace {

struct SbatchRequest {
  JobOptions job;
  std::optional<std::string> wrap;
  std::string export_file;
  bool login = false;
  bool ignore_pbs = false;
  bool parsable = false;
  bool quiet = false;
  bool verbose = false;
  bool wait = false;
  bool test_only = false;
  Options options;
  CliFilter filter;
};

constexpr Text kLoginLimit =
    "a timeout or mode has no effect, since bash's login files always run to their end";

absl::Status SetLogin(Text value, SbatchRequest& request) {
  request.login = true;
  if (!value.empty() && value != "L" && !request.job.source.empty())
    request.job.submission.spec.warnings.push_back(absl::StrCat("--get-user-env: ", kLoginLimit));
  return absl::OkStatus();
}

// The directives of each component. The word "hetjob" or "packjob" begins the next, as does a ':'.
std::vector<std::vector<Directive>> SplitDirectives(const BatchScript& script) {
  std::vector<std::vector<Directive>> components(1);
  for (const auto& [where, words] : script.directives) {
    components.back().push_back({where});
    for (const std::string& word : words) {
      const bool leads = &word == &words.front();
      if (word == kComponentSeparator || (leads && (absl::EqualsIgnoreCase(word, "hetjob") ||
                                                    absl::EqualsIgnoreCase(word, "packjob")))) {
        components.push_back({{where}});
      } else {
        components.back().back().words.push_back(word);
      }
    }
  }
  return components;
}

void AddOptions(Options& options, SbatchRequest& request) {
  options = {
      {"wrap", 0, "COMMAND", "Run this shell command instead of a script",
       [&](Text v) { return SetText(request.wrap.emplace())(v); }},

      Partly({"get-user-env", 0, "[MODE]", "Run the login files before the script",
              [&](Text v) { return SetLogin(v, request); }, "GET_USER_ENV"},
             kLoginLimit),
      {"export-file", 0, "FILE|FD", "Read the job's variables from this file, separated by NULs",
       SetText(request.export_file)},
      {"ignore-pbs", 0, "", "Treat #PBS and #BSUB lines as comments", SetFlag(request.ignore_pbs),
       "IGNORE_PBS"},
      {"parsable", 0, "", "Print only the job's id", SetFlag(request.parsable)},
      {"quiet", 'Q', "", "Print nothing but errors", SetFlag(request.quiet)},
      {"verbose", 'v', "", "Print warnings even if standard error is not a terminal",
       SetFlag(request.verbose), "DEBUG"},
      {"wait", 'W', "", "Return when the job ends, with its exit status", SetFlag(request.wait),
       "WAIT"},
      {"test-only", 0, "", "Say when the job would start, without submitting it",
       SetFlag(request.test_only)},
  };
  std::ranges::move(ScriptOptions(request.job.submission), std::back_inserter(options));
  AddJobOptions(options, request.job);
  AddOwnerOptions(options, request.job);
  AddHelp(options,
          {"[OPTION]... [SCRIPT [ARGUMENT]...]",
           "Queues a script, or standard input. Options may also be given in #SBATCH lines before "
           "the script's\n"
           "first command. SBATCH_ variables override those, and the command line overrides both."},
          'h');
}

// The named file if it exists, or else a file of that name on PATH.
std::string FindScript(const std::string& name) {
  if (absl::StrContains(name, '/') || Exists(name)) return name;
  const std::string search = GetVariable("PATH").value_or("");
  for (const Text directory : absl::StrSplit(search, ':', absl::SkipEmpty())) {
    if (std::string path = absl::StrCat(directory, "/", name); Exists(path)) return path;
  }
  return name;
}

absl::StatusOr<BatchScript> LoadScript(const std::optional<std::string>& wrap,
                                       const Words& operands, JobSpec& spec) {
  if (wrap) {
    if (!operands.empty()) return Invalid("Script arguments not permitted with --wrap option");
    spec.name = "wrap";
    return BatchScript{.text = absl::StrCat("#!/bin/sh\n", *wrap, "\n")};
  }
  spec.name = operands.empty() ? "sbatch" : BaseName(operands.front());
  const std::string name = operands.empty() ? "stdin" : operands.front();
  if (!operands.empty()) {
    spec.command = AbsolutePath(FindScript(name));
    spec.arguments = {operands.begin() + 1, operands.end()};
  }
  const bool piped = operands.empty() || name == "/dev/stdin";
  const auto text =
      piped ? ReadAll(STDIN_FILENO, kMaxScriptBytes) : ReadFile(FindScript(name), kMaxScriptBytes);
  if (absl::IsResourceExhausted(text.status()))
    return WithContext("Batch script is too large", text.status());
  if (!text.ok()) {
    const std::string lookalike = DescribeLookalike(name);
    return Invalid("Unable to open file ", text.status().message(),
                   lookalike.empty() ? "" : "; the name has ", lookalike);
  }
  return ReadBatchScript(name, *text);
}

// Applies the directives, the variables and the command line, in rising order of precedence.
absl::Status ApplyAllOptions(const Options& options, const std::vector<Directive>& directives,
                             const Words& words, JobOptions& job) {
  for (const Directive& directive : directives) {
    job.source = directive.where;
    const auto others = ApplyOptions(options, directive.words, Operands::kAnywhere);
    if (!others.ok())
      return {others.status().code(),
              absl::StrCat(others.status().message(), " (", directive.where, ")")};

    if (!others->empty())
      return Invalid("Invalid directive found in batch script: ", Quoted(others->front()), " (",
                     directive.where, ")");
  }
  job.source.clear();
  WEFT_RETURN_IF_ERROR(ApplyVariables(options, "SBATCH_"));
  job.source = "the command line";
  return ApplyOptions(options, words, Operands::kEndOptions).status();
}

bool IgnoresForeignDirectives(SbatchRequest& first_reading, const BatchScript& script) {
  const auto says_so = [](const Directive& directive) {
    return std::ranges::any_of(directive.words,
                               [](Text word) { return Abbreviates(word, "--ignore-pbs", 4); });
  };
  return (ApplyVariable(OptionNamed(first_reading.options, "ignore-pbs"), "SBATCH_IGNORE_PBS")
              .ok() &&
          first_reading.ignore_pbs) ||
         std::ranges::any_of(script.directives, says_so);
}

// Adds the options of the #PBS and #BSUB lines to `directives`, if those lines are to be read.
absl::Status AddForeignDirectives(BatchScript& script, std::vector<Directive>& directives) {
  if (!script.directives.empty() && !ConfiguredInterface().always_reads_foreign_directives) {
    script.warnings.push_back(script.foreign_directives.front().where +
                              ": #PBS and #BSUB lines are not read beside #SBATCH lines");
    return absl::OkStatus();
  }
  WEFT_ASSIGN_OR_RETURN(ForeignOptions foreign, TranslateDirectives(script.foreign_directives));
  std::ranges::move(foreign.directives, std::back_inserter(directives));
  std::ranges::move(foreign.warnings, std::back_inserter(script.warnings));
  if (!foreign.umask.empty()) setenv("SLURM_UMASK", foreign.umask.c_str(), 1);
  return absl::OkStatus();
}

absl::StatusOr<Payload> MakePayload(SbatchRequest& request, BatchScript script) {
  std::vector<std::string>& warnings = request.job.submission.spec.warnings;
  warnings.insert(warnings.begin(), script.warnings.begin(), script.warnings.end());
  Payload payload{.script = std::move(script.text)};
  WEFT_ASSIGN_OR_RETURN(payload.environment, CaptureEnvironment(request.job));
  payload.environment.from_login |= request.login;
  if (!request.export_file.empty()) {
    int fd = 0;
    WEFT_ASSIGN_OR_RETURN(
        const std::string text,
        WithContext("--export-file", absl::SimpleAtoi(request.export_file, &fd)
                                         ? ReadAll(fd, kMaxEnvironmentBytes)
                                         : ReadFile(request.export_file, kMaxEnvironmentBytes)));
    if (request.job.exports.empty()) payload.environment.variables = request.job.added_variables;
    for (const Text word : absl::StrSplit(text, '\0', absl::SkipEmpty()))
      payload.environment.variables.emplace_back(word);
  }
  return payload;
}

absl::StatusOr<int> Submit(std::deque<SbatchRequest>& components, BatchScript script) {
  JobOptions& job = components.front().job;
  for (SbatchRequest& component : components) {
    WEFT_RETURN_IF_ERROR(FinishJobOptions(component.job));
    if (&component.job != &job) AddComponent(component.job, job);
  }
  WEFT_ASSIGN_OR_RETURN(const Payload payload, MakePayload(components.front(), std::move(script)));
  // The last component has all the options for sbatch itself.
  const SbatchRequest& request = components.back();
  WEFT_RETURN_IF_ERROR(AssumeOwner(request.job));
  Client client;
  WEFT_RETURN_IF_ERROR(client.CheckCluster(request.job.clusters));
  if (request.quiet) client.BeQuiet();
  if (request.test_only) {
    job.submission.payload = payload;
    return ExitStatus(WillRun(client, job.submission));
  }
  WEFT_ASSIGN_OR_RETURN(const Receipt receipt, WithContext("Batch job submission failed",
                                                           client.Submit(job.submission, payload)));
  if (request.verbose) {
    for (const std::string& warning : receipt.warnings) Say("warning: " + warning);
  } else if (!request.quiet) {
    WarnOnTerminal(receipt.warnings);
  }
  const bool name_cluster = !request.job.clusters.empty();
  if (request.parsable) {
    PrintLine(receipt.id.value(), name_cluster ? ";" + receipt.cluster : "");
  } else if (!request.quiet) {
    PrintLine("Submitted batch job ", receipt.id.value(),
              name_cluster ? " on cluster " + receipt.cluster : "");
  }
  components.front().filter.AfterSubmit(receipt.id);
  if (!request.wait) return 0;
  WEFT_ASSIGN_OR_RETURN(const JobListing ended, AwaitEnd(client, {.id = receipt.id}));
  return ExitStatusOf(ended);
}

}  // namespace

int Sbatch(const Words& words) {
  // The command line is read twice: here to find the script, and later to override the script's
  // directives.
  SbatchRequest first_reading;
  AddOptions(first_reading.options, first_reading);
  auto typed = SplitComponents(first_reading.options, words);
  if (!typed.ok()) return FailUsage(typed.status(), kUsageStatus);
  JobSpec of_script;
  of_script.submit_line = CommandLine(words);
  auto script = LoadScript(first_reading.wrap, typed->operands, of_script);
  if (!script.ok()) return Fail(script.status());
  Words command = typed->operands;
  if (!command.empty()) command.front() = of_script.command;

  std::vector<std::vector<Directive>> directives = SplitDirectives(*script);
  if (!script->foreign_directives.empty() && !IgnoresForeignDirectives(first_reading, *script)) {
    if (const absl::Status status = AddForeignDirectives(*script, directives.front()); !status.ok())
      return Fail(status);
  }
  const size_t count = std::max(directives.size(), typed->options.size());
  directives.resize(count);
  typed->options.resize(count);
  CarriedOptions carried;
  std::deque<SbatchRequest> components;
  for (size_t offset = 0; offset < count; ++offset) {
    SbatchRequest& request = components.emplace_back();
    request.job.submission.spec = of_script;
    AddOptions(request.options, request);
    if (const absl::Status status = request.filter.SetDefaults(request.options, request.job);
        !status.ok())
      return Fail(status);
    absl::Status read = count > 1 ? carried.BeginComponent(request.options) : absl::OkStatus();
    if (read.ok())
      read =
          ApplyAllOptions(request.options, directives[offset], typed->options[offset], request.job);
    if (!read.ok()) return FailUsage(read, kUsageStatus);
    if (request.wrap && !first_reading.wrap)
      return Fail(Invalid("--wrap cannot be given in a script"));
    if (const absl::Status status = request.filter.BeforeSubmit(command, offset); !status.ok())
      return Fail(status);
  }
  const absl::StatusOr<int> status = Submit(components, *std::move(script));
  return status.ok() ? *status : FailJob(status.status());
}

}  // namespace weft
