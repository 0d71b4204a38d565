#pragma once

#include <filesystem>

#include "search/learner.h"

namespace lw {

/// Learners made of xgboost's trees, from its shared library. Throws InputError.
LearnerMaker boostedTreesFrom(const std::filesystem::path& library);

}  // namespace lw
