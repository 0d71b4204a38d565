#pragma once

#include <string>
#include <vector>

#include "driver/options.h"
#include "plan/normal_form.h"
#include "support/toolchain.h"

namespace lw {

/// About how many scripts are left to choose among, once a hint joins those before it.
struct HintEffect {
  std::string hint;  ///< As a clause; empty for none at all.
  double scripts = 1;
};

/// Starts with the space that has no hints. Empty past a quota.
std::vector<HintEffect> hintEffectsOn(const NormalForm& form, const Options& options,
                                      const Toolchain& toolchain);

}  // namespace lw
