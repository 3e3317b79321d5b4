#include "lua/value.h"

#include <cmath>
#include <cstring>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "base/text.h"

namespace weft {
namespace {

template <typename Number>
void AppendTagged(char tag, Number number, std::string& bytes) {
  bytes += tag;
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

template <typename Number>
absl::StatusOr<Number> TakeNumber(Text& bytes) {
  Number number{};
  if (bytes.size() < sizeof number) return Invalid("a message is cut short");
  std::memcpy(&number, bytes.data(), sizeof number);
  bytes.remove_prefix(sizeof number);
  return number;
}

absl::StatusOr<LuaValue> TakeValue(Text& bytes) {
  WEFT_ASSIGN_OR_RETURN(const char tag, TakeNumber<char>(bytes));
  LuaValue value;
  if (tag == 'b') {
    WEFT_ASSIGN_OR_RETURN(const char flag, TakeNumber<char>(bytes));
    value = flag != 0;
  } else if (tag == 'i') {
    WEFT_ASSIGN_OR_RETURN(value, TakeNumber<int64_t>(bytes));
  } else if (tag == 'f') {
    WEFT_ASSIGN_OR_RETURN(value, TakeNumber<double>(bytes));
  } else if (tag == 's') {
    WEFT_ASSIGN_OR_RETURN(const uint32_t size, TakeNumber<uint32_t>(bytes));
    if (bytes.size() < size) return Invalid("a message is cut short");
    value = std::string(bytes.substr(0, size));
    bytes.remove_prefix(size);
  } else if (tag != 'n') {
    return Invalid("a message is damaged");
  }
  return value;
}

}  // namespace

LuaValue MakeLuaObject(LuaObject object) {
  return std::make_shared<const LuaObject>(std::move(object));
}

LuaValue LuaTable(LuaItems items) {
  return MakeLuaObject({.items = [items = std::move(items)] { return items; }});
}

LuaItems VariableItems(const std::vector<std::string>& variables) {
  LuaItems items;
  for (const std::string& variable : variables) {
    std::pair<std::string, std::string> parts = absl::StrSplit(variable, absl::MaxSplits('=', 1));
    items.emplace_back(std::move(parts.first), std::move(parts.second));
  }
  return items;
}

LuaValue TextOrNil(Text text) { return text.empty() ? LuaValue() : LuaValue(std::string(text)); }

absl::StatusOr<double> LuaNumber(const LuaValue& value) {
  double number = NAN;
  if (const auto* integer = std::get_if<int64_t>(&value)) number = static_cast<double>(*integer);
  if (const auto* real = std::get_if<double>(&value)) number = *real;
  if (const auto* text = std::get_if<std::string>(&value);
      (text != nullptr && !absl::SimpleAtod(*text, &number)) || std::isnan(number))
    return Invalid(IsNil(value) ? "nil" : Quoted(LuaText(value)), " is not a number");
  return number;
}

absl::StatusOr<int64_t> LuaInteger(const LuaValue& value, int64_t min, int64_t max) {
  WEFT_ASSIGN_OR_RETURN(const double number, LuaNumber(value));
  if (number < static_cast<double>(min) || std::trunc(number) > static_cast<double>(max))
    return Invalid(LuaText(value), " is not from ", min, " to ", max);
  return static_cast<int64_t>(number);
}

std::string LuaText(const LuaValue& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  if (const auto* integer = std::get_if<int64_t>(&value)) return absl::StrCat(*integer);
  if (const auto* real = std::get_if<double>(&value)) return absl::StrFormat("%.14g", *real);
  const auto* text = std::get_if<std::string>(&value);
  return text == nullptr ? "" : *text;
}

std::string EncodeLuaMessage(
    const LuaMessage& message,
    const std::function<int64_t(const std::shared_ptr<const LuaObject>&)>& handle_of) {
  std::string bytes;
  for (const LuaValue& value : message) {
    if (const auto* flag = std::get_if<bool>(&value)) {
      AppendTagged('b', *flag, bytes);
    } else if (const auto* integer = std::get_if<int64_t>(&value)) {
      AppendTagged('i', *integer, bytes);
    } else if (const auto* real = std::get_if<double>(&value)) {
      AppendTagged('f', *real, bytes);
    } else if (const auto* text = std::get_if<std::string>(&value)) {
      AppendTagged('s', static_cast<uint32_t>(text->size()), bytes);
      bytes += *text;
    } else if (const auto* object = std::get_if<std::shared_ptr<const LuaObject>>(&value)) {
      AppendTagged((*object)->get ? 'o' : 't', handle_of(*object), bytes);
    } else {
      bytes += 'n';
    }
  }
  return bytes;
}

absl::StatusOr<LuaMessage> DecodeLuaMessage(Text bytes) {
  LuaMessage message;
  while (!bytes.empty()) {
    WEFT_ASSIGN_OR_RETURN(message.emplace_back(), TakeValue(bytes));
  }
  return message;
}

}  // namespace weft
