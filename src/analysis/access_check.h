#pragma once

#include "analysis/model.h"

namespace lw {

/// Throws Refusal unless a survey can safely tell which memory the statement may write.
void checkAccesses(const Model& model, const Statement& statement);

}  // namespace lw
