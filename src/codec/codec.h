// Converts between the model's values and the messages of weft.v1, field by field of one name.
//
// A pair of types is declared with WEFT_DECLARE_CODEC and defined with WEFT_DEFINE_CODEC.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "base/index_set.h"
#include "base/size.h"
#include "base/time.h"

namespace weft {

// Names the message for a type of the model.
template <typename Model>
struct Wire;

namespace codec {

template <typename T>
auto ToScalar(const T& value) {
  if constexpr (std::is_same_v<T, Time>) {
    return UnixSeconds(value);
  } else if constexpr (std::is_same_v<T, Duration>) {
    return value.count();
  } else if constexpr (std::is_enum_v<T>) {
    return static_cast<int>(value);
  } else if constexpr (requires { value.has_value(); }) {
    return ToScalar(value.value_or(typename T::value_type()));
  } else if constexpr (requires { value.value(); }) {
    return value.value();
  } else {
    return value;
  }
}

template <typename T>
bool IsPresent(const T& value) {
  if constexpr (requires { value.empty(); }) {
    return !value.empty();
  } else if constexpr (requires { value.has_value(); } || requires { value.get(); }) {
    return static_cast<bool>(value);
  } else {
    return true;
  }
}

template <typename T, typename Field>
void Put(const T& value, Field& field) {
  if constexpr (std::is_same_v<T, std::string>) {
    field = value;
  } else if constexpr (std::is_same_v<T, IndexSet>) {
    field = value.ToCompact();
  } else if constexpr (requires { *value; }) {
    Put(*value, field);
  } else if constexpr (requires { Wire<T>::Encode(value, field); }) {
    Wire<T>::Encode(value, field);
  } else if constexpr (std::is_arithmetic_v<typename Field::value_type>) {
    for (const auto& item : value) field.Add(ToScalar(item));
  } else {
    for (const auto& item : value) Put(item, *field.Add());
  }
}

template <typename Field, typename T>
void Get(const Field& field, T& value) {
  if constexpr (std::is_same_v<T, std::string> || std::is_arithmetic_v<T>) {
    value = field;
  } else if constexpr (std::is_same_v<T, IndexSet>) {
    if (!field.empty()) value = IndexSet::Parse(field).value_or(IndexSet());
  } else if constexpr (std::is_same_v<T, Time>) {
    value = FromUnixSeconds(field);
  } else if constexpr (std::is_enum_v<T>) {
    // An unknown value must not wrap round to a known one.
    value = static_cast<T>(std::min<unsigned>(field, UINT8_MAX));
  } else if constexpr (requires { value.has_value(); }) {
    Get(field, value.emplace());
  } else if constexpr (requires { value.get(); }) {
    auto made = std::make_shared<std::remove_const_t<typename T::element_type>>();
    Get(field, *made);
    value = std::move(made);
  } else if constexpr (requires { Wire<T>::Decode(field, value); }) {
    Wire<T>::Decode(field, value);
  } else if constexpr (requires { value.emplace_back(); }) {
    value.reserve(field.size());
    for (const auto& item : field) Get(item, value.emplace_back());
  } else {
    value = T(field);
  }
}

}  // namespace codec

template <typename Model>
typename Wire<Model>::Message Encode(const Model& value) {
  typename Wire<Model>::Message message;
  Wire<Model>::Encode(value, message);
  return message;
}

template <typename Model>
Model Decode(const typename Wire<Model>::Message& message) {
  Model value;
  Wire<Model>::Decode(message, value);
  return value;
}

}  // namespace weft

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names of types and fields.
#define WEFT_DECLARE_CODEC(Model)                       \
  template <>                                           \
  struct Wire<Model> {                                  \
    using Message = v1::Model;                          \
    static void Encode(const Model& from, Message& to); \
    static void Decode(const Message& from, Model& to); \
  }

// The lambdas are generic so that a branch that does not suit the field is not compiled.
#define WEFT_DEFINE_CODEC(Model, ...)                                                   \
  void Wire<Model>::Encode(const Model& from, Message& to) {                            \
    [&from](auto& message) { WEFT_FOR_EACH(WEFT_ENCODE_FIELD, __VA_ARGS__) }(to);       \
  }                                                                                     \
  void Wire<Model>::Decode(const Message& from, Model& to) {                            \
    [&to](const auto& message) { WEFT_FOR_EACH(WEFT_DECODE_FIELD, __VA_ARGS__) }(from); \
  }                                                                                     \
  static_assert(std::is_aggregate_v<Model>)

#define WEFT_ENCODE_FIELD(name)                                                          \
  if (codec::IsPresent(from.name)) {                                                     \
    [](const auto& value, auto& target) {                                                \
      if constexpr (requires { target.mutable_##name(); }) {                             \
        codec::Put(value, *target.mutable_##name());                                     \
      } else {                                                                           \
        target.set_##name(static_cast<decltype(target.name())>(codec::ToScalar(value))); \
      }                                                                                  \
    }(from.name, message);                                                               \
  }

#define WEFT_DECODE_FIELD(name)                                    \
  if constexpr (requires { message.has_##name(); }) {              \
    if (message.has_##name()) codec::Get(message.name(), to.name); \
  } else {                                                         \
    codec::Get(message.name(), to.name);                           \
  }

// Applies a macro to each of up to 64 arguments.
#define WEFT_FOR_EACH(macro, ...) WEFT_SCAN64(WEFT_EACH(macro, __VA_ARGS__))
#define WEFT_EACH(macro, first, ...) \
  macro(first) __VA_OPT__(WEFT_EACH_AGAIN WEFT_NO_ARGUMENTS(macro, __VA_ARGS__))
#define WEFT_EACH_AGAIN() WEFT_EACH
#define WEFT_NO_ARGUMENTS ()
#define WEFT_SCAN64(...) WEFT_SCAN16(WEFT_SCAN16(WEFT_SCAN16(WEFT_SCAN16(__VA_ARGS__))))
#define WEFT_SCAN16(...) WEFT_SCAN4(WEFT_SCAN4(WEFT_SCAN4(WEFT_SCAN4(__VA_ARGS__))))
#define WEFT_SCAN4(...) WEFT_SCAN1(WEFT_SCAN1(WEFT_SCAN1(WEFT_SCAN1(__VA_ARGS__))))
#define WEFT_SCAN1(...) __VA_ARGS__
// NOLINTEND(bugprone-macro-parentheses)
