// What is wrong with a configuration, or worth knowing about it.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/status.h"

namespace weft {

enum class Severity : uint8_t {
  kNote,     // The setting has no meaning in Weft.
  kWarning,  // Weft will behave differently from what the setting asks.
  kError,    // The configuration does not load.
};
Text SeverityName(Severity severity);

struct Location {
  std::string file;
  int line = 0;  // Zero for the file as a whole.
};

struct Diagnostic {
  Location where;
  Severity severity = Severity::kError;
  std::string message;
  int repeats = 0;  // How many more lines have the same note or warning.

  // "FILE:LINE: error: what is wrong"
  std::string ToString() const;
};

class Diagnostics {
 public:
  template <typename... Parts>
  void Error(const Location& where, const Parts&... parts) {
    Add(where, Severity::kError, absl::StrCat(parts...));
  }
  template <typename... Parts>
  void Warn(const Location& where, const Parts&... parts) {
    Add(where, Severity::kWarning, absl::StrCat(parts...));
  }
  void Add(const Location& where, Severity severity, std::string message);

  int Count(Severity severity) const;
  // Sorted by file and line.
  std::vector<Diagnostic> Sorted() const;
  // One line for each diagnostic that is at least as severe as `least`.
  std::string ToString(Severity least) const;

 private:
  std::vector<Diagnostic> all_;
  std::map<std::string, size_t> first_with_message_;
};

}  // namespace weft
