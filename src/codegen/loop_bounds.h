#pragma once

#include <optional>
#include <string>
#include <vector>

#include "codegen/program.h"

namespace lw {

/// The values that a loop's variable must take to reach all the actions below it.
struct Range {
  Constraints guard;  ///< Does not name the variable. Unless it holds, there are none.
  Expr first, last;
  Constraints known;  ///< The context, with what the guard and the bounds add to it.
};

/// `context` holds where the loop starts. The bounds do not name the variables in `hidden`. Returns
/// nothing if no action can run.
std::optional<Range> rangeOf(const Item& loop, const Constraints& context,
                             const std::vector<std::string>& hidden = {});

/// What each constraint that bounds `variable` from that side allows it to be.
std::vector<Expr> lowerBounds(const Constraints& constraints, const std::string& variable);
std::vector<Expr> upperBounds(const Constraints& constraints, const std::string& variable);
Constraints notNaming(Constraints constraints, const std::string& variable);

}  // namespace lw
