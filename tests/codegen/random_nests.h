#pragma once

#include <fmt/core.h>

#include <random>
#include <string>
#include <vector>

#include "plan/space.h"
#include "schedule/legality.h"
#include "schedule/primitives.h"

namespace lw {

/// The side of the arrays, which no subscript leaves while sizes are at most kLargestSize.
constexpr int kSide = 64;
constexpr int kLargestSize = 27;

/// Makes up loop nests, and steps to try on them.
class Inventor {
 public:
  explicit Inventor(uint64_t seed) : random_(seed) {}

  int below(size_t count) { return static_cast<int>(random_() % count); }

  template <class T>
  T oneOf(const std::vector<T>& options) {
    return options[below(options.size())];
  }

  /// A C function with a marked block. `F` is flat, `R` is a table of rows and `s` is live after
  /// it.
  std::string function(const std::string& type) {
    type_ = type;
    return function(type, below(3) == 0 ? product() : loop() + (below(2) ? loop() : ""));
  }

  static std::string function(const std::string& type, const std::string& body) {
    return fmt::format(
        "{0} f(int n, int m, int ld, {0} a, {0} s, {0} A[][{1}], {0} B[][{1}], {0} *F, {0} **R,\n"
        "      {0} *x, {0} *y) {{\n#pragma loopwright\n{{\n{2}}}\nreturn s; }}\n",
        type, kSide, body);
  }

  /// Often malformed or illegal. Some come in groups that are legal only together.
  Script steps(const Schedule& schedule) {
    const size_t s = below(schedule.model->statements.size());
    const Statement& statement = schedule.model->statements[s];
    const Path path = loopsAround(schedule, s);
    if (path.empty()) return {};
    const std::string &name = statement.name, &last = path.back()->name;
    const std::string a = oneOf(path)->name, b = oneOf(path)->name;
    const std::string size = oneOf<std::string>({"2", "3", "4", "8"});
    std::vector<std::string> parts;
    forEach(statement.value, [&](const Expr& e) { parts.push_back(wordFor(e)); });
    return oneOf<Script>({{{"tile", {name, a, size}}},
                          {{"tile", {name, a, "12", "4"}}},
                          {{"interchange", {name, a, b}}},
                          {{"interchange", {name, last, b}}},
                          {{"distribute", {name, a}}},
                          {{"fuse", {name, a}}},
                          {{"expand", {statement.target.name}}},
                          {{"parallel", {name, a}}},
                          {{"parallel", {name, a, "dynamic"}}},
                          {{"parallel", {name, a}}, {"collapse", {name, a, b}}},
                          {{"tile", {name, last, size}}, {"vectorize", {name, last}}},
                          {{"tile", {name, last, size}}, {"vectorize", {name, last, "streaming"}}},
                          {{"vectorize", {name, last}}},
                          {{"unroll", {name, a}}},
                          {{"pack", {name, oneOf(parts), "at", a}}},
                          {{"accumulate", {name, statement.target.name, "at", a}}}});
  }

  /// The same, of the primitives that a polyhedral scheduler's result is made of.
  Script affineSteps(const Schedule& schedule) {
    const size_t s = below(schedule.model->statements.size());
    const Statement& statement = schedule.model->statements[s];
    const Path path = loopsAround(schedule, s);
    const std::string &name = statement.name, other = oneOf(schedule.model->statements).name;
    if (path.empty() || statement.iterators.empty()) return {{"embed", {name}}};
    const auto some =
        oneOf<std::string>({name, name, "{" + name + "}", "{" + name + "," + other + "}"});
    const std::string a = oneOf(path)->name, b = oneOf(path)->name;
    const std::string &first = path[0]->name, &last = path.back()->name;
    const auto bound = oneOf<std::string>({"2", "n-4", statement.iterators[0]});
    const auto factor = oneOf<std::string>({"1", "1", "2", "-1"});
    return oneOf<Script>({{{"skew", {some, a, b, factor}}},
                          {{"skew", {name, last, first, factor}}},
                          {{"shift", {some, a, oneOf<std::string>({"1", "-3", "n", "2-m"})}}},
                          {{"reverse", {some, a}}},
                          {{"grain", {some, a, oneOf<std::string>({"2", "3"})}}},
                          {{"densify", {some, a, "2"}}},
                          {{"reshape", {some, a, oneOf(statement.iterators), factor}}},
                          {{"interchange", {some, a, b}}},
                          {{"reorder", {name, other}}},
                          {{"reshape", {some, a, "floor(" + oneOf(statement.iterators) + "/3)"}}},
                          {{"cut", {name, oneOf(statement.iterators) + ">" + bound}}},
                          {{"split", {name, a}}},
                          {{"fuse", {name, a}}},
                          {{"fuse", {name, first, b}}},
                          {{"embed", {some}}},
                          {{"embed", {name}}, {"fuse", {name, std::to_string(path.size() + 1)}}},
                          {{"unembed", {some}}},
                          {{"stripmine", {some, a, "3"}}},
                          {{"tile", {name, last, "4", "at", first}}},
                          {{"linearize", {some, a}}},
                          {{"tile", {name, first, "4"}},
                           {"tile", {name, last, "8", "at", first}},
                           {"skew", {name, "1", "2"}},
                           {"parallel", {name, "2"}}}});
  }

  /// The first `affineTries` are of affineSteps(), and a few of the others.
  Point randomScript(const Schedule& start, int affineTries = 0) {
    Point point{{}, start};
    for (int tries = 0; tries < 40 + affineTries; ++tries) {
      const bool isAffine = tries < affineTries || (affineTries > 0 && below(8) == 0);
      const Script steps = isAffine ? affineSteps(point.schedule) : this->steps(point.schedule);
      Schedule trial = point.schedule;
      try {
        for (const Step& step : steps) applyStep(trial, step);
      } catch (const ScriptError&) {
        continue;
      }
      if (toString(trial).size() > toString(start).size() + 300 || !faultsOf(trial).empty())
        continue;
      point.schedule = std::move(trial);
      point.script.insert(point.script.end(), steps.begin(), steps.end());
    }
    return point;
  }

 private:
  std::string header(const std::string& counter) {
    const std::string size = oneOf<std::string>({"n", "m", "n", "m", "5"});
    const std::string outer = counters_.empty() || below(3) ? "" : oneOf(counters_);
    counters_.push_back(counter);
    if (below(10) == 0) return fmt::format("for (int {0} = {1}; {0} >= 0; {0}--)\n", counter, size);
    const bool startsThere = !outer.empty() && below(2);
    return fmt::format(
        "for (int {0} = {1}; {0} < {2}; {0} += {3})\n", counter,
        startsThere ? outer : std::to_string(below(3) / 2),
        outer.empty() || startsThere ? size : outer + oneOf<std::string>({"", " + 1", " / 2"}),
        below(8) ? 1 : 2);
  }

  std::string subscript() {
    const std::string counter = below(2) ? counters_.back() : oneOf(counters_);
    const int kind = below(14);
    if (kind == 0) return counter + " + " + oneOf(counters_);
    if (kind == 1) return "40 - " + counter;
    if (kind == 2) return "3";
    return kind < 6 ? fmt::format("{} + {}", counter, 1 + below(3)) : counter;
  }

  std::string matrix(const std::string& name, const std::string& row, const std::string& column) {
    if (name == "F") return fmt::format("F[({}) * ld + {}]", row, column);
    return fmt::format("{}[{}][{}]", name, row, column);
  }

  std::string place() {
    const int kind = below(9);
    if (kind == 0) return temporaries_.empty() ? "s" : oneOf(temporaries_);
    if (kind < 4) return oneOf<std::string>({"x[", "y["}) + subscript() + "]";
    const std::string name = oneOf<std::string>({"A", "B", "F", "R"});
    const std::string row = below(2) ? counters_.front() : subscript();
    return matrix(name, row, subscript());
  }

  std::string value(int depth = 2) {
    const int kind = below(depth > 0 ? 12 : 6);
    if (kind == 0) return "a";
    if (kind == 1) return temporaries_.empty() ? oneOf(counters_) : oneOf(temporaries_);
    if (kind < 6) return place();
    const std::string left = value(depth - 1), right = value(depth - 1);
    if (kind == 6 && below(3) == 0) return fmt::format("(a > {0} ? {0} : {1})", left, right);
    return fmt::format("({} {} {})", left, oneOf<std::string>({"+", "-", "*"}), right);
  }

  std::string statement() {
    const int kind = below(12);
    if (kind == 0) {
      const std::string first = value();
      temporaries_.push_back(fmt::format("t{}", temporaryCount_++));
      return fmt::format("{} {} = {};\n", type_, temporaries_.back(), first);
    }
    const std::string condition = kind == 1   ? "if (" + subscript() + " < m) "
                                  : kind == 2 ? "if (a < x[" + counters_[0] + "]) "
                                              : "";
    const std::string target =
        !temporaries_.empty() && below(3) == 0 ? temporaries_.back() : place();
    const std::string op = oneOf<std::string>({"=", "+=", "+=", "-=", "*="});
    return fmt::format("{}{} {} {};\n", condition, target, op, value());
  }

  std::string loop() {
    const size_t visible = temporaries_.size();
    std::string text = header(std::string(1, "ijk"[counters_.size()])) + "{\n";
    for (int count = 1 + below(5) / 2; count > 0; --count)
      text += counters_.size() < 3 && below(5) < 4 - std::ssize(counters_) ? loop() : statement();
    if (temporaries_.size() > visible) text += place() + " += " + temporaries_.back() + ";\n";
    temporaries_.resize(visible);
    counters_.pop_back();
    return text + "}\n";
  }

  std::string product() {
    std::string text;
    for (const char name : oneOf<std::string>({"ijk", "kji", "jik", "ikj"}))
      text += header(std::string(1, name));
    counters_.clear();
    const auto operand = [&](const std::string& along) {
      const std::string name = oneOf<std::string>({"B", "F", "R", "B", "F", "R", "A"});
      return below(2) ? matrix(name, along, "k") : matrix(name, "k", along);
    };
    const std::string left = operand("i"), right = operand("j");
    const std::string target = oneOf<std::string>({"A[i][j]", "A[i][j]", "R[i][j]", "A[j][2 * i]"});
    return text + fmt::format("{} {} a * {} * {};\n", target, below(2) ? "+=" : "-=", left, right);
  }

  std::mt19937_64 random_;
  std::string type_;
  std::vector<std::string> counters_, temporaries_;
  int temporaryCount_ = 0;
};

}  // namespace lw
