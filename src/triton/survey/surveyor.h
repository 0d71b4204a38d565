#pragma once

#include <functional>

#include "triton/survey/survey.h"
#include "triton/survey/unknowns.h"

namespace lw::triton {

/// Stands for a number that is loaded, so that what depends on it still answers to a block's size.
constexpr int64_t kSomeSize = 1 << 20;

/// A sum that rises along one axis, and is negative up to a bound.
struct MaskLimit {
  Affine excess;
  Sighting bound;
};

/// What is known of an integer, a pointer or a mask.
struct Fact {
  int64_t first = kSomeSize;  ///< The value of its first element.
  bool isKnown = true;
  std::set<int64_t> ranges, unbounded;
  std::set<int64_t> bounded;  ///< By a mask.
  std::set<std::string> follows;
  std::set<size_t> arguments;
  std::set<int64_t> obscure;
  bool isData = false;

  Affine sum;
  std::vector<Affine> least;  ///< Of a minimum, its operands.
  std::vector<MaskLimit> ifTrue, ifFalse;
  bool isLiteral = false;
  bool roundsUp = false;  ///< An odd literal was just added, as in `n + BLOCK - 1`.
  bool dropsRest = false;

  std::vector<Affine> caps() const { return least.empty() ? std::vector{sum} : least; }

  void absorb(const Fact& other) {
    isKnown = isKnown && other.isKnown;
    ranges.insert(other.ranges.begin(), other.ranges.end());
    unbounded.insert(other.unbounded.begin(), other.unbounded.end());
    bounded.insert(other.bounded.begin(), other.bounded.end());
    follows.insert(other.follows.begin(), other.follows.end());
    arguments.insert(other.arguments.begin(), other.arguments.end());
    obscure.insert(other.obscure.begin(), other.obscure.end());
    isData = isData || other.isData;
    dropsRest = dropsRest || other.dropsRest;
  }
};
using Facts = std::vector<Fact>;

/// What each turn adds to the values that a loop carries, where that is a constant.
using Steps = std::vector<std::optional<int64_t>>;

/// The result of an operation such as "addi" on two numbers. It wraps round.
std::optional<int64_t> folded(const std::string& name, int64_t a, int64_t b);

/// Walks a kernel's operations in order, with a Fact for each value.
class Surveyor {
 public:
  Surveyor(const TtirModule& module, const std::array<int64_t, 3>& program,
           const std::array<int64_t, 3>& grid)
      : module_(module), program_(program), grid_(grid), facts_(module.values.size()) {
    for (const int64_t count : grid) programIds_.push_back(unknowns_.fresh(Kind::Program, count));
  }

  KernelSurvey run(std::span<const int64_t> arguments) &&;

 private:
  using Kind = Unknowns::Kind;

  // survey.cpp: the walk, and what it sights.
  Facts factsOf(std::span<const ValueId> ids) const;
  void bind(std::span<const ValueId> ids, const Facts& facts);
  Facts walk(const Body& body, const Facts& arguments);
  Facts visit(const Operation& operation);
  Sighting& sight(const Operation& operation, std::string kind, const Fact& offsets);
  void measure(Sighting& sighting, const Fact& from, const Fact& to, int64_t more = 0);
  void access(const Operation& operation, const std::string& name, const Facts& x);
  Facts eitherOf(const Operation& operation, const Facts& facts, const Facts& others);

  // facts.cpp: integers, pointers and masks.
  Affine anyOf(ValueId id);
  Affine combined(const std::string& name, const Affine& a, const Affine& b);
  Fact resultOf(const Operation& operation, const std::string& name, const Facts& x);
  Fact withAxesMoved(const Operation& operation, Fact fact);
  static void noteRounding(const std::string& name, const Fact& a, const Fact& b, Fact& result);
  void noteBounds(const Operation& operation, const std::string& name, const Fact& a, const Fact& b,
                  Fact& result);
  void compare(const Operation& operation, const Fact& a, const Fact& b, Fact& mask);
  std::vector<MaskLimit> limitsOf(const Operation& operation, const Fact& less, const Fact& more,
                                  int64_t slack);
  void sightLimits(Fact& mask);

  // loops.cpp
  Facts afterLoop(const Operation& loop, const Facts& facts);
  Facts scout(const std::function<Facts()>& part);
  Steps stepsOf(Facts carried, const std::function<Facts(const Facts&)>& turn);
  Facts atTurn(const Operation& loop, const Facts& starts, const Steps& steps, const Affine& turn);
  Facts forLoop(const Operation& loop, const Facts& x);
  Facts whileLoop(const Operation& loop, const Facts& x);
  Affine turnOfWhile(const Operation& loop, const Facts& x, const Steps& steps);

  const TtirModule& module_;
  std::array<int64_t, 3> program_, grid_;
  Unknowns unknowns_;
  std::vector<Affine> programIds_;
  bool isScouting_ = false;  ///< It then passes over inner loops.
  Facts facts_;
  KernelSurvey survey_;
};

}  // namespace lw::triton
