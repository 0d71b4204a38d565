#pragma once

#include <string>

#include "analysis/model.h"
#include "codegen/code.h"

// How generated functions get at their argument slots, `lw_arg`.

namespace lw {

/// The member of a scalar's slot that holds it.
std::string slotOf(const Region& region, size_t scalar);

/// The C type in which a scalar is held: integers of all types are `long`.
std::string_view heldType(Type type);

/// The C type of a pointer to an array's first element, or to its table of rows.
std::string pointerType(Type element, bool rowPointers);

void declareArray(Code& code, const Region& region, size_t array);

/// A name that a function declares, to be passed on to those that it calls.
struct Local {
  std::string type, name;
};

/// Declares the scalars that are not among the model's buffers, and the derived parameters.
std::vector<Local> declareParameters(Code& code, const Model& model);

}  // namespace lw
