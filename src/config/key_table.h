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

// One setting on its way into the model. The readers leave their target alone after an error.
class ConfigField {
 public:
  ConfigField(const Setting& setting, const Location& where, Diagnostics& diagnostics)
      : setting_(setting), where_(where), diagnostics_(diagnostics) {}

  Text key() const { return setting_.key; }
  Text value() const { return setting_.value; }
  // Whether the value is one of these blank-separated words, in any letter case.
  bool Is(Text words) const { return IsOneOf(value(), words); }
  static bool IsOneOf(Text word, Text words);

  template <typename... ServiceContext>
  void Say(Severity severity, const ServiceContext&... parts) const {
    diagnostics_.Add(where_, severity, absl::StrCat(key(), ": ", parts...));
  }

  template <typename T, typename Target>
  void Store(absl::StatusOr<T> result, Target& target) const {
    if (const absl::Status status = Assign(std::move(result), target); !status.ok()) {
      Say(Severity::kError, status.message());
    }
  }

  void ReadCount(uint32_t& target, uint32_t min = 0, uint32_t max = kLargestCount) const;
  // A count, or UNLIMITED as zero.
  void ReadLimit(uint32_t& target) const;
  void ReadSeconds(Duration& target, uint32_t min = 0) const;
  // An absolute one, or none.
  void ReadPath(std::string& target) const;
  void ReadFlag(bool& target) const { Store(ParseYesNo(value()), target); }
  // Zero and UNLIMITED clear the target.
  void ReadMemory(MemoryBasis basis, MemoryRequest& target) const;

  // Each choice is some blank-separated spellings and their meaning.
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
  // If it is set, it judges the value, and the severity and explanation serve only the manual.
  void (*report)(const ConfigField& field) = nullptr;
};

// Reports a setting that is not among `honoured_names`: as passive, or else as unknown.
void ReportOtherKey(const ConfigField& field, Text line_kind,
                    const std::vector<Text>& honoured_names, std::span<const PassiveKeys> passive);

// A table, for the manual.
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

  // Returns the key's present name if it is honoured, else "".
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

// Reads DefMemPerCPU and its relatives, which the cluster and its partitions share.
inline constexpr Text kJobDefaultKeys =
    "DefMemPerCPU DefMemPerNode DefMemPerGPU DefCpuPerGPU MaxMemPerCPU MaxMemPerNode";
void ReadJobDefault(const ConfigField& field, JobDefaults& defaults);

// Letters, digits and "-_.+", as the names of nodes, partitions and the cluster must be.
absl::StatusOr<std::string> ParseName(Text text);

}  // namespace weft
