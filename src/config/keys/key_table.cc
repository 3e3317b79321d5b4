#include "config/keys/key_table.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "base/hostlist.h"

namespace weft {

bool ConfigField::IsOneOf(Text word, Text words) {
  const std::vector<Text> choices = absl::StrSplit(words, ' ', absl::SkipEmpty());
  return std::ranges::any_of(choices,
                             [word](Text choice) { return absl::EqualsIgnoreCase(word, choice); });
}

void ConfigField::ReadCount(uint32_t& target, uint32_t min, uint32_t max) const {
  Store(ParseCount(value(), min, max), target);
}

void ConfigField::ReadLimit(uint32_t& target) const {
  Store(ParseCount(Is("UNLIMITED INFINITE -1") ? "0" : value()), target);
}

void ConfigField::ReadPath(std::string& target) const {
  if (!value().empty() && value()[0] != '/')
    return Say(Severity::kError, Quoted(value()), " is not an absolute path");
  target = std::string(value());
}

void ConfigField::ReadSeconds(Duration& target, uint32_t min) const {
  auto seconds = static_cast<uint32_t>(target.count());
  ReadCount(seconds, min);
  target = Duration(seconds);
}

void ConfigField::ReadMemory(MemoryBasis basis, MemoryRequest& target) const {
  Mib size;
  Store(ParseSize(Is("UNLIMITED INFINITE") ? "0" : value()), size);
  if (size > Mib()) {
    target = {basis, size};
  } else if (target.basis == basis) {
    target = {};
  }
}

void ReportOtherKey(const ConfigField& field, Text line_kind,
                    const std::vector<Text>& honoured_names, std::span<const PassiveKeys> passive) {
  std::string all_names = absl::StrJoin(honoured_names, " ");
  for (const PassiveKeys& keys : passive) {
    if (ConfigField::IsOneOf(field.key(), keys.names)) {
      if (field.value().empty() || field.Is(keys.same_as_weft)) {
        field.Say(Severity::kNote, "not needed; Weft behaves this way already");
      } else if (keys.report != nullptr) {
        keys.report(field);
      } else {
        field.Say(keys.severity, keys.explanation);
      }
      return;
    }
    absl::StrAppend(&all_names, " ", keys.names);
  }
  field.Say(Severity::kError, "no such key ", line_kind,
            DidYouMean(field.key(), absl::StrSplit(all_names, ' ', absl::SkipEmpty())));
}

void ReadCpuBinding(const ConfigField& field, std::string& binding) {
  field.ReadChoice<std::string>({{"off", ""},
                                 {"none", "none"},
                                 {"socket sockets", "sockets"},
                                 {"ldom ldoms", "ldoms"},
                                 {"core cores", "cores"},
                                 {"thread threads", "threads"}},
                                binding);
}

void ReadJobDefault(const ConfigField& field, JobDefaults& defaults) {
  const std::string key = absl::AsciiStrToLower(field.key());
  if (key == "defcpupergpu") {
    field.ReadLimit(defaults.cpus_per_gpu);
  } else if (key == "defmempergpu") {
    field.Store(ParseSize(field.value()), defaults.memory_per_gpu);
  } else {
    field.ReadMemory(absl::EndsWith(key, "cpu") ? MemoryBasis::kPerCpu : MemoryBasis::kPerNode,
                     absl::StartsWith(key, "def") ? defaults.memory : defaults.max_memory);
  }
}

absl::StatusOr<std::string> ParseName(Text text) {
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("-_.+", c);
  };
  if (text.empty() || text.size() > kMaxHostNameLength || !std::ranges::all_of(text, allowed)) {
    return Invalid(Quoted(text), " is not a name of up to ", kMaxHostNameLength,
                   " letters, digits and -_.+");
  }
  return std::string(text);
}

}  // namespace weft
