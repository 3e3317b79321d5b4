#include "cli/slurm/sbatch/foreign_directives.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/text.h"
#include "cli/options/options.h"

namespace weft {
namespace {

std::pair<std::string, std::string> SplitAtEquals(Text item) {
  return absl::StrSplit(item, absl::MaxSplits('=', 1));
}

// The resources of `#PBS -l` that are one option of sbatch each.
constexpr auto kPlainResources = std::to_array<std::pair<Text, Text>>({
    {"walltime", "time"},
    {"cput", "time"},
    {"pcput", "time"},
    {"nice", "nice"},
    {"proc", "constraint"},
    {"select", "nodes"},
    {"mppnodes", "nodelist"},
});

// Turns the words of one line into long options of sbatch.
class LineTranslator {
 public:
  LineTranslator(const ForeignDirective& line, ForeignOptions& all)
      : line_(line), all_(all), directive_{line.where} {}

  absl::Status Translate() {
    WEFT_ASSIGN_OR_RETURN(Words words, SplitQuoted(line_.text));
    if (!line_.is_pbs) std::ranges::replace(words, "-cwd", "-c");
    WEFT_ASSIGN_OR_RETURN(
        const Words others,
        ApplyOptions(line_.is_pbs ? PbsOptions() : LsfOptions(), words, Operands::kAnywhere));
    if (!others.empty()) return Invalid(Quoted(others.front()), " is not an option");
    all_.directives.push_back(std::move(directive_));
    return absl::OkStatus();
  }

 private:
  template <typename Value>
  absl::Status Add(Text option, const Value& value) {
    directive_.words.push_back(absl::StrCat("--", option, "=", value));
    return absl::OkStatus();
  }

  absl::Status Ignore(Text what) {
    all_.warnings.push_back(absl::StrCat(line_.where, ": ", Quoted(what), " has no effect"));
    return absl::OkStatus();
  }

  // A foreign option whose name is that of sbatch's option.
  Option Same(Text option, char letter) {
    return {option, letter, "VALUE", "", [this, option](Text value) { return Add(option, value); }};
  }

  Option Flag(Text option, char letter) {
    return {option, letter, "", "", [this, option](Text) {
              directive_.words.push_back(absl::StrCat("--", option));
              return absl::OkStatus();
            }};
  }

  Option Ignored(Text name, char letter, Text value_name) {
    return {name, letter, value_name, "", [this, letter](Text value) {
              return Ignore(absl::StrCat("-", Text(&letter, 1), value.empty() ? "" : " ", value));
            }};
  }

  template <absl::Status (LineTranslator::*kRead)(Text)>
  Option Own(Text name, char letter) {
    return {name, letter, "VALUE", "", [this](Text value) { return (this->*kRead)(value); }};
  }

  Options PbsOptions() {
    return {Same("begin", 'a'),
            Same("account", 'A'),
            Same("chdir", 'd'),
            Same("error", 'e'),
            Flag("hold", 'h'),
            Same("array", 'J'),
            {"job-array", 't', "VALUE", "", [this](Text value) { return Add("array", value); }},
            Own<&LineTranslator::ReadResources>("resource-list", 'l'),
            Own<&LineTranslator::ReadMailEvents>("mail-options", 'm'),
            Same("mail-user", 'M'),
            Same("job-name", 'N'),
            Same("output", 'o'),
            Same("nice", 'p'),
            Same("partition", 'q'),
            Same("export", 'v'),
            Own<&LineTranslator::ReadAttributes>("attributes", 'W'),
            Implied("all-env", 'V'),
            Ignored("checkpoint", 'c', "VALUE"),
            Ignored("directive-prefix", 'C', "VALUE"),
            Ignored("interactive", 'I', ""),
            Ignored("join", 'j', "VALUE"),
            Ignored("keep", 'k', "VALUE"),
            Ignored("rerunable", 'r', "VALUE"),
            Ignored("shell", 'S', "VALUE"),
            Ignored("users", 'u', "VALUE"),
            Ignored("no-id", 'z', "")};
  }

  Options LsfOptions() {
    return {
        Same("chdir", 'c'),
        Same("error", 'e'),
        Same("job-name", 'J'),
        {"hosts", 'm', "VALUE", "",
         [this](Text value) { return Add("nodelist", absl::StrReplaceAll(value, {{" ", ","}})); }},
        {"memory-limit", 'M', "VALUE", "",
         [this](Text value) { return Add("mem-per-cpu", absl::StrCat(value, "K")); }},
        {"processors", 'n', "VALUE", "",
         [this](Text value) { return Add("ntasks", value.substr(value.find(',') + 1)); }},
        Same("output", 'o'),
        Same("partition", 'q'),
        Same("time", 'W'),
        Flag("exclusive", 'x')};
  }

  absl::Status ReadMailEvents(Text letters) {
    if (letters.empty() || letters.find_first_not_of("aben") != Text::npos)
      return Invalid(Quoted(letters), " is not n, or some of a, b and e");
    const std::string types = absl::StrReplaceAll(
        letters, {{"a", "FAIL,"}, {"b", "BEGIN,"}, {"e", "END,"}, {"n", "NONE,"}});
    return Add("mail-type", absl::StripSuffix(types, ","));
  }

  absl::Status ReadAttributes(Text attribute) {
    const auto [key, value] = SplitAtEquals(attribute);
    if (key == "depend") return Add("dependency", value);
    return key == "umask" ? SetText(all_.umask)(value) : Ignore(attribute);
  }

  // "2:ppn=4:gpus=1+n7", where each part between the plus signs has a count or a node's name.
  absl::Status ReadNodes(Text parts) {
    int64_t nodes = 0;
    int64_t tasks = 0;
    Words names;
    for (const Text part : absl::StrSplit(parts, '+')) {
      const Words items = absl::StrSplit(part, ':');
      const bool is_count = std::ranges::all_of(items.front(), absl::ascii_isdigit);
      WEFT_ASSIGN_OR_RETURN(const uint32_t count,
                            ParseCount(is_count ? items.front() : "1", 1, UINT16_MAX));
      if (!is_count) names.push_back(items.front());
      uint32_t tasks_each = 1;
      for (const std::string& item : std::span(items).subspan(1)) {
        const auto [key, value] = SplitAtEquals(item);
        WEFT_RETURN_IF_ERROR(key == "ppn"    ? Assign(ParseCount(value, 1, UINT16_MAX), tasks_each)
                             : key == "gpus" ? Add("gres", "gpu:" + value)
                             : value.empty() ? Add("constraint", key)
                                             : Ignore(item));
      }
      nodes += count;
      tasks += int64_t{count} * tasks_each;
    }
    if (!names.empty()) WEFT_RETURN_IF_ERROR(Add("nodelist", absl::StrJoin(names, ",")));
    if (tasks > nodes) WEFT_RETURN_IF_ERROR(Add("ntasks", tasks));
    return Add("nodes", nodes);
  }

  absl::Status ReadResource(const std::string& item) {
    const auto [key, value] = SplitAtEquals(item);
    const auto* plain = std::ranges::find(kPlainResources, key, &std::pair<Text, Text>::first);
    if (plain != kPlainResources.end()) return Add(plain->second, value);
    if (key == "nodes") return ReadNodes(value);
    if (key == "ncpus") return Assign(ParseCount(value, 1), cpus_per_node_);
    if (key == "mpiprocs") return Assign(ParseCount(value, 1), tasks_per_node_);
    if (key == "naccelerators") return Add("gres", "gpu:" + value);
    if (key == "accelerator" && ParseYesNo(value).value_or(false)) return Add("gres", "gpu:1");
    if (key != "mem" && key != "file") return Ignore(item);
    return Add(key == "mem" ? "mem" : "tmp", absl::StripSuffix(absl::AsciiStrToUpper(value), "B"));
  }

  // Commas separate the resources, and after "select=" colons do too.
  absl::Status ReadResources(Text list) {
    for (const std::string& item : SplitList(list)) {
      for (const std::string& each :
           item.starts_with("select=") ? Words(absl::StrSplit(item, ':')) : Words{item})
        WEFT_RETURN_IF_ERROR(WithContext(Printable(each), ReadResource(each)));
    }
    if (cpus_per_node_ > 0) WEFT_RETURN_IF_ERROR(Add("mincpus", cpus_per_node_));
    if (tasks_per_node_ == 0) return absl::OkStatus();
    if (cpus_per_node_ > tasks_per_node_ && cpus_per_node_ % tasks_per_node_ == 0)
      WEFT_RETURN_IF_ERROR(Add("cpus-per-task", cpus_per_node_ / tasks_per_node_));
    return Add("ntasks-per-node", tasks_per_node_);
  }

  const ForeignDirective& line_;
  ForeignOptions& all_;
  Directive directive_;
  uint32_t cpus_per_node_ = 0;
  uint32_t tasks_per_node_ = 0;
};

}  // namespace

absl::StatusOr<ForeignOptions> TranslateDirectives(const std::vector<ForeignDirective>& lines) {
  ForeignOptions all;
  for (const ForeignDirective& line : lines) {
    if (const absl::Status status = LineTranslator(line, all).Translate(); !status.ok())
      return Invalid(line.where, ": ", line.is_pbs ? "#PBS" : "#BSUB", ": ", status.message(),
                     "; --ignore-pbs makes such lines comments");
  }
  return all;
}

}  // namespace weft
