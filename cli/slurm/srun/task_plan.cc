#include "cli/slurm/srun/task_plan.h"

#include <span>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "base/text.h"
#include "cli/options/batch_script.h"

namespace weft {
namespace {

constexpr const char* kNull = "/dev/null";

class Router {
 public:
  Router(const StepOptions& options, const Job& job, TaskPlace place)
      : options_(options), job_(job), place_(std::move(place)) {}

  // The file that the task reads itself, or "" if its input comes through srun.
  std::string Input() const {
    const std::string& mode = options_.input;
    if (options_.terminal) return place_.rank == 0 ? "" : kNull;
    if (IsAll(mode)) return "";
    if (const auto chosen = Chooses(mode)) return *chosen ? "" : kNull;
    return VariesByTask(mode) ? Path(mode) : "";
  }

  // Sets the file that the task writes itself, or else the one that srun writes for it.
  void Output(const std::string& mode, Text own, std::string& by_task, std::string& by_srun) const {
    const std::optional<bool> chosen =
        options_.terminal ? std::optional(place_.rank == 0) : Chooses(mode);
    if (chosen == false) {
      by_task = kNull;
    } else if (chosen || IsAll(mode)) {
      by_srun = std::string(own);
    } else {
      (VariesByTask(mode, true) && !options_.label && !options_.output_is_watched ? by_task
                                                                                  : by_srun) =
          Path(mode);
    }
  }

  // The one file that srun reads for all tasks, if there is one.
  std::string SharedInput() const {
    const std::string& mode = options_.input;
    return IsAll(mode) || Chooses(mode) || VariesByTask(mode) ? "" : Path(mode);
  }

 private:
  static bool IsAll(Text mode) { return mode.empty() || mode == "all" || mode == "-"; }

  // If `mode` is "none" or a rank, whether it selects this task. Otherwise empty.
  std::optional<bool> Chooses(const std::string& mode) const {
    if (absl::EqualsIgnoreCase(mode, "none")) return false;
    uint32_t rank = 0;
    return absl::SimpleAtoi(mode, &rank) ? std::optional(rank == place_.rank) : std::nullopt;
  }

  bool VariesByTask(Text pattern, bool by_rank_alone = false) const {
    TaskPlace other = place_;
    ++other.rank;
    other.node_id += by_rank_alone ? 0 : 1;
    return ExpandPatterns(job_, other, pattern) != ExpandPatterns(job_, place_, pattern) ||
           (!by_rank_alone && absl::StrContains(pattern, "%N"));
  }

  std::string Path(Text pattern) const {
    return absl::StrCat(pattern[0] == '/' ? "" : options_.job.submission.spec.work_dir + "/",
                        ExpandPatterns(job_, place_, pattern));
  }

  const StepOptions& options_;
  const Job& job_;
  TaskPlace place_;
};

absl::Status ChooseProgram(const StepOptions& options, const std::vector<ProgramLine>& programs,
                           std::vector<uint32_t>& offsets, v1::TaskStart& start) {
  const uint32_t rank = start.rank();
  const auto line = std::ranges::find_if(programs, [rank](const ProgramLine& each) {
    return !each.ranks || each.ranks->Contains(rank);
  });
  if (line == programs.end())
    return Invalid("Configuration file ", options.command.front(),
                   " invalid, no record for task id ", rank);
  const std::string offset = absl::StrCat(offsets[static_cast<size_t>(line - programs.begin())]++);
  for (const std::string& word : line->command)
    start.add_command(absl::StrReplaceAll(word, {{"%t", absl::StrCat(rank)}, {"%o", offset}}));
  for (size_t i = 1; i < options.command.size(); ++i) start.add_command(options.command[i]);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<ProgramLine>> ReadProgramLines(Text name, Text text) {
  std::vector<ProgramLine> lines;
  const std::vector<Text> physical = SplitLines(text);
  for (size_t next = 0; next < physical.size();) {
    const std::string where = absl::StrCat(name, ":", next + 1);
    std::string line(physical[next++]);
    while (!line.starts_with('#') && line.ends_with('\\') && !line.ends_with("\\\\") &&
           next < physical.size()) {
      line.back() = ' ';
      absl::StrAppend(&line, physical[next++]);
    }
    WEFT_ASSIGN_OR_RETURN(const Words words, WithContext(where, SplitQuoted(line)));
    if (words.empty()) continue;
    if (words.size() < 2) return Invalid(where, ": a line needs ranks and then a program");
    ProgramLine& program = lines.emplace_back(
        ProgramLine{.command = {words.begin() + 1, words.end()}, .where = where});
    if (words[0] != "*")
      WEFT_RETURN_IF_ERROR(WithContext(where, Assign(IndexSet::Parse(words[0]), program.ranks)));
  }
  return lines.empty()
             ? absl::StatusOr<std::vector<ProgramLine>>(Invalid(name, " names no program"))
             : lines;
}

absl::Status CheckListedRanks(const std::vector<StepComponent>& components) {
  uint32_t tasks = 0;
  for (const StepComponent& component : components) tasks += component.grant.step.Tasks();
  for (const StepComponent& component : components) {
    for (const ProgramLine& line : component.programs) {
      if (line.ranks && !line.ranks->empty() && line.ranks->back() >= tasks)
        return Invalid(line.where, ": Invalid task id, ", line.ranks->back(),
                       ": the step has only ", Plural(tasks, "task"));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<TaskPlan> PlanTasks(const std::vector<StepComponent>& components) {
  TaskPlan plan;
  uint32_t node_id = 0;
  for (const StepComponent& component : components) {
    const StepOptions& options = component.options;
    const StepGrant& grant = component.grant;
    const auto first_rank = static_cast<uint32_t>(plan.tasks.size());
    plan.tasks.resize(first_rank + grant.step.Tasks());
    for (const StepNode& node : grant.step.nodes) {
      node.ranks.ForEach([&](uint32_t own_rank) {
        const uint32_t rank = first_rank + own_rank;
        const Router router(options, grant.job, {grant.step.label, rank, node_id, node.slot});
        PlannedTask& task = plan.tasks.at(rank);
        task.node_id = node_id;
        task.node = grant.job.attempt->allocation->nodes[node.slot].node;
        task.start.set_rank(rank);
        task.start.set_input(router.Input());
        router.Output(options.output, kOwnOutput, *task.start.mutable_output(), task.output);
        router.Output(options.error.empty() ? options.output : options.error, kOwnError,
                      *task.start.mutable_error(), task.error);
        if (rank == 0) plan.input = router.SharedInput();
      });
      ++node_id;
    }
    if (component.programs.empty()) continue;
    std::vector<uint32_t> offsets(component.programs.size());
    for (PlannedTask& task : std::span(plan.tasks).subspan(first_rank))
      WEFT_RETURN_IF_ERROR(ChooseProgram(options, component.programs, offsets, task.start));
  }
  return plan;
}

}  // namespace weft
