#pragma once

#include <string>
#include <vector>

#include "analysis/unions.h"
#include "openscop/scop.h"
#include "schedule/schedule.h"
#include "schedule/script.h"

// A scop as a Schedule, so that scripts apply to it as they do to a region of C.

namespace lw {

struct ScopMember {
  std::string name;  ///< S0, S1 and so on, unless every body is a call such as `S1(i, j);`.
  Names iterators;
  SetUnion domain;
  std::optional<ScopBody> body;
};

/// The schedule's model has a statement for each piece of a member: one for each part of its
/// scattering, named as schedule/cut.h says. What confines a piece is in that statement's domain.
/// A model that comes from a file has no other bounds, no buffers and no expressions.
struct ScopProgram {
  Scop scop;
  Names parameters;
  SetUnion context;
  std::vector<ScopMember> members;  ///< One for each statement of the scop.
  Schedule schedule;

  /// The member that a statement of the model is a piece of.
  size_t memberOf(const Statement& piece) const;
};

/// Leaves out the dependences. Throws InputError if a scattering gives an instance no time or two.
ScopProgram programOf(Scop scop);
/// The schedule is kept, with its dependences. Throws InputError if data decides a loop's length.
ScopProgram programOf(const Schedule& schedule);

/// Finds them from the access relations; exactly, as MAY_WRITE counts as a write.
void addDependences(ScopProgram& program);

/// The scop with 2d+1 scatterings for `schedule`, which steps have made of the program's. Its
/// parallel and vector loops are listed in `<loop>`. Throws InputError if it has been settled.
Scop rescheduled(const ScopProgram& program, const Schedule& schedule);

/// Loops in C that run the bodies in the order of `schedule`, to stand where the scop stood.
std::string loopsInC(const ScopProgram& program, const Schedule& schedule);

/// The schedule of another program over the same instances.
struct AlignedTarget {
  Script cuts;      ///< These divide the source's statements as the target's are.
  Schedule source;  ///< After them.
  Schedule target;  ///< Over the same model.
};
/// Matches statements and iterators by position, or else by the elements that they touch. Throws
/// InputError, naming the difference, if the statements or their domains are not the same.
AlignedTarget align(const ScopProgram& source, const ScopProgram& target, bool byPosition);

}  // namespace lw
