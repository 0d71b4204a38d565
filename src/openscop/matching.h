#pragma once

#include "openscop/scop_program.h"

namespace lw {

/// The target's statement that runs the instances of one of the source's.
struct MemberMatch {
  size_t member = 0;
  /// The target's iterators and parameters, over the source's and `quotients`.
  Substitution values;
};

/// One for each of the source's members; see align().
std::vector<MemberMatch> matchMembers(const ScopProgram& source, const ScopProgram& target,
                                      bool byPosition, Quotients& quotients);

}  // namespace lw
