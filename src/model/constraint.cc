#include "model/constraint.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "base/hostlist.h"
#include "base/text.h"

namespace weft {

bool FeatureTest::Passes(const std::vector<std::string>& features) const {
  std::vector<bool> stack;
  for (const Step& step : postfix_) {
    if (step.op == Op::kFeature) {
      stack.push_back(std::ranges::find(features, step.feature) != features.end());
      continue;
    }
    const bool right = stack.back();
    stack.pop_back();
    stack.back() = step.op == Op::kAnd ? stack.back() && right : stack.back() || right;
  }
  return stack.empty() || stack.back();
}

FeatureTest::Bits FeatureTest::Select(
    Bits all, absl::FunctionRef<const Bits&(const std::string&)> having) const {
  std::vector<Bits> stack;
  for (const Step& step : postfix_) {
    if (step.op == Op::kFeature) {
      stack.push_back(having(step.feature));
      continue;
    }
    const Bits right = std::move(stack.back());
    stack.pop_back();
    Bits& left = stack.back();
    for (size_t i = 0; i < left.size(); ++i)
      left[i] = step.op == Op::kAnd ? left[i] & right[i] : left[i] | right[i];
  }
  for (size_t i = 0; i < all.size() && !stack.empty(); ++i) all[i] &= stack.back()[i];
  return all;
}

//   constraint = item { operator item }
//   item       = "[" counted { operator counted } "]" | counted
//   counted    = operand [ "*" COUNT ]
//   operand    = FEATURE | "(" operand { operator operand } ")"
class ConstraintParser {
 public:
  explicit ConstraintParser(Text text) : rest_(text) {}

  absl::StatusOr<Constraint> Parse() {
    if (rest_.size() > kLongest) return Invalid("it is over ", kLongest, " characters long");
    if (AtEnd()) return result_;
    Op op = Op::kAnd;
    bool special = false;
    bool either = false;
    do {
      FeatureTest test;
      if (Take("[")) {
        WEFT_RETURN_IF_ERROR(ParseBracket());
        special = true;
      } else {
        WEFT_ASSIGN_OR_RETURN(const bool counted, ParseCounted(test));
        if (!counted) Combine(result_.every_node, op, test);
        special = special || counted;
      }
      either = either || op == Op::kOr;
    } while (TakeOperator(op));
    if (!AtEnd()) return Invalid("it makes no sense from ", Quoted(rest_));
    if (special && either) return Invalid("a count or a bracket cannot be one side of a '|'");
    return result_;
  }

 private:
  using Op = FeatureTest::Op;
  static constexpr size_t kLongest = 4096;
  static constexpr int kDeepest = 16;

  static void Combine(FeatureTest& left, Op op, const FeatureTest& right) {
    const bool first = left.postfix_.empty();
    left.postfix_.insert(left.postfix_.end(), right.postfix_.begin(), right.postfix_.end());
    if (!first) left.postfix_.push_back({op, ""});
  }

  bool AtEnd() {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return rest_.empty();
  }

  bool Take(Text token) { return !AtEnd() && absl::ConsumePrefix(&rest_, token); }

  bool TakeOperator(Op& op) {
    op = Take("|") ? Op::kOr : Op::kAnd;
    return op == Op::kOr || Take("&") || Take(",");
  }

  Text TakeWord() {
    if (AtEnd()) return "";
    const Text word = rest_.substr(0, rest_.find_first_of("&|,*()[] \t"));
    rest_.remove_prefix(word.size());
    return word;
  }

  // NOLINTNEXTLINE(misc-no-recursion): bounded by kDeepest.
  absl::Status ParseOperand(FeatureTest& test, int depth) {
    if (!Take("(")) {
      const std::string feature(TakeWord());
      if (feature.empty()) return Invalid("a feature is missing before ", Quoted(rest_));
      test.postfix_.push_back({Op::kFeature, feature});
      result_.features_named.push_back(feature);
      return absl::OkStatus();
    }
    if (depth == kDeepest) return Invalid("parentheses nest deeper than ", kDeepest);
    Op op = Op::kAnd;
    do {
      FeatureTest operand;
      WEFT_RETURN_IF_ERROR(ParseOperand(operand, depth + 1));
      Combine(test, op, operand);
    } while (TakeOperator(op));
    return Take(")") ? absl::OkStatus() : Invalid("a '(' is never closed");
  }

  // Parses an operand. If "*COUNT" follows it, records a quota and returns true.
  absl::StatusOr<bool> ParseCounted(FeatureTest& test) {
    WEFT_RETURN_IF_ERROR(ParseOperand(test, 0));
    if (!Take("*")) return false;
    WEFT_ASSIGN_OR_RETURN(const uint32_t nodes, ParseCount(TakeWord(), 1, kMaxHosts));
    result_.quotas.push_back({test, nodes});
    return true;
  }

  absl::Status ParseBracket() {
    if (std::exchange(has_bracket_, true)) return Invalid("only one bracket is allowed");
    const size_t quotas_before = result_.quotas.size();
    bool either = false;
    Op op = Op::kAnd;
    do {
      FeatureTest test;
      WEFT_ASSIGN_OR_RETURN(const bool counted, ParseCounted(test));
      either = either || op == Op::kOr;
      if (counted) continue;
      if (result_.one_of.empty() || op == Op::kOr) result_.one_of.emplace_back();
      Combine(result_.one_of.back(), Op::kAnd, test);
    } while (TakeOperator(op));
    if (either && result_.quotas.size() > quotas_before) {
      return Invalid("a bracket holds either counts joined by '&' or choices joined by '|'");
    }
    return Take("]") ? absl::OkStatus() : Invalid("a '[' is never closed");
  }

  Text rest_;
  Constraint result_;
  bool has_bracket_ = false;
};

absl::StatusOr<Constraint> ParseConstraint(Text text) {
  return WithContext(Quoted(text), ConstraintParser(text).Parse());
}

}  // namespace weft
