#pragma once

#include <string>

#include "analysis/model.h"

namespace lw {

/// C that defines `static int NAME(const lw_value *arg, lw_survey *survey)`. It sets
/// `survey->work` to about the number of statement instances, and returns 0 if the model does not
/// describe this call. Otherwise it reports all memory that the region may touch through
/// `lw_add_range`, and returns 1. Throws Refusal past a quota.
std::string printSurvey(const Model& model, const std::string& name);

}  // namespace lw
