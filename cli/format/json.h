// JSON for programs to read.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace weft {

using Json = nlohmann::ordered_json;

// On one line, unless `indent` is given. Bytes that are not UTF-8 become U+FFFD. Every control
// character is written as \uXXXX, which a parser reads back and a terminal does not obey.
std::string Dump(const Json& value, int indent = -1);

// Like Dump, but passes each string through Printable, for display in a browser.
std::string DumpForPage(Json value);

}  // namespace weft
