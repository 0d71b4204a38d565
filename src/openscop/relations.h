#pragma once

#include "analysis/unions.h"
#include "openscop/scop.h"
#include "schedule/schedule.h"

// Between the matrices of a file and constraints over names.

namespace lw {

/// `prefix0`, `prefix1` and so on.
Names numbered(const std::string& prefix, size_t count);

/// The locals are called `hidden0`, `hidden1` and so on.
Constraints constraintsOf(const ScopPart& part, const Names& outputs, const Names& inputs,
                          const Names& parameters, const std::string& hidden);
/// Any other name becomes a local. Two constraints that make an equation become one row.
ScopPart partOf(const Constraints& constraints, const Names& outputs, const Names& inputs,
                const Names& parameters);

/// What constraints say of some of their names, as functions of the others.
struct Determined {
  Substitution values;  ///< Of every unknown. One that is left open uses names in `open`.
  Names open;
  Constraints rest;  ///< What holds besides.

  bool isOpen(const Affine& value) const;
};
/// Solves equations, and reads `4u <= i <= 4u + 3` as `u = floor(i / 4)`, which it adds to
/// `quotients`.
Determined determine(Constraints constraints, const Names& unknowns, Quotients& quotients);

/// A part as a function from its inputs to its outputs.
struct PartFunction {
  std::vector<Affine> outputs;
  std::vector<bool> isPlain;   ///< Whether one equation gives that output by itself.
  Constraints where;           ///< Over the inputs, quotients and hidden names.
  std::optional<size_t> open;  ///< An output that the inputs do not determine.
};
PartFunction functionOf(const ScopPart& part, const Names& inputs, const Names& parameters,
                        const std::string& hidden, Quotients& quotients);

/// `constraints`, and the definitions of the quotients that they or `more` name.
Constraints withDefinitions(Constraints constraints, const Quotients& quotients,
                            const std::vector<Affine>& more = {});

}  // namespace lw
