#include "cli/options/options.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/text.h"
#include "cli/options/help.h"
#include "os/config_files.h"
#include "os/host_paths.h"
#include "os/process.h"

namespace weft {
namespace {

// A syntax error, which is reported as getopt does: without the word "error".
template <typename... Parts>
absl::Status Misspelt(const Parts&... parts) {
  return absl::OutOfRangeError(absl::StrCat(parts...));
}

absl::Status Apply(const Option& option, Text value) {
  const absl::Status status = option.apply(value);
  if (absl::IsUnimplemented(status))
    return Refused("--", FirstName(option), " is not supported: ", status.message());
  return absl::IsInvalidArgument(status)
             ? WithContext(absl::StrCat("Invalid --", FirstName(option), " specification"), status)
             : status;
}

absl::StatusOr<const Option*> FindLong(const Options& options, Text name) {
  std::vector<const Option*> candidates;
  std::vector<std::string> known;
  std::string possibilities;
  for (const Option& option : options) {
    for (const Text each : absl::StrSplit(option.names, ' ')) {
      if (each == name) return &option;
      if (!absl::StartsWith(each, name)) continue;
      if (candidates.empty() || candidates.back() != &option) candidates.push_back(&option);
      absl::StrAppend(&possibilities, " '--", each, "'");
    }
  }
  if (candidates.size() == 1) return candidates.front();
  if (!candidates.empty())
    return Misspelt("option '--", name, "' is ambiguous; possibilities:", possibilities);
  known.reserve(options.size());
  for (const Option& option : options) known.push_back(absl::StrCat("--", FirstName(option)));
  return Misspelt("unrecognized option '--", name, "'",
                  DidYouMean(absl::StrCat("--", name), known));
}

// ApplyLong and ApplyShort consume the option's value from `rest`, if it is a separate word.
absl::Status ApplyLong(const Options& options, Text word, std::span<const std::string>& rest) {
  const size_t equals = word.find('=');
  WEFT_ASSIGN_OR_RETURN(const Option* option, FindLong(options, word.substr(0, equals)));
  if (equals != Text::npos) {
    if (option->value.empty())
      return Misspelt("option '--", FirstName(*option), "' doesn't allow an argument");
    return Apply(*option, word.substr(equals + 1));
  }
  if (!NeedsValue(*option)) return Apply(*option, "");
  if (rest.empty()) return Misspelt("option '--", FirstName(*option), "' requires an argument");
  return Apply(*option, std::exchange(rest, rest.subspan(1)).front());
}

absl::Status ApplyShort(const Options& options, Text letters, std::span<const std::string>& rest) {
  for (size_t i = 0; i < letters.size(); ++i) {
    const auto option = std::ranges::find(options, letters[i], &Option::letter);
    if (option == options.end()) return Misspelt("invalid option -- '", letters.substr(i, 1), "'");
    if (option->value.empty()) {
      WEFT_RETURN_IF_ERROR(Apply(*option, ""));
    } else if (i + 1 < letters.size() || !NeedsValue(*option)) {
      return Apply(*option, letters.substr(i + 1));
    } else if (rest.empty()) {
      return Misspelt("option requires an argument -- '", letters.substr(i, 1), "'");
    } else {
      return Apply(*option, std::exchange(rest, rest.subspan(1)).front());
    }
  }
  return absl::OkStatus();
}

}  // namespace

Text FirstName(const Option& option) { return option.names.substr(0, option.names.find(' ')); }
bool NeedsValue(const Option& option) {
  const Text value = option.value;
  return !value.empty() && (value.front() != '[' || value.find(']') != value.size() - 1);
}

Action SetFlag(bool& flag, bool value) {
  return [&flag, value](Text) {
    flag = value;
    return absl::OkStatus();
  };
}

Action SetText(std::string& text) {
  return [&text](Text value) {
    text = std::string(value);
    return absl::OkStatus();
  };
}

Action SetList(std::vector<std::string>& list) {
  return [&list](Text value) {
    list = SplitList(value);
    return absl::OkStatus();
  };
}

Action SetCount(uint32_t& count, uint32_t least) {
  return [&count, least](Text value) { return Assign(ParseCount(value, least), count); };
}

Option Unsupported(Text names, char letter, Text value, Text why, Text variable) {
  const auto refuse = [why](Text) { return absl::UnimplementedError(why); };
  return {names, letter, value, "", refuse, variable, Support::kRefused, why};
}

Option Noted(Text names, char letter, Text value, Text why, std::vector<std::string>& warnings,
             Text variable) {
  const auto warn = [&warnings, names, why](Text) {
    warnings.push_back(absl::StrCat("--", names, " has no effect: ", why));
    return absl::OkStatus();
  };
  return {names, letter, value, "", warn, variable, Support::kNoted, why};
}

Option Partly(Option option, Text limit) {
  option.support = Support::kPartly;
  option.why = limit;
  return option;
}

Option& OptionNamed(Options& options, Text name) {
  return options.at(
      static_cast<size_t>(std::ranges::find(options, name, FirstName) - options.begin()));
}

Option Implied(Text names, char letter, Text value) {
  return {names, letter, value, "", [](Text) { return absl::OkStatus(); }, "", Support::kImplied};
}

absl::StatusOr<Words> ApplyOptions(const Options& options, std::span<const std::string> words,
                                   Operands operands) {
  Words others;
  while (!words.empty()) {
    const Text word = std::exchange(words, words.subspan(1)).front();
    if (word == "--") break;
    if (word.size() < 2 || word[0] != '-') {
      others.emplace_back(word);
      if (operands == Operands::kEndOptions) break;
      continue;
    }
    const absl::Status status = word[1] == '-' ? ApplyLong(options, word.substr(2), words)
                                               : ApplyShort(options, word.substr(1), words);
    if (const std::string lookalike = status.ok() ? "" : DescribeLookalike(word);
        !lookalike.empty()) {
      return Invalid(Quoted(word), " has ", lookalike);
    }
    WEFT_RETURN_IF_ERROR(status);
  }
  others.insert(others.end(), words.begin(), words.end());
  return others;
}

bool AwaitsValue(Options options, Words words) {
  for (Option& option : options) option.apply = [](Text) { return absl::OkStatus(); };
  if (ApplyOptions(options, words, Operands::kEndOptions).ok()) return false;
  words.emplace_back("value");
  return ApplyOptions(options, words, Operands::kEndOptions).ok();
}

absl::Status ApplyVariable(const Option& option, const std::string& name) {
  const std::optional<std::string> value = GetVariable(name);
  // Setting a flag's variable turns the flag on, unless the value is a form of "no".
  if (!value || (NeedsValue(option) && value->empty()) ||
      (option.value.empty() && !ParseYesNo(*value).value_or(true)))
    return absl::OkStatus();
  return WithContext(name, Apply(option, *value));
}

absl::Status ApplyVariables(const Options& options, Text prefix) {
  for (const Option& option : options) {
    std::string previous;
    for (const Text word : absl::StrSplit(option.variable, ' ', absl::SkipEmpty())) {
      const bool whole = absl::StartsWith(word, "SLURM_") || absl::StartsWith(word, "SRUN_");
      const std::string name = absl::StrCat(whole ? "" : prefix, word);
      if (std::exchange(previous, name) != name) WEFT_RETURN_IF_ERROR(ApplyVariable(option, name));
    }
  }
  return absl::OkStatus();
}

const Interface& ConfiguredInterface() {
  return InterfaceOf(ReadSettingsFile(ConfigPath()).value_or(Settings()).compatibility);
}

// Tools read the first two words to learn which version of Slurm's interface they face. Those that
// were written for 24.11 expect no third word.
std::string VersionLine() {
  const Interface& interface = ConfiguredInterface();
  return absl::StrCat("slurm ", interface.version,
                      interface.version_names_weft ? " (Weft " WEFT_VERSION ")" : "");
}

namespace {

// The options that take the value "help".
constexpr auto kExplainedByHelp = std::to_array<Text>({"cpu-bind", "gres", "hint", "mem-bind"});

void PrintGresTypes() {
  PrintLine("Valid gres options are:");
  for (const std::string& name : ReadSettingsFile(ConfigPath()).value_or(Settings()).gres_types)
    PrintLine(name, "[[:type]:count]");
}

}  // namespace
void AddHelp(Options& options, const Usage& usage, char help_letter) {
  for (Option& option : options) {
    if (std::ranges::count(kExplainedByHelp, FirstName(option)) == 0) continue;
    option.apply = [name = FirstName(option), help = option.help, value = option.value,
                    apply = std::move(option.apply)](Text given) {
      if (given != "help") return apply(given);
      PrintLine("--", name, "=", value, "\n    ", help);
      if (name == "gres") PrintGresTypes();
      Exit(0);
    };
  }
  options.push_back(
      {"help usage", help_letter, "", "Show this text", [&options, usage](Text) -> absl::Status {
         Print(RenderHelp(options, usage));
         Exit(0);
       }});
  options.push_back({"x-describe", 0, "FORM", "", [&options, usage](Text form) -> absl::Status {
                       WEFT_ASSIGN_OR_RETURN(const std::string text,
                                             RenderManual(form, options, usage));
                       Print(text);
                       Exit(0);
                     }});
  options.push_back({"version", 'V', "", "Show the version", [](Text) -> absl::Status {
                       PrintLine(VersionLine());
                       Exit(0);
                     }});
}

int FailUsage(const absl::Status& status, int exit_status) {
  if (absl::IsOutOfRange(status)) {
    Say(absl::StrCat(status.message(), "\nTry \"", Invocation(), " --help\" for more information"));
  } else {
    Fail(status);
  }
  return exit_status;
}

absl::Status ApplyOnlyOptions(const Options& options, const Words& words, Text variable_prefix) {
  WEFT_RETURN_IF_ERROR(ApplyVariables(options, variable_prefix));
  WEFT_ASSIGN_OR_RETURN(const Words others, ApplyOptions(options, words, Operands::kAnywhere));
  return others.empty() ? absl::OkStatus() : Invalid("Unrecognized option: ", others.front());
}

bool Abbreviates(Text word, Text name, size_t shortest) {
  return word.size() >= shortest && absl::StartsWithIgnoreCase(name, word);
}

}  // namespace weft
