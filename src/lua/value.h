// The values that pass between a Lua script and the program that calls it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "base/status.h"

namespace weft {

struct LuaObject;
// The default is nil.
using LuaValue = std::variant<std::monostate, bool, int64_t, double, std::string,
                              std::shared_ptr<const LuaObject>>;
using LuaItems = std::vector<std::pair<LuaValue, LuaValue>>;

// A table that stays in the calling program. The script reaches it only during the call in which it
// got it.
struct LuaObject {
  // If this is null, the script gets an ordinary table with a copy of the items.
  std::function<LuaValue(const std::string& key)> get;
  std::function<LuaItems()> items;
  // Null if the object is read-only.
  std::function<absl::Status(const std::string& key, const LuaValue& value)> set;
};

LuaValue MakeLuaObject(LuaObject object);
LuaValue LuaTable(LuaItems items);
// The items of a table by name, from NAME=VALUE words.
LuaItems VariableItems(const std::vector<std::string>& variables);
// Nil for an empty text, which is how Slurm shows a text that is not set.
LuaValue TextOrNil(Text text);
inline bool IsNil(const LuaValue& value) { return std::holds_alternative<std::monostate>(value); }

// These convert as Lua does: a number may be given as a string, and a string as a number.
absl::StatusOr<double> LuaNumber(const LuaValue& value);
// Drops any fraction.
absl::StatusOr<int64_t> LuaInteger(const LuaValue& value, int64_t min, int64_t max);
// Empty for nil and for objects.
std::string LuaText(const LuaValue& value);

// A message is a list of values. Each is a letter and then, in this machine's byte order:
//   n  nothing (nil)    b  one byte    i  an int64_t    f  a double    s  a uint32_t and as many
//   bytes o  an object's handle, as an int64_t    t  the same, for an object that is to be copied
using LuaMessage = std::vector<LuaValue>;
// `handle_of` gives each object its handle.
std::string EncodeLuaMessage(
    const LuaMessage& message,
    const std::function<int64_t(const std::shared_ptr<const LuaObject>&)>& handle_of);
// A script sends no objects.
absl::StatusOr<LuaMessage> DecodeLuaMessage(Text bytes);

}  // namespace weft
