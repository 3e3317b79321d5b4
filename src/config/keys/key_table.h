// The keys of one kind of line, and what Weft does with each.
#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/size.h"
#include "base/text.h"
#include "config/diagnostics.h"
#include "model/requests.h"

namespace weft {

// One Key=Value setting, with methods that parse its value and report faults as diagnostics. After
// an error, a method leaves its target unchanged.
class ConfigField {
 public:
  ConfigField(const Setting& setting, const Location& where, Diagnostics& diagnostics)
      : setting_(setting), where_(where), diagnostics_(diagnostics) {}

  Text key() const { return setting_.key; }
  Text value() const { return setting_.value; }
  // Whether the value is one of these blank-separated words, in any letter case.
  bool Is(Text words) const { return IsOneOf(value(), words); }
  static bool IsOneOf(Text word, Text words);

  template <typename... Parts>
  void Say(Severity severity, const Parts&... parts) const {
    diagnostics_.Add(where_, severity, absl::StrCat(key(), ": ", parts...));
  }

  template <typename T, typename Target>
  void Store(absl::StatusOr<T> result, Target& target) const {
    if (const absl::Status status = Assign(std::move(result), target); !status.ok()) {
      Say(Severity::kError, status.message());
    }
  }

  void ReadCount(uint32_t& target, uint32_t min = 0, uint32_t max = kLargestCount) const;
  // Reads a count. UNLIMITED becomes zero.
  void ReadLimit(uint32_t& target) const;
  void ReadSeconds(Duration& target, uint32_t min = 0) const;
  // Reads an absolute path, or an empty value.
  void ReadPath(std::string& target) const;
  void ReadFlag(bool& target) const { Store(ParseYesNo(value()), target); }
  // Zero and UNLIMITED clear the target.
  void ReadMemory(MemoryBasis basis, MemoryRequest& target) const;

  // Each choice pairs some blank-separated spellings with the value that they stand for.
  template <typename T>
  void ReadChoice(std::initializer_list<std::pair<Text, T>> choices, T& target) const {
    std::vector<std::string> spellings;
    for (const auto& [words, meaning] : choices) {
      if (Is(words)) {
        target = meaning;
        return;
      }
      spellings.emplace_back(words.substr(0, words.find(' ')));
    }
    Say(Severity::kError, Quoted(value()), " is not one of ", absl::StrJoin(spellings, ", "),
        DidYouMean(value(), spellings));
  }

 private:
  const Setting& setting_;
  const Location& where_;
  Diagnostics& diagnostics_;
};

template <typename Target>
struct HonouredKey {
  Text names;  // Blank-separated: the name, then older ones.
  void (*read)(const ConfigField& field, Target& target);
};

// Keys that Weft knows and does not act on.
struct PassiveKeys {
  Text names;  // Blank-separated.
  Severity severity;
  Text explanation;
  Text same_as_weft = "";  // Values that ask for what Weft does anyway.
  // If set, this function reports on the value, and `severity` and `explanation` are used only in
  // the manual.
  void (*report)(const ConfigField& field) = nullptr;
};

// Reports a setting that is not among `honoured_names`: as passive, or else as unknown.
void ReportOtherKey(const ConfigField& field, Text line_kind,
                    const std::vector<Text>& honoured_names, std::span<const PassiveKeys> passive);

// The contents of a KeyTable, for generating the manual.
struct KeyList {
  Text line_kind;
  std::vector<Text> honoured;
  std::span<const PassiveKeys> passive;
};

template <typename Target>
struct KeyTable {
  Text line_kind;
  std::span<const HonouredKey<Target>> honoured;
  std::span<const PassiveKeys> passive;

  KeyList List() const {
    KeyList list{line_kind, {}, passive};
    for (const HonouredKey<Target>& key : honoured) list.honoured.push_back(key.names);
    return list;
  }

  // Applies the setting to `target`. Returns the key's current name if the key is honoured, and
  // otherwise reports it and returns "".
  Text Apply(const ConfigField& field, Target& target) const {
    std::vector<Text> names;
    for (const HonouredKey<Target>& key : honoured) {
      if (ConfigField::IsOneOf(field.key(), key.names)) {
        key.read(field, target);
        return key.names.substr(0, key.names.find(' '));
      }
      names.push_back(key.names);
    }
    ReportOtherKey(field, line_kind, names, passive);
    return "";
  }
};

// For a key of the files that is given in a command. Even a warning makes it fail.
template <typename Target>
absl::Status ReadKeyStrictly(std::span<const HonouredKey<Target>> keys, const Setting& setting,
                             Target& target) {
  const Location nowhere;
  Diagnostics diagnostics;
  KeyTable<Target>{"this command", keys, {}}.Apply({setting, nowhere, diagnostics}, target);
  const std::vector<Diagnostic> faults = diagnostics.Sorted();
  return faults.empty() ? absl::OkStatus() : Invalid(faults.front().message);
}
// DefMemPerCPU and its relatives, which both the cluster and a partition can set.
inline constexpr Text kJobDefaultKeys =
    "DefMemPerCPU DefMemPerNode DefMemPerGPU DefCpuPerGPU MaxMemPerCPU MaxMemPerNode";
void ReadJobDefault(const ConfigField& field, JobDefaults& defaults);

// CpuBind, which both a node and a partition can set.
void ReadCpuBinding(const ConfigField& field, std::string& binding);
// Letters, digits and "-_.+", as the names of nodes, partitions and the cluster must be.
absl::StatusOr<std::string> ParseName(Text text);

}  // namespace weft
