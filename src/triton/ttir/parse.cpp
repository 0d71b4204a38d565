#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "support/error.h"
#include "triton/ttir/module.h"

namespace lw::triton {
namespace {

void readType(std::string_view type, SsaValue& value) {
  const auto unwrap = [&](std::string_view prefix) {
    if (!type.starts_with(prefix)) return false;
    type = type.substr(prefix.size(), type.size() - prefix.size() - 1);
    return true;
  };
  if (unwrap("tensor<")) {
    while (!type.empty() && std::isdigit(static_cast<unsigned char>(type[0]))) {
      value.shape.push_back(takeNumber(type));
      type.remove_prefix(std::min<size_t>(1, type.size()));
    }
  }
  value.isPointer = unwrap("!tt.ptr<");
  value.element = type.substr(0, type.find(','));
}

class TtirParser {
 public:
  explicit TtirParser(std::string_view text) : text_(text) {}

  TtirModule parse() && {
    readAliases();
    Operation root = readOperation();
    readAliases();
    if (root.bodies.size() != 1 || root.bodies[0].size() != 1) fail("a module");
    for (Operation& function : root.bodies[0][0].operations) {
      std::string name = function.text("sym_name");
      if (function.attributes["sym_visibility"] != "\"private\"") module_.entryName = name;
      module_.functions.emplace(std::move(name), std::move(function));
    }
    if (module_.entryName.empty() || !early_.empty()) fail("a whole kernel");
    return std::move(module_);
  }

 private:
  struct Binding {
    ValueId id;
    int loopDepth;
  };

  [[noreturn]] void fail(std::string_view expected) const {
    throw InputError(fmt::format("line {} of the kernel's TTIR: expected {}",
                                 std::ranges::count(text_.substr(0, at_), '\n') + 1, expected));
  }

  char peek() {
    while (at_ < text_.size()) {
      if (text_.substr(at_).starts_with("//"))
        at_ = std::min(text_.find('\n', at_), text_.size());
      else if (std::isspace(static_cast<unsigned char>(text_[at_])))
        ++at_;
      else
        return text_[at_];
    }
    return '\0';
  }

  bool take(std::string_view token) {
    peek();
    if (!text_.substr(at_).starts_with(token)) return false;
    at_ += token.size();
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) fail(fmt::format("'{}'", token));
  }

  /// Up to the first of `ends` that is outside brackets and strings.
  std::string readUntil(std::string_view ends) {
    peek();
    const size_t start = at_;
    int depth = 0;
    for (bool inString = false; at_ < text_.size(); ++at_) {
      const char c = text_[at_];
      const bool isArrow = c == '>' && at_ > 0 && text_[at_ - 1] == '-';
      if (inString && c == '\\') ++at_;
      if (c == '"') inString = !inString;
      if (inString || isArrow) continue;
      if (depth == 0 && ends.find(c) != ends.npos) break;
      depth += (c == '(' || c == '[' || c == '{' || c == '<') -
               (c == ')' || c == ']' || c == '}' || c == '>');
    }
    at_ = std::min(at_, text_.size());
    if (at_ == start) fail("more");
    return std::string(text_.substr(start, at_ - start));
  }

  template <class Read>
  void readList(std::string_view end, const Read& read) {
    if (take(end)) return;
    do read();
    while (take(","));
    expect(end);
  }

  void readAliases() {
    while (peek() == '#') {
      const std::string alias = readUntil(" ");
      expect("=");
      module_.locations[alias] = readUntil("\n");
    }
  }

  std::string readLocation() {
    if (!take("loc(")) return "";
    const std::string location = readUntil(")");
    expect(")");
    return location + ")";
  }

  void readAttributes(Operation& operation) {
    readList("}", [&] {
      const std::string key = readUntil(" ,}");
      operation.attributes[key] = take("=") ? readUntil(",}") : "true";
    });
  }

  ValueId add(const std::string& name) {
    module_.values.push_back({name});
    return module_.values.size() - 1;
  }

  ValueId define(const std::string& name) {
    const auto early = early_.extract(name);
    const ValueId id = early ? early.mapped() : add(name);
    visible_[name] = {id, loopDepth_};
    return id;
  }

  ValueId use(const std::string& name) {
    const auto found = visible_.find(name);
    if (found == visible_.end() && !early_.contains(name)) early_[name] = add(name);
    const ValueId id = found == visible_.end() ? early_[name] : found->second.id;
    ++module_.values[id].uses;
    if (found != visible_.end() && found->second.loopDepth < loopDepth_)
      module_.values[id].usedInInnerLoop = true;
    return id;
  }

  std::vector<std::string> readResultNames() {
    std::vector<std::string> names;
    if (peek() != '%') return names;
    readList("=", [&] {
      const std::string name = readUntil(" :,");
      if (!take(":")) return names.push_back(name);
      const std::string word = readUntil(" ,");
      std::string_view digits = word;
      const int64_t count = takeNumber(digits);
      if (count > std::ssize(text_) - std::ssize(names)) fail("fewer results");
      for (int64_t r = 0; r < count; ++r) names.push_back(fmt::format("{}#{}", name, r));
    });
    return names;
  }

  Operation readOperation() {
    const std::vector<std::string> names = readResultNames();
    if (peek() != '"') fail("an operation in generic form");
    const std::string quoted = readUntil("(");
    Operation operation{quoted.substr(1, quoted.size() - 2)};
    expect("(");
    readList(")", [&] { operation.operands.push_back(use(readUntil(",)"))); });
    if (take("[")) readList("]", [&] { operation.successors.push_back(readUntil(",]")); });
    if (take("<{")) {
      readAttributes(operation);
      expect(">");
    }
    const bool isLoop = operation.name == "scf.for" || operation.name == "scf.while";
    loopDepth_ += isLoop;
    if (take("(")) readList(")", [&] { operation.bodies.push_back(readBody()); });
    loopDepth_ -= isLoop;
    if (take("{")) readAttributes(operation);

    expect(":");
    readUntil(" ");
    expect("->");
    const auto readResult = [&] {
      if (operation.results.size() == names.size()) fail("a name for each result");
      operation.results.push_back(define(names[operation.results.size()]));
      readType(readUntil(" ,)\n"), module_.values[operation.results.back()]);
    };
    if (take("("))
      readList(")", readResult);
    else
      readResult();
    operation.location = readLocation();
    return operation;
  }

  BasicBlock readLabel() {
    BasicBlock block{readUntil("(:")};
    if (take("(")) {
      readList(")", [&] {
        block.arguments.push_back(define(readUntil(":")));
        expect(":");
        readType(readUntil(" ,)"), module_.values[block.arguments.back()]);
        readLocation();
      });
    }
    expect(":");
    return block;
  }

  Body readBody() {
    const std::map<std::string, Binding> outside = visible_;
    expect("{");
    Body body;
    while (!take("}")) {
      if (peek() == '^') {
        body.push_back(readLabel());
        continue;
      }
      if (body.empty()) body.emplace_back();
      body.back().operations.push_back(readOperation());
    }
    visible_ = outside;
    return body;
  }

  std::string_view text_;
  size_t at_ = 0;
  TtirModule module_;
  std::map<std::string, Binding> visible_;
  std::map<std::string, ValueId> early_;  ///< Used by a block that stands before its dominator.
  int loopDepth_ = 0;
};

}  // namespace

TtirModule parseTtir(std::string_view text) { return TtirParser(text).parse(); }

}  // namespace lw::triton
