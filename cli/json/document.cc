#include "cli/json/document.h"

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/text.h"

namespace weft {
namespace {

// These schemas are those of the latest interface, whichever one the cluster has chosen.
constexpr const Interface& kJsonInterface = kInterfaces.back();

std::string VersionPart(size_t index) {
  return std::vector<std::string>(absl::StrSplit(kJsonInterface.version, '.')).at(index);
}

// A scalar or an empty collection is written as in JSON, which YAML reads too.
// NOLINTNEXTLINE(misc-no-recursion): Weft's own documents are shallow.
void AppendYaml(const Json& value, const std::string& indent, std::string& out) {
  if (!value.is_structured() || value.empty()) return absl::StrAppend(&out, " ", Dump(value), "\n");
  out += "\n";
  for (const auto& item : value.items()) {
    absl::StrAppend(&out, indent, value.is_array() ? "-" : item.key() + ":");
    AppendYaml(item.value(), indent + "  ", out);
  }
}

}  // namespace

const JsonSchema& JsonError::Schema() {
  using R = const JsonError&;
  static const JsonSchema kSchema =
      JsonSchema::Of<JsonError>("error", {
                                             {"description", [](R r) { return r.description; }},
                                             {"error", [](R r) { return r.error; }},
                                             {"error_number", [](R r) { return r.number; }},
                                             {"source", [](R r) { return r.source; }},
                                         });
  return kSchema;
}

const JsonSchema& JsonWarning::Schema() {
  static const JsonSchema kSchema = JsonSchema::Of<JsonWarning>(
      "warning", {{"description", [](const JsonWarning& r) { return r.description; }},
                  {"source", Absent<Text>()}});
  return kSchema;
}

const JsonSchema& JsonMeta::Schema() {
  using R = const JsonMeta&;
  static const JsonSchema kSchema = JsonSchema::Of<JsonMeta>(
      "meta",
      {
          {"plugin.name", [](R) { return "Weft"; }},
          {"plugin.data_parser", [](R r) { return "data_parser/" + JsonVersionName(r.version); }},
          {"plugin.accounting_storage", [](R) { return "accounting_storage/slurmdbd"; }},
          {"slurm.cluster", [](R r) { return r.cluster; }},
          {"slurm.release", [](R) { return kJsonInterface.version; }},
          {"slurm.version.major", [](R) { return VersionPart(0); }},
          {"slurm.version.minor", [](R) { return VersionPart(1); }},
          {"slurm.version.micro", [](R) { return VersionPart(2); }},
          {"plugin.type client.source client.user client.group", Absent<Text>()},
          {"command", Absent<Words>()},
      });
  return kSchema;
}

void JsonDocument::AddTimesOf(Text key, Time now) {
  Add("last_update", JsonNumber::At(now));
  // The scheduler backfills after every change, so its plan is never older than the list.
  if (key == "jobs") Add("last_backfill", JsonNumber::At(now));
}

std::string JsonDocument::Finish() && {
  Add("meta", meta_);
  Add("errors", errors_);
  Add("warnings", warnings_);
  text_.replace(text_.size() - 2, 1, "}");
  return std::move(text_);
}

JsonDocument JsonStyle::Begin(std::string cluster) const {
  return {version == 0 ? kJsonInterface.json_version : version, std::move(cluster)};
}

void JsonStyle::Print(JsonDocument document) const {
  const std::string text = std::move(document).Finish();
  if (!is_yaml) return weft::Print(text);
  std::string yaml = "---";
  AppendYaml(Json::parse(text), "", yaml);
  weft::Print(yaml);
}

absl::StatusOr<uint32_t> ParseJsonVersion(Text text) {
  for (uint32_t version = kFirstJsonVersion; version <= kLastJsonVersion; ++version) {
    if (absl::StripPrefix(text, "data_parser/") == JsonVersionName(version)) return version;
  }
  if (text == "latest") return kLastJsonVersion;
  return Invalid(Quoted(text), " is not a version from ", JsonVersionName(kFirstJsonVersion),
                 " to ", JsonVersionName(kLastJsonVersion));
}

void AddJsonOptions(Options& options, JsonStyle& style) {
  const auto choose = [&style](bool is_yaml) {
    return [&style, is_yaml](Text value) {
      if (value == "list") {
        for (uint32_t version = kFirstJsonVersion; version <= kLastJsonVersion; ++version)
          PrintLine("data_parser/", JsonVersionName(version));
        Exit(0);
      }
      style = {true, is_yaml};
      return value.empty() ? absl::OkStatus() : Assign(ParseJsonVersion(value), style.version);
    };
  };
  constexpr Text kLimit =
      "the keys for what Weft does not have are empty, or under v0.0.38 left out";
  options.push_back(
      Partly({"json", 0, "[VERSION]",
              "Print JSON, in Slurm's schema of this version; `list` names them", choose(false)},
             kLimit));
  options.push_back(Partly({"yaml", 0, "[VERSION]", "Like --json, in YAML", choose(true)}, kLimit));
}

}  // namespace weft
