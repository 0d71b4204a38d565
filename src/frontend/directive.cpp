#include "frontend/directive.h"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/words.h"
#include "support/error.h"
#include "support/target.h"

namespace lw {
namespace {

using Choices = std::initializer_list<std::string_view>;

class ClauseParser {
 public:
  ClauseParser(const std::vector<std::string>& tokens, size_t first)
      : tokens_(tokens), next_(first) {}

  std::vector<Clause> clauses() {
    std::vector<Clause> result;
    while (next_ < tokens_.size()) {
      if (!result.empty()) accept(",");
      result.push_back(clause());
    }
    return result;
  }

 private:
  Clause clause() {
    Clause result;
    result.name = choice("clause", {"map", "reduction", "private", "struct_info", "hardware",
                                    "input_size", "thread_count_max"});
    expect("(");
    if (result.name == "hardware") {
      result.keyword = hardware();
    } else if (result.name == "thread_count_max") {
      result.items.push_back({.value = requiredValue()});
    } else {
      result.keyword = modifier(result.name);
      do {
        result.items.push_back(item(result.name));
      } while (accept(","));
    }
    expect(")");
    return result;
  }

  std::string modifier(const std::string& clause) {
    std::string keyword;
    if (clause == "reduction")
      keyword =
          choice("reduction operator", {"+", "-", "*", "&", "|", "^", "&&", "||", "min", "max"});
    else if (clause == "map" && peek(1) == ":")
      keyword = choice("map type", {"to", "from", "tofrom"});
    if (!keyword.empty()) expect(":");
    return keyword;
  }

  std::string hardware() {
    try {
      Target::named(peek());
    } catch (const UsageError& error) {
      throw DirectiveError(next_, error.what());
    }
    return tokens_[next_++];
  }

  ClauseItem item(const std::string& clause) {
    ClauseItem result{.object = {next_, next_}};
    result.path = name();
    while (accept("::")) result.path += "." + name();
    result.object.end = next_;
    while (accept(".") || accept("->")) {
      result.path += "." + name();
      if (clause == "struct_info")
        result.members.push_back(next_ - 1);
      else
        result.object.end = next_;
    }
    if (result.path.starts_with("this.")) result.path.erase(0, result.path.find('.') + 1);
    if (clause == "input_size") {
      expect("=");
      result.value = requiredValue();
    } else {
      while (peek() == "[") result.sections.push_back(section());
    }
    return result;
  }

  Section section() {
    Section result{.bracket = next_++};
    result.lower = peek() == ":" ? ClauseValue{} : requiredValue();
    if (accept(":")) result.length = value();
    expect("]");
    return result;
  }

  /// Reaches to the first comma, colon or closing bracket that is not the expression's own.
  ClauseValue value() {
    const size_t begin = next_;
    std::vector<std::string_view> closers;
    for (; next_ < tokens_.size(); ++next_) {
      const std::string_view token = peek();
      if (token == "(" || token == "[" || token == "?") {
        closers.emplace_back(token == "(" ? ")" : token == "[" ? "]" : ":");
      } else if (!closers.empty() && token == closers.back()) {
        closers.pop_back();
      } else if (token == ")" || token == "]" || token == ":" || token == ";" || token == "{" ||
                 token == "}" || (token == "," && closers.empty())) {
        break;
      }
    }
    if (!closers.empty()) expect(closers.back());
    return {{begin, next_}};
  }

  ClauseValue requiredValue() {
    const ClauseValue result = value();
    if (result.tokens.empty()) throw DirectiveError(next_, "expected an expression");
    return result;
  }

  std::string name() {
    if (!isIdentifier(peek())) throw DirectiveError(next_, "expected the name of a variable");
    return tokens_[next_++];
  }

  std::string choice(std::string_view what, Choices choices) {
    if (std::ranges::find(choices, peek()) != choices.end()) return tokens_[next_++];
    const std::string fault = peek().empty() ? fmt::format("expected a {}", what)
                                             : fmt::format("unknown {} '{}'", what, peek());
    throw DirectiveError(next_, fmt::format("{}; use one of {}", fault, fmt::join(choices, " ")));
  }

  std::string_view peek(size_t ahead = 0) const {
    return next_ + ahead < tokens_.size() ? tokens_[next_ + ahead] : std::string_view();
  }

  bool accept(std::string_view token) {
    if (peek() != token) return false;
    ++next_;
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) throw DirectiveError(next_, fmt::format("expected '{}'", token));
  }

  const std::vector<std::string>& tokens_;
  size_t next_;
};

}  // namespace

std::vector<Clause> parseClauses(const std::vector<std::string>& tokens, size_t first) {
  return ClauseParser(tokens, first).clauses();
}

std::vector<ClauseValue*> valuesOf(std::vector<Clause>& clauses) {
  std::vector<ClauseValue*> values;
  for (Clause& clause : clauses) {
    for (ClauseItem& item : clause.items) {
      for (Section& section : item.sections)
        values.insert(values.end(), {&section.lower, &section.length});
      values.push_back(&item.value);
    }
  }
  std::erase_if(values, [](const ClauseValue* value) { return value->tokens.empty(); });
  return values;
}

}  // namespace lw
