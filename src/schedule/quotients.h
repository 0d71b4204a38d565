#pragma once

#include <optional>
#include <string>
#include <vector>

#include "schedule/schedule.h"

// A tile loop counts floor(row / tile). Once a step skews or shifts such a loop, or mixes it with
// others, that is no longer its form, and the quotient becomes a name in its rows.

namespace lw {

/// floor(dividend / divisor), with what is whole taken out, so that equal values are spelled alike.
/// Adds to `quotients` the one that is left, if any. `divisor` is positive.
Affine floorOf(const Affine& dividend, int64_t divisor, Quotients& quotients);

/// The loop's variable, for that statement.
Affine counterOf(const Node& loop, size_t statement, Quotients& quotients);

/// Those that `row` names, each after those in its own dividend.
std::vector<std::string> quotientsIn(const Affine& row, const Quotients& quotients);
/// What ties the names of those quotients to their dividends.
Constraints definitionsOf(const std::vector<std::string>& names, const Quotients& quotients);

/// The least size of tile for which `counter` names the quotient that tiling `row` would make.
std::optional<int64_t> tileBehind(const Affine& counter, const Affine& row, Quotients& quotients);

/// Leaves the loop's variable as it is, and its tile 1.
void moveTileIntoRows(Node& loop, Quotients& quotients);
/// The reverse, wherever a loop counts tiles of one size, along other loops of its statements.
void recogniseTiles(Schedule& schedule);

}  // namespace lw
