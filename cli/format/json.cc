#include "cli/format/json.h"

#include <algorithm>
#include <vector>

#include "base/text.h"

namespace weft {

std::string Dump(const Json& value, int indent) {
  // The JSON library escapes either only the characters below U+0020 or all non-ASCII ones, so the
  // remaining control characters are escaped here.
  std::string text = value.dump(indent, ' ', false, Json::error_handler_t::replace);
  const auto is_plain = [](char byte) { return static_cast<unsigned char>(byte) < 0x7F; };
  if (std::ranges::all_of(text, is_plain)) return text;
  std::string safe;
  for (size_t start = 0, end = 0; start < text.size(); start = end) {
    end = start + 1;
    while (end < text.size() && (static_cast<unsigned char>(text[end]) & 0xC0U) == 0x80) ++end;
    const std::string character = text.substr(start, end - start);
    if (is_plain(text[start]) || Printable(character) == character) {
      safe += character;
    } else {
      const std::string quoted = Json(character).dump(-1, ' ', /*ensure_ascii=*/true);
      safe.append(quoted, 1, quoted.size() - 2);
    }
  }
  return safe;
}

std::string DumpForPage(Json value) {
  for (std::vector<Json*> unvisited = {&value}; !unvisited.empty();) {
    Json& each = *unvisited.back();
    unvisited.pop_back();
    if (each.is_string()) each = Printable(each.get_ref<const std::string&>());
    if (!each.is_structured()) continue;
    for (Json& part : each) unvisited.push_back(&part);
  }
  return Dump(value);
}

}  // namespace weft
