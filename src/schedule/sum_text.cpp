#include "schedule/sum_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "schedule/quotients.h"
#include "schedule/step_site.h"

namespace lw {
namespace {

class SumReader {
 public:
  SumReader(std::string_view text, const SumScope& scope) : rest_(text), scope_(scope) {}

  Affine whole() {
    Affine value = sum();
    if (skipSpaces(); !rest_.empty()) reject("expected + or - before '{}'", rest_);
    return value;
  }

 private:
  static constexpr int kDeepestBrackets = 64;

  void skipSpaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size())); }

  bool take(std::string_view token) {
    skipSpaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) reject("expected '{}' {}", token, rest_.empty() ? "at the end" : "earlier");
  }

  std::string word() {
    skipSpaces();
    const std::string_view found = rest_.substr(0, rest_.find_first_of("+-*/() "));
    if (found.empty()) reject("expected a sum such as 1, -n or 2*n-1");
    rest_.remove_prefix(found.size());
    return std::string(found);
  }

  Affine sum() {
    take("+");
    Affine value = take("-") ? -product() : product();
    for (;;) {
      if (take("+"))
        value += product();
      else if (take("-"))
        value += -product();
      else
        return value;
    }
  }

  Affine product() {
    Affine value = factor();
    while (take("*")) {
      const Affine other = factor();
      if (!value.isConstant() && !other.isConstant())
        reject("the product of {} and {} is not affine", toString(value), toString(other));
      value = value.isConstant() ? other * value.constant : value * other.constant;
    }
    return value;
  }

  Affine factor() {
    const bool divides = scope_.quotients && take("floor(");
    if (!divides && !take("(")) return operand(word());
    if (++brackets_ > kDeepestBrackets) reject("the sum has too many brackets");
    Affine value = divides ? product() : sum();
    if (divides) {
      expect("/");
      value = floorOf(value, numberIn(word(), 1, kLargestNumber), *scope_.quotients);
    }
    expect(")");
    --brackets_;
    return value;
  }

  Affine operand(const std::string& name) const {
    if (std::isdigit(static_cast<unsigned char>(name[0]))) return numberIn(name, 0, kLargestNumber);
    const Model& model = scope_.model;
    const Statement* statement = scope_.statement;
    if (model.parameters.contains(name) ||
        std::ranges::count(model.derived, name, &Definition::name) > 0 ||
        (statement && std::ranges::count(statement->iterators, name) > 0))
      return Affine::of(name);
    if (statement)
      reject("{} has no counter {}; its own are: {}", statement->name, name,
             fmt::join(statement->iterators, " "));
    if (model.parameters.empty()) reject("'{}' is not a number, and there are no parameters", name);
    reject("'{}' is not one of the parameters, which are: {}", name,
           fmt::join(model.parameters, " "));
  }

  std::string_view rest_;
  const SumScope& scope_;
  int brackets_ = 0;
};

}  // namespace

Affine parseSum(std::string_view text, const SumScope& scope) {
  return SumReader(text, scope).whole();
}

Affine parseCondition(std::string_view text, const SumScope& scope) {
  const size_t sign = text.find_first_of("<>");
  if (sign == std::string_view::npos) reject("'{}' is not a condition such as i>=j+1", text);
  const bool mayEqual = text.substr(sign + 1).starts_with('=');
  const Affine excess = parseSum(text.substr(0, sign), scope) -
                        parseSum(text.substr(sign + (mayEqual ? 2 : 1)), scope);
  return (text[sign] == '>' ? excess : -excess) - (mayEqual ? 0 : 1);
}

std::string wordFor(const Affine& sum) {
  std::string word = toString(sum);
  std::erase(word, ' ');
  return word;
}

std::string wordForCondition(const Affine& atLeastZero) {
  std::string word = conditionText({atLeastZero});
  std::erase(word, ' ');
  return word;
}

}  // namespace lw
