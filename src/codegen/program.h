#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/footprint.h"
#include "codegen/scalar_text.h"
#include "schedule/schedule.h"

// A schedule with nothing left implicit: packs are loops, and temporaries have their memory. Every
// name is a C identifier, and every subscript and domain is over the loops' variables.

namespace lw {

struct Storage {
  enum class Place { Argument, Stack, Heap };
  Place place = Place::Argument;
  Type element = Type::F64;
  Layout layout;
  Affine size;             ///< In elements, unless it is an argument.
  bool perThread = false;  ///< Used only inside a parallel loop, where each thread has its own.
  bool isPack = false;     ///< Whole register tiles of it can be read, even past the domain's edge.
  std::string livesIn;     ///< The variable of a loop, if no element outlives one iteration of it.
  bool isExclusive = true;  ///< No write to it is seen through another name.
};

/// `if (guard) target = value`, at the points of `domain`.
struct Action {
  /// The variables of those around it, each after the name of its Item::trips if it has that.
  std::vector<std::string> loops;
  Constraints domain;
  Expr target, value;
  std::optional<Expr> guard;
  std::optional<Op> reduction;
  /// How many loops are outside those across which the target may stay in registers.
  std::optional<size_t> accumulatesFrom;
};

/// A thread's share of a reduction. `shared` and `own` are one element, at `counters`.
struct Partial {
  Expr update;  ///< The value of one of its statements.
  std::vector<std::string> counters;
  Box box;
  Expr shared, own;
};

/// The one-element array that a loop's probe sets.
inline const std::string kGoesOn = "lw_goes_on";

/// A loop, or an action at a leaf.
struct Item {
  std::optional<Action> action;
  std::vector<Item> children;

  std::string variable;
  Mapping mapping = Mapping::Sequential;
  bool collapsed = false;
  int unrollFactor = 1;

  Affine origin;  ///< A point loop runs from here for at most `length` iterations.
  int64_t length = 0;
  bool streaming = false;

  bool dynamic = false;
  bool growing = false;            ///< Later iterations of a parallel loop have more work.
  std::optional<Expr> workPerRun;  ///< Of a parallel loop that is entered many times.
  std::vector<Partial> partials;

  std::optional<Expr> condition;  ///< Unless it holds, the loop is skipped.
  /// Worked out before the loop, where `reached` holds. The domains below name it.
  std::optional<Definition> trips;
  Constraints reached;
  /// If there is one, it runs before each iteration, and the loop ends unless it sets kGoesOn.
  std::vector<Item> probe;

  /// Whether there is more to its header than its bounds.
  bool isIrregular() const { return condition || trips || !probe.empty(); }
  bool isPoint() const { return mapping == Mapping::Vector || mapping == Mapping::Unrolled; }
};

struct Program {
  std::vector<Definition> definitions;  ///< Sizes and origins of storage; I64.
  std::map<std::string, Storage> storage;
  std::vector<Item> items;
  FpMode fp = FpMode::Reorder;
  bool signedWraps = false;
  bool streams = false;  ///< Whether some loop is streaming, so that its stores need a fence.
  std::vector<const Scan*> scans;  ///< The model's, whose results size some storage.
};

/// The schedule must be legal and settled.
Program lower(const Schedule& schedule);

/// Those at or below an item, in order.
std::vector<const Action*> actionsIn(const Item& item);

}  // namespace lw
