#pragma once

#include <memory>
#include <set>
#include <vector>

#include "schedule/schedule.h"

// A polyhedral scheduler gives each statement a vector of affine functions, and instances run in
// the lexicographic order of those. Normalising finds the loop tree, or 2d+1 form, that they mean.

namespace lw {

/// When a statement's instances run. A short time is padded with zeros.
struct Time {
  std::vector<Affine> rows;  ///< Over its iterators, the parameters and quotients.
  std::set<size_t> loops;    ///< Rows that are loops even if they are constant.
};

/// Takes a time for each of the model's statements. Among the statements that still tie, a column
/// of constants orders them, and any other column is a loop. Ties that remain go by the statements'
/// numbers, and then by their iterators. Loops are named after the iterators in their rows.
Schedule scheduleFromTimes(std::shared_ptr<const Model> model, std::vector<Time> times,
                           Quotients quotients = {});

/// The 2d+1 form: a statement's place among its siblings, a loop's counter, a place, and so on.
/// Adds the quotients that tile loops count.
std::vector<Time> timesOf(const Schedule& schedule, Quotients& quotients);

}  // namespace lw
