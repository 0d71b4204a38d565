#pragma once

#include "openscop/relations.h"
#include "openscop/scop_program.h"

namespace lw {

/// One part of an access relation.
struct ScopAccess {
  bool writes = false;
  std::string array;
  PartFunction element;  ///< The first output is the array's number.
};

/// Over the member's iterators. Their hidden names differ from those of its domain and scattering.
std::vector<ScopAccess> accessesOf(const ScopProgram& program, size_t member, Quotients& quotients);

}  // namespace lw
