// Tables of keys, which give both the JSON of a record and its description for OpenAPI.
//
// A record is a small struct with a function `static const JsonSchema& Schema()`. A key's type is
// the one that its getter returns: a text, a number, a bool, another record, a vector or an
// optional of one of these, or a Json for an object whose keys are not fixed.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "base/time.h"
#include "cli/format/json.h"

namespace weft {

// The N of Slurm's schema v0.0.N.
inline constexpr uint32_t kFirstJsonVersion = 40;
inline constexpr uint32_t kLastJsonVersion = 44;

// "v0.0.42"
inline std::string JsonVersionName(uint32_t version) { return absl::StrCat("v0.0.", version); }

void AppendJsonText(Text text, std::string& out);
void AppendJsonFraction(double number, std::string& out);
Json DescribeJsonScalar(const char* type);
Json DescribeJsonList(Json item);

template <typename T>
void AppendJson(const T& value, uint32_t version, std::string& out) {
  if constexpr (std::is_same_v<T, bool>) {
    out += value ? "true" : "false";
  } else if constexpr (std::is_same_v<T, Json>) {
    out += Dump(value);
  } else if constexpr (std::is_integral_v<T>) {
    absl::StrAppend(&out, value);
  } else if constexpr (std::is_floating_point_v<T>) {
    AppendJsonFraction(value, out);
  } else if constexpr (std::is_convertible_v<T, Text>) {
    AppendJsonText(value, out);
  } else if constexpr (requires { T::Schema(); }) {
    T::Schema().Append(&value, version, out);
  } else if constexpr (requires { value.has_value(); }) {
    value ? AppendJson(*value, version, out) : void(out += "null");
  } else {
    out += '[';
    for (const auto& item : value) {
      if (&item != value.data()) out += ',';
      AppendJson(item, version, out);
    }
    out += ']';
  }
}

// Returns the type's schema, and adds the records that it refers to to `components`.
template <typename T>
Json DescribeJson(uint32_t version, Json& components) {
  if constexpr (std::is_arithmetic_v<T>) {
    return DescribeJsonScalar(std::is_same_v<T, bool> ? "boolean"
                              : std::is_integral_v<T> ? "integer"
                                                      : "number");
  } else if constexpr (std::is_same_v<T, Json>) {
    return DescribeJsonScalar("object");
  } else if constexpr (std::is_convertible_v<T, Text>) {
    return DescribeJsonScalar("string");
  } else if constexpr (requires { T::Schema(); }) {
    return T::Schema().Describe(version, components);
  } else if constexpr (requires(T value) { value.has_value(); }) {
    return DescribeJson<typename T::value_type>(version, components);
  } else {
    return DescribeJsonList(DescribeJson<typename T::value_type>(version, components));
  }
}

using JsonDescriber = Json (*)(uint32_t version, Json& components);

struct JsonKey {
  // Separated by blanks; all have the same getter. A dot leads into an object, as in "time.start".
  Text paths;
  void (*append)(const void* record, Text path, uint32_t version, std::string& out);
  JsonDescriber describe;
  uint32_t since;
  uint32_t until;
};

template <typename Record>
struct KeyOf : JsonKey {
  // `Get` is a lambda without captures. It takes the record, and may take the path too.
  template <typename Get>
  KeyOf(Text key_paths, Get /*get*/, uint32_t first = kFirstJsonVersion,
        uint32_t last = kLastJsonVersion)
      : JsonKey{key_paths, Append<Get>, DescribeJson<decltype(Read<Get>(nullptr, ""))>, first,
                last} {}

 private:
  template <typename Get>
  static auto Read(const void* record, Text path) {
    if constexpr (std::is_invocable_v<Get, const Record&>) {
      return Get()(*static_cast<const Record*>(record));
    } else {
      return Get()(*static_cast<const Record*>(record), path);
    }
  }
  template <typename Get>
  static void Append(const void* record, Text path, uint32_t version, std::string& out) {
    AppendJson(Read<Get>(record, path), version, out);
  }
};

// The getter of keys for what Weft does not have. Clients that were generated from Slurm's schema
// expect them, so they are present, with the type's empty value.
template <typename T>
struct Absent {
  template <typename Record>
  T operator()(const Record& /*record*/) const {
    return T();
  }
};

class JsonSchema {
 public:
  template <typename Record>
  static JsonSchema Of(Text name, std::initializer_list<KeyOf<Record>> keys) {
    return {name, {keys.begin(), keys.end()}};
  }

  void Append(const void* record, uint32_t version, std::string& out) const;
  Json Describe(uint32_t version, Json& components) const;

 private:
  struct Member {
    Text path;
    JsonKey key;
    std::string lead;  // All the text between the value before and this one.
  };
  struct Layout {
    std::vector<Member> members;
    std::string tail;
  };

  JsonSchema(Text name, const std::vector<JsonKey>& keys);

  Text name_;
  std::array<Layout, kLastJsonVersion - kFirstJsonVersion + 1> layouts_;
};

// Slurm's form for a number that may be unset or infinite.
struct JsonNumber {
  bool is_set = false;
  bool is_infinite = false;
  int64_t number = 0;

  static JsonNumber Of(int64_t value) { return {true, false, value}; }
  static JsonNumber Infinite() { return {false, true}; }
  static JsonNumber IfGiven(int64_t value) { return value > 0 ? Of(value) : JsonNumber(); }
  // For a limit of which zero means none.
  static JsonNumber Limit(int64_t value) { return value > 0 ? Of(value) : Infinite(); }
  static JsonNumber Minutes(Duration span) {
    return span >= kUnlimited ? Infinite() : Of((span.count() + 59) / 60);
  }
  static JsonNumber At(Time time) { return Of(time < kNever ? UnixSeconds(time) : 0); }
  static const JsonSchema& Schema();
};

struct JsonFraction {
  std::optional<double> number;
  static const JsonSchema& Schema();
};

// The names of the flags that are set.
std::vector<std::string> JsonFlags(std::initializer_list<std::pair<Text, bool>> flags);

}  // namespace weft
