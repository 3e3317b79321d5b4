#include "model/tres.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/text.h"

namespace weft {
namespace {

absl::StatusOr<double> ParseCountOf(Text name, Text text) {
  if (text == "-1") return -1;
  if (name != kMemoryTres) return ParseAmount(text);
  WEFT_ASSIGN_OR_RETURN(const Mib size, ParseSize(text));
  return size.value();
}

absl::StatusOr<double> ParseWeightOf(Text name, Text text) {
  constexpr double kLargest = UINT32_MAX;
  Text digits = text;
  double unit = 1;
  if (const size_t power =
          text.empty() ? Text::npos : Text("KMGTP").find(absl::ascii_toupper(text.back()));
      power != Text::npos) {
    digits.remove_suffix(1);
    unit = std::pow(1024, static_cast<double>(power) + (name == kMemoryTres ? -1 : 1));
  }
  double weight = 0;
  if (!absl::SimpleAtod(digits, &weight) || !std::isfinite(weight) || std::abs(weight) > kLargest)
    return Invalid(Quoted(text), " is not a number within ", UINT32_MAX, " of zero");
  return weight / unit;
}

absl::StatusOr<TresValues> ParseValues(Text text, absl::StatusOr<double> (*parse)(Text, Text)) {
  TresValues values;
  for (const std::string& item : SplitList(text)) {
    const size_t equals = item.find('=');
    if (equals == std::string::npos) return Invalid(Quoted(item), " is not NAME=NUMBER");
    WEFT_ASSIGN_OR_RETURN(const std::string name, ParseTresName(item.substr(0, equals)));
    WEFT_ASSIGN_OR_RETURN(const double value,
                          WithContext(name, parse(name, item.substr(equals + 1))));
    std::erase_if(values, [&name](const TresValue& each) { return each.name == name; });
    values.push_back({name, value});
  }
  return values;
}

}  // namespace

double ValueOf(const TresValues& values, Text name) {
  const auto found = std::ranges::find(values, name, &TresValue::name);
  return found == values.end() ? 0 : found->value;
}

void AddTres(TresValues& values, Text name, double more) {
  const auto found = std::ranges::find(values, name, &TresValue::name);
  if (found == values.end()) {
    values.push_back({std::string(name), more});
  } else {
    found->value += more;
  }
}

void AddTres(TresValues& values, const TresValues& more, double factor) {
  for (const auto& [name, value] : more) AddTres(values, name, value * factor);
}

TresValues TresOf(int64_t cpus, Mib memory, int64_t nodes, const std::vector<ResourceCount>& gres,
                  const std::vector<ResourceCount>& licenses) {
  TresValues values;
  const auto add = [&values](Text name, int64_t count) {
    if (count > 0) AddTres(values, absl::AsciiStrToLower(name), static_cast<double>(count));
  };
  add(kCpuTres, cpus);
  add(kMemoryTres, memory.value());
  add(kNodeTres, nodes);
  for (const auto& [name, type, count] : gres) {
    add(absl::StrCat(kGresPrefix, name), count);
    if (!type.empty()) add(absl::StrCat(kGresPrefix, name, ":", type), count);
  }
  for (const ResourceCount& license : licenses) add("license/" + license.name, license.count);
  return values;
}

TresValues TresOf(const Allocation& allocation) {
  TresValues values = TresOf(allocation.Cpus(), allocation.Memory(), std::ssize(allocation.nodes),
                             allocation.Gres(), allocation.licenses);
  AddTres(values, kBillingTres, std::floor(allocation.billing));
  return values;
}

absl::StatusOr<std::string> ParseTresName(Text text) {
  std::string name = absl::AsciiStrToLower(text);
  const std::vector<std::string> plain = {"cpu", "mem", "node", "billing"};
  const bool clean = std::ranges::all_of(name, absl::ascii_isgraph) && !name.ends_with('/');
  if (std::ranges::find(plain, name) != plain.end() ||
      (clean && (absl::StartsWith(name, kGresPrefix) || name.starts_with("license/"))))
    return name;
  return Invalid(Quoted(text), " is not cpu, mem, node, billing, gres/NAME[:TYPE] or license/NAME",
                 name.starts_with(std::string(kGpu))
                     ? "; did you mean gres/" + Printable(name) + "?"
                     : DidYouMean(name, plain));
}

absl::StatusOr<TresValues> ParseTresCounts(Text text) { return ParseValues(text, ParseCountOf); }
absl::StatusOr<TresValues> ParseTresWeights(Text text) { return ParseValues(text, ParseWeightOf); }

std::string FormatTresCount(Text name, double count) {
  if (name == kMemoryTres && count >= 1 && count <= static_cast<double>(kLargestSize.value()))
    return FormatSize(Mib(std::llround(count)));
  return absl::StrFormat("%.0f", std::floor(count));
}

std::string FormatTresCounts(const TresValues& values) {
  return absl::StrJoin(values, ",", [](std::string* text, const TresValue& each) {
    absl::StrAppend(text, each.name, "=", FormatTresCount(each.name, each.value));
  });
}

}  // namespace weft
