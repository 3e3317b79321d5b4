#include "config/diagnostics.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "base/text.h"

namespace weft {

Text SeverityName(Severity severity) {
  constexpr auto kNames = std::to_array<Text>({"note", "warning", "error"});
  return kNames.at(static_cast<size_t>(severity));
}

std::string Diagnostic::ToString() const {
  return Printable(absl::StrCat(
      where.file, where.line > 0 ? absl::StrCat(":", where.line) : "", ": ", SeverityName(severity),
      ": ", message,
      repeats > 0 ? absl::StrCat(" (and on ", Plural(repeats, "more line"), ")") : ""));
}

void Diagnostics::Add(const Location& where, Severity severity, std::string message) {
  const auto [first, is_new] = first_with_message_.try_emplace(message, all_.size());
  if (!is_new) {
    Diagnostic& earlier = all_[first->second];
    if (earlier.where.file == where.file && earlier.where.line == where.line) return;
    if (severity != Severity::kError) {
      ++earlier.repeats;
      return;
    }
  }
  all_.push_back({.where = where, .severity = severity, .message = std::move(message)});
}

int Diagnostics::Count(Severity severity) const {
  return static_cast<int>(std::ranges::count(all_, severity, &Diagnostic::severity));
}

std::vector<Diagnostic> Diagnostics::Sorted() const {
  std::vector<Diagnostic> sorted = all_;
  std::ranges::stable_sort(sorted, {}, [](const Diagnostic& diagnostic) {
    return std::tie(diagnostic.where.file, diagnostic.where.line);
  });
  return sorted;
}

std::string Diagnostics::ToString(Severity least) const {
  std::string text;
  for (const Diagnostic& diagnostic : Sorted()) {
    if (diagnostic.severity >= least) absl::StrAppend(&text, diagnostic.ToString(), "\n");
  }
  return text;
}

}  // namespace weft
