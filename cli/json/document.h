// A whole answer in JSON, as --json prints it and slurmrestd sends it.
#pragma once

#include <string>
#include <vector>

#include "cli/json/schema.h"
#include "cli/options/options.h"
#include "model/compatibility.h"

namespace weft {

// An entry of a document's `errors`.
struct JsonError {
  std::string description;
  std::string error;  // Slurm's phrase for it.
  int32_t number = 0;
  std::string source;
  static const JsonSchema& Schema();
};

struct JsonWarning {
  std::string description;
  static const JsonSchema& Schema();
};

struct JsonMeta {
  uint32_t version;
  std::string cluster;
  static const JsonSchema& Schema();
};

class JsonDocument {
 public:
  JsonDocument(uint32_t version, std::string cluster) : meta_{version, std::move(cluster)} {}

  uint32_t version() const { return meta_.version; }

  template <typename T>
  void Add(Text key, const T& value) {
    absl::StrAppend(&text_, "\"", key, "\":");
    AppendJson(value, meta_.version, text_);
    text_ += ",\n";
  }
  // Adds the times that go with a list of the controller's records, which was added as `key`.
  void AddTimesOf(Text key, Time now);
  void AddError(JsonError error) { errors_.push_back(std::move(error)); }
  void AddWarning(std::string text) { warnings_.push_back({std::move(text)}); }

  // Adds `meta`, `errors` and `warnings`, and returns the text.
  std::string Finish() &&;

 private:
  JsonMeta meta_;
  std::string text_ = "{";
  std::vector<JsonError> errors_;
  std::vector<JsonWarning> warnings_;
};

// What --json or --yaml has asked for.
struct JsonStyle {
  bool is_wanted = false;
  bool is_yaml = false;
  uint32_t version = 0;  // Zero: the cluster's default.

  // Whether to print the flat records of Slurm 22.05, which are in format/json_views.h.
  bool IsFlat(const Interface& interface) const {
    return version == 0 && !is_yaml && interface.json_version < kFirstJsonVersion;
  }
  JsonDocument Begin(std::string cluster) const;
  void Print(JsonDocument document) const;

  // Prints a document with one key.
  template <typename T>
  void Print(std::string cluster, Text key, const T& value) const {
    JsonDocument document = Begin(std::move(cluster));
    document.Add(key, value);
    Print(std::move(document));
  }
};

void AddJsonOptions(Options& options, JsonStyle& style);

// Reads "v0.0.42".
absl::StatusOr<uint32_t> ParseJsonVersion(Text text);

}  // namespace weft
