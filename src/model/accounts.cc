#include "model/accounts.h"

#include <algorithm>

#include "base/text.h"

namespace weft {

const Attribute* Entity::Find(Text key) const {
  const auto found = std::ranges::find(attributes, key, &Attribute::key);
  return found == attributes.end() ? nullptr : &*found;
}

Text Entity::Value(Text key) const {
  const Attribute* attribute = Find(key);
  return attribute == nullptr ? Text() : Text(attribute->value);
}

void Entity::Set(Attribute attribute) {
  std::erase_if(attributes,
                [&attribute](const Attribute& each) { return each.key == attribute.key; });
  if (attribute.value.empty()) return;
  const auto place = std::ranges::upper_bound(attributes, attribute.key, {}, &Attribute::key);
  attributes.insert(place, std::move(attribute));
}

std::string Entity::Label() const {
  if (kind == EntityKind::kAccount) return "account " + Printable(name);
  if (kind == EntityKind::kQos) return "QOS " + Printable(name);
  return Printable(absl::StrCat(
      name.starts_with(kGroupMark) ? "group " + name.substr(1) : "user " + name,
      account.empty() ? "" : " in ", account, partition.empty() ? "" : " for ", partition));
}

}  // namespace weft
