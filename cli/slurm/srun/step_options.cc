#include "cli/slurm/srun/step_options.h"

#include <unistd.h>

#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "cli/client/allocation.h"
#include "cli/options/components.h"
#include "cli/slurm/srun/step_defaults.h"
#include "node/cpu_binding.h"
#include "os/file.h"
#include "os/process.h"

namespace weft {
namespace {

// One item of a map or of a list of masks. A map may also give a task a range.
absl::Status AddListedCpus(Text item, bool masks, v1::CpuBinding& binding) {
  if (const absl::StatusOr<IndexSet> cpus = IndexSet::Parse(item); !masks && cpus.ok()) {
    binding.add_listed(cpus->ToString());
    return absl::OkStatus();
  }
  WEFT_ASSIGN_OR_RETURN(const std::vector<IndexSet> sets, ParseBindingList(item, masks));
  for (const IndexSet& cpus : sets) binding.add_listed(cpus.ToString());
  return absl::OkStatus();
}

absl::Status SetBinding(Text value, v1::CpuBinding& binding) {
  binding.Clear();
  bool masks = false;
  bool is_listing = false;
  for (std::string word : SplitList(absl::AsciiStrToLower(value))) {
    const bool lists_domains = word.starts_with("map_ldom:") || word.starts_with("mask_ldom:");
    if (lists_domains || word.starts_with("map_cpu:") || word.starts_with("mask_cpu:")) {
      is_listing = true;
      masks = word.starts_with("mask");
      binding.set_kind(lists_domains ? v1::CpuBinding::LISTED_DOMAINS : v1::CpuBinding::LISTED);
      word.erase(0, word.find(':') + 1);
    }
    if (word == "q" || word == "quiet" || word == "v" || word == "verbose") {
      binding.set_verbose(word[0] == 'v');
    } else if (is_listing) {
      WEFT_RETURN_IF_ERROR(AddListedCpus(word, masks, binding));
    } else if (word == "rank_ldom") {
      binding.set_kind(v1::CpuBinding::LISTED_DOMAINS);
    } else if (word == "no" || word == "none") {
      binding.set_kind(v1::CpuBinding::NONE);
    } else if (absl::StripSuffix(word, "s") == "core") {
      binding.set_kind(v1::CpuBinding::CORES);
    } else if (word == "rank" || absl::StripSuffix(word, "s") == "thread") {
      binding.set_kind(v1::CpuBinding::EACH);
    } else if (absl::StripSuffix(word, "s") == "socket" || absl::StripSuffix(word, "s") == "ldom") {
      binding.set_kind(word[0] == 's' ? v1::CpuBinding::SOCKETS : v1::CpuBinding::DOMAINS);
    } else {
      return Invalid(Quoted(word),
                     " is not quiet, verbose, none, rank, cores, threads, sockets, ldoms, "
                     "rank_ldom, map_cpu:LIST, mask_cpu:LIST, map_ldom:LIST or mask_ldom:LIST");
    }
  }
  return absl::OkStatus();
}

absl::Status SetAcceleratorBinding(Text letters, JobSpec& spec) {
  if (letters.find_first_not_of("gnv") != Text::npos)
    return Invalid(Quoted(letters), " has a letter other than g, n and v");
  if (absl::StrContains(letters, 'n'))
    spec.warnings.emplace_back("--accel-bind=n has no effect: only GPUs are bound to tasks");
  if (absl::StrContains(letters, 'g'))
    spec.gpu_binding = absl::StrContains(letters, 'v') ? "verbose,closest" : "closest";
  return absl::OkStatus();
}

absl::Status SetMpi(Text value, std::optional<std::string>& mpi) {
  if (value == "list") {
    PrintLine(
        "MPI plugin types are...\n\tnone\n\tpmi2\n\tpmix\nspecific pmix plugin versions available: "
        "pmix_v4");
    Exit(0);
  }
  mpi = std::string(value);
  return value == "none" || value == "pmi2" || absl::StartsWith(value, "pmix")
             ? absl::OkStatus()
             : Invalid(Quoted(value), " is not none, pmi2 or pmix");
}

// Reads the node list of an arbitrary distribution, which names a node for each task. If srun makes
// its own job, every node gets enough CPUs for the node with the most tasks.
absl::Status ReadTaskNodes(StepOptions& options) {
  ResourceRequest& request = options.job.submission.request;
  if (const auto file = GetVariable("SLURM_HOSTFILE"); file && request.required_nodes.empty())
    WEFT_RETURN_IF_ERROR(ReadNodeFile(*file, request.required_nodes));
  WEFT_ASSIGN_OR_RETURN(const Words hosts, ExpandHostList(request.required_nodes));
  if (hosts.empty())
    return Invalid(
        "arbitrary needs a node for each task, from --nodelist or the file SLURM_HOSTFILE");
  if (request.tasks == 0) request.tasks = static_cast<uint32_t>(hosts.size());
  std::map<Text, uint32_t> tasks;
  for (const std::string& host :
       std::span(hosts).first(std::min<size_t>(hosts.size(), request.tasks)))
    request.min_cpus_per_node =
        std::max(request.min_cpus_per_node,
                 ++tasks[host] * (request.overcommit ? 0 : std::max(request.cpus_per_task, 1U)));
  return absl::OkStatus();
}

absl::Status ApplyDistribution(StepOptions& options) {
  const ResourceRequest& request = options.job.submission.request;
  WEFT_ASSIGN_OR_RETURN(options.distribution, ReadDistribution(options.job.distribution));
  StepRequest& step = options.step;
  step.distribution = options.distribution.over_nodes;
  step.plane_size = options.distribution.plane_size;
  step.pack = options.distribution.pack;
  options.follows_host_file = step.distribution != Distribution::kArbitrary &&
                              !GetVariable("SLURM_HOSTFILE").value_or("").empty() &&
                              request.required_nodes.empty() && request.tasks_per_node == 0 &&
                              !StartsTasksItself(options);
  if (options.follows_host_file) step.distribution = Distribution::kArbitrary;
  return step.distribution == Distribution::kArbitrary ? ReadTaskNodes(options) : absl::OkStatus();
}

bool IsProgram(const std::string& path) {
  return access(path.c_str(), X_OK) == 0 && !Exists(path + "/");
}

// Looks for the program on srun's own PATH, and then in the working directory. The name is left
// unchanged if the tasks will inherit that PATH and so find the program themselves.
absl::Status FindProgram(StepOptions& options) {
  std::string& name = options.command.front();
  const std::string& work_dir = options.job.submission.spec.work_dir;
  const auto in_work_dir = [&work_dir](const std::string& path) {
    return path.starts_with('/') ? path : absl::StrCat(work_dir, "/", path);
  };
  const std::string search = absl::StrContains(name, '/') ? "" : GetVariable("PATH").value_or("");
  for (const Text directory : absl::StrSplit(search, ':', absl::SkipEmpty())) {
    std::string path = absl::StrCat(directory, "/", name);
    if (!IsProgram(in_work_dir(path))) continue;
    options.broadcast.source = in_work_dir(path);
    if (options.job.exports.empty()) return absl::OkStatus();
    WEFT_ASSIGN_OR_RETURN(const Environment passed, CaptureEnvironment(options.job));
    if (std::ranges::none_of(passed.variables,
                             [](Text word) { return absl::StartsWith(word, "PATH="); }))
      name = std::move(path);
    return absl::OkStatus();
  }
  options.broadcast.source = in_work_dir(name);
  if (IsProgram(in_work_dir(name))) {
    if (!absl::StrContains(name, '/')) name = "./" + name;
  } else if (GetVariable("SLURM_TEST_EXEC")) {
    return Invalid("Can not execute ", name,
                   ": SLURM_TEST_EXEC is set, and no such program is found on this host");
  }
  return absl::OkStatus();
}

// Gives the options that srun shares with sbatch the variables and limits that they have in srun.
void AdaptJobOptions(Options& table, bool in_job) {
  // A job sets these variables itself, so step_defaults.cc decides whether they are requests.
  for (const Text name :
       {"threads-per-core", "mem", "mem-per-cpu", "mem-per-gpu", "gpus", "gpus-per-node",
        "gpus-per-socket", "gpus-per-task", "cpus-per-gpu", "tres-per-task"})
    OptionNamed(table, name).variable = "";
  if (in_job) OptionNamed(table, "job-name").variable = "";
  if (in_job) OptionNamed(table, "gres").variable = "GRES STEP_GRES";
  OptionNamed(table, "chdir").variable = "WORKING_DIR REMOTE_CWD";
  OptionNamed(table, "container").variable = "SRUN_CONTAINER";
  OptionNamed(table, "container-name").variable = "SRUN_CONTAINER_ID";
  OptionNamed(table, "dependency").variable = "DEPENDENCY";
  OptionNamed(table, "export").variable = "EXPORT EXPORT_ENV SRUN_EXPORT_ENV";
  for (const Text name : kJobOnlyOptions) {
    Option& option = OptionNamed(table, name);
    if (option.support == Support::kHonoured)
      option = Partly(option, "it has no effect on a step of an existing job");
  }
  Option& constraint = OptionNamed(table, "constraint");
  constraint = Partly(constraint,
                      "in a step of an existing job, brackets and counts are refused, as in Slurm");
}

Options TaskOptions(StepOptions& o) {
  const auto set_wait = [&o](Text value) {
    WEFT_ASSIGN_OR_RETURN(const uint32_t seconds, ParseCount(value));
    o.wait = Duration(seconds);
    return absl::OkStatus();
  };
  const auto set_kill = [&o](Text value) {
    const bool on = value.empty() || ParseCount(value, 1).ok();
    return Assign(ParseYesNo(on ? "1" : value), o.kill_on_bad_exit);
  };
  return {
      {"jobid", 0, "JOB", "Run in this job's allocation", SetText(o.job_id)},
      {"exact", 0, "", "Take only the tasks' own CPUs, and leave the rest to other steps",
       SetFlag(o.step.exact), "EXACT"},
      {"overlap", 0, "", "Share CPUs, memory and GPUs with other steps", SetFlag(o.step.overlap),
       "OVERLAP"},
      {"relative", 'r', "N", "Start from the job's Nth node", SetCount(o.step.first_node, 0)},
      ImmediateOption(o.immediate),
      {"input", 'i', "all|none|RANK|FILE", "Who gets standard input, or where it comes from",
       SetText(o.input), "STDINMODE SRUN_INPUT"},
      {"output", 'o', "PATTERN", "A file for output; with %t, %n or %N there are several",
       SetText(o.output), "STDOUTMODE SRUN_OUTPUT"},
      {"error", 'e', "PATTERN", "A separate file for errors", SetText(o.error),
       "STDERRMODE SRUN_ERROR"},
      OpenModeOption(o.job.submission.spec),
      {"label", 'l', "", "Begin each line with its task's rank", SetFlag(o.label), "LABELIO"},
      {"unbuffered", 'u', "", "Pass output on as it is written; the tasks write it to a terminal",
       SetFlag(o.unbuffered), "UNBUFFEREDIO"},
      {"pty", 0, "", "Give task 0 a terminal; the others' streams are /dev/null",
       SetFlag(o.terminal)},
      {"multi-prog", 0, "", "The program is a file of lines: RANKS COMMAND",
       SetFlag(o.multi_program)},
      {"cpu-bind cpu_bind", 0, "TYPE",
       "none, cores, threads, sockets, ldoms, rank_ldom, or {map,mask}_{cpu,ldom}:LIST; verbose",
       [&o](Text v) { return SetBinding(v, o.binding); }, "CPU_BIND"},
      {"mpi", 0, "TYPE", "none, pmi2 or pmix; a step gets both by default",
       [&o](Text v) { return SetMpi(v, o.mpi); }, "MPI_TYPE"},
      {"kill-on-bad-exit", 'K', "[0|1]", "End the step when a task fails", set_kill,
       "KILL_BAD_EXIT"},
      {"wait", 'W', "SECONDS", "End the step this long after its first task ends", set_wait,
       "WAIT"},
      {"preserve-env", 'E', "", "Leave SLURM_NTASKS and SLURM_NNODES as the job has them",
       SetFlag(o.preserve_variables)},
      {"quit-on-interrupt", 0, "", "End the step at the first Ctrl-C",
       SetFlag(o.quit_on_interrupt)},
      {"disable-status", 'X', "", "Pass every Ctrl-C on to the tasks", SetFlag(o.pass_interrupts),
       "DISABLE_STATUS"},
      {"quiet", 'Q', "", "Print nothing but errors", SetFlag(o.quiet)},
      {"verbose", 'v', "", "Say which options are set, where the tasks start and how they end",
       [&o](Text) {
         ++o.verbose;
         return absl::OkStatus();
       },
       "DEBUG"},
      {"test-only", 0, "", "Say when the job would start, without running it",
       SetFlag(o.test_only)},
      {"interactive", 0, "", "", SetFlag(o.step.interactive)},
      {"external-launcher", 0, "",
       "The tasks are launchers, and get all the job's resources on their nodes",
       SetFlag(o.step.external_launcher)},
      {"whole", 0, "", "", SetFlag(o.step.exact, false)},
      Noted("threads", 'T', "N", "srun chooses how many threads it needs",
            o.job.submission.spec.warnings, "THREADS"),
      {"bcast", 0, "[PATH]",
       "Copy the program to this file or folder/ on each node, and run the copy",
       [&o](Text v) { return SetText(o.broadcast_to.emplace())(v); }, "BCAST"},
      {"x-helper", 0, "", "", SetFlag(o.step.is_helper)},
      {"het-group pack-group", 0, "LIST",
       "Run in these components of a heterogeneous job, as in 0,2-3",
       [&o](Text v) { return Assign(IndexSet::Parse(v), o.het_groups); }},
      {"no-allocate", 'Z', "",
       "Run at once on the nodes of -w, even if they are busy or drained, as a job that holds "
       "nothing (administrators only)",
       SetFlag(o.job.submission.spec.takes_nothing)},

      X11Option(o.x11),
      {"prolog", 0, "PROGRAM",
       "Run this here before the step, with its command as the arguments; or none",
       [&o](Text v) { return SetText(o.prolog.emplace())(v); }, "PROLOG"},
      {"epilog", 0, "PROGRAM", "Run this here after the step",
       [&o](Text v) { return SetText(o.epilog.emplace())(v); }, "EPILOG"},
      {"task-prolog", 0, "PROGRAM",
       "Run this before each task; it may print export, unset and print lines",
       SetText(o.task_prolog), "TASK_PROLOG"},
      {"task-epilog", 0, "PROGRAM", "Run this after each task", SetText(o.task_epilog),
       "TASK_EPILOG"},
      Partly(
          {"accel-bind", 0, "LETTERS", "g gives each task its nearest GPUs; v says which",
           [&o](Text v) { return SetAcceleratorBinding(v, o.job.submission.spec); }, "ACCEL_BIND"},
          "n, for network cards, has no effect, with a warning"),
      Noted("slurmd-debug", 0, "LEVEL", "the agent logs only to its own log",
            o.job.submission.spec.warnings),
      Noted("msg-timeout", 0, "SECONDS", "srun waits for a node for as long as it may come back",
            o.job.submission.spec.warnings),
      {"treewidth", 0, "N|off",
       "Reach more hosts than this through a tree of their agents, each passing on to so many",
       [&o](Text v) {
         return Assign(
             v == "off" ? absl::StatusOr<uint32_t>(UINT16_MAX) : ParseCount(v, 2, UINT16_MAX),
             o.tree_width);
       },
       "TREE_WIDTH"},
  };
}

Options OwnOptions(StepOptions& options) {
  Options table = TaskOptions(options);
  std::ranges::move(
      LibraryOptions(options.broadcast, "bcast-exclude", options.job.submission.spec.warnings),
      std::back_inserter(table));
  return table;
}

// Makes the table note the value of each option that is applied.
void NoteValues(Options& table, std::map<Text, std::string>& given) {
  for (Option& option : table) {
    option.apply = [&given, name = FirstName(option), apply = std::move(option.apply)](Text value) {
      given[name] = std::string(value.empty() ? name == "verbose" ? "1" : "set" : value);
      return apply(value);
    };
  }
}

void SayOptions(const std::map<Text, std::string>& given) {
  constexpr Text kRule = "-------------------- --------------------";
  Say("defined options");
  Say(kRule);
  for (const auto& [name, value] : given) Say(absl::StrFormat("%-20s: %s", name, value));
  Say(kRule);
  Say("end of defined options");
}

// A component without a program runs `last_command`, that of the last one.
absl::Status ReadComponent(const Words& words, const Words& last_command, size_t offset,
                           CarriedOptions* carried, StepOptions& options) {
  Options table = OwnOptions(options);
  AddJobOptions(table, options.job);
  AddOwnerOptions(table, options.job);
  AddHelp(table,
          {"[OPTION]... PROGRAM [ARGUMENT]... [: [OPTION]... PROGRAM [ARGUMENT]...]...",
           "Runs tasks in parallel: as a step of the current job, whose counts are the defaults, "
           "or else in a job\nof its own."},
          'h');
  options.job_id = GetVariable("SLURM_JOB_ID").value_or(GetVariable("SLURM_JOBID").value_or(""));
  AdaptJobOptions(table, !options.job_id.empty());
  if (std::ranges::count(words, "--x-helper") == 0)
    WEFT_RETURN_IF_ERROR(options.filter.SetDefaults(table, options.job));
  if (carried != nullptr) WEFT_RETURN_IF_ERROR(carried->BeginComponent(table));
  std::map<Text, std::string> given;
  NoteValues(table, given);
  WEFT_RETURN_IF_ERROR(ApplyVariables(table, "SLURM_"));
  options.skips_repeated_failures =
      ParseCount(GetVariable("SLURM_SRUN_REDUCE_TASK_EXIT_MSG").value_or(""), 1).ok();
  options.job.source = "the command line";
  WEFT_ASSIGN_OR_RETURN(options.command, ApplyOptions(table, words, Operands::kEndOptions));
  if (options.command.empty()) options.command = last_command;
  if (options.command.empty()) return Invalid("No command given to execute");
  const std::set<Text> written_by_user = options.job.written;
  WEFT_RETURN_IF_ERROR(options.filter.BeforeSubmit(options.command, offset));
  // The user is not warned that the script's options for a job have no effect on a step.
  for (const Text name : kJobOnlyOptions) {
    if (!written_by_user.contains(name)) options.job.written.erase(name);
  }
  if (options.job.submission.spec.takes_nothing) options.job_id.clear();
  const bool own_job = options.job_id.empty();
  if (own_job && options.step.first_node > 0)
    return Invalid(
        "--relative option invalid for job allocation request: it counts the nodes of an existing "
        "job");
  if (own_job) WEFT_RETURN_IF_ERROR(ApplyCountVariables(options));
  // mpirun passes its own environment to the ranks, and its daemons need the script's to start.
  if (StartsTasksItself(options) && !options.job.written.contains("export"))
    options.job.exports.clear();
  WEFT_RETURN_IF_ERROR(FinishJobOptions(options.job));
  WEFT_RETURN_IF_ERROR(
      WithContext("Invalid --distribution specification", ApplyDistribution(options)));
  if (own_job) ShapeStepOfOwnJob(options);
  if (options.verbose > 0) SayOptions(given);
  // A container has a PATH and programs of its own.
  const bool is_elsewhere = options.job.submission.spec.container && !options.broadcast_to;
  return options.multi_program || is_elsewhere ? absl::OkStatus() : FindProgram(options);
}

}  // namespace

void ApplyDefaultBinding(Text default_binding, StepOptions& options) {
  v1::CpuBinding of_site;
  if (options.binding.kind() != v1::CpuBinding::AUTO || !SetBinding(default_binding, of_site).ok())
    return;
  options.binding.set_kind(of_site.kind());
  ChooseCpuOrder(options);
}

absl::StatusOr<std::deque<StepOptions>> ReadStepOptions(const Words& words) {
  // As in Slurm, a ':' word begins a component even among a program's own arguments.
  std::vector<Words> split(1);
  Words last_command;
  if (std::ranges::count(words, kComponentSeparator) == 0) {
    split.front() = words;
  } else {
    StepOptions unused;
    Options table = OwnOptions(unused);
    AddJobOptions(table, unused.job);
    AddOwnerOptions(table, unused.job);
    for (const std::string& word : words) {
      const bool separates = word == kComponentSeparator && !AwaitsValue(table, split.back());
      separates ? void(split.emplace_back()) : split.back().push_back(word);
    }
    last_command = ApplyOptions(table, split.back(), Operands::kEndOptions).value_or(Words());
  }
  CarriedOptions carried;
  std::deque<StepOptions> components;
  for (const Words& own : split) {
    const size_t offset = components.size();
    WEFT_RETURN_IF_ERROR(ReadComponent(own, last_command, offset,
                                       split.size() > 1 ? &carried : nullptr,
                                       components.emplace_back()));
    components.back().step.submit_line = components.back().job.submission.spec.submit_line =
        CommandLine(words);
  }
  return components;
}

}  // namespace weft
