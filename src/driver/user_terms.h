#pragma once

#include <string>
#include <vector>

#include "analysis/model.h"
#include "frontend/marked_source.h"

namespace lw {

/// Speaks of a model in the names that the source uses.
class UserTerms {
 public:
  UserTerms(const BoundRegion& bound, const Model& model) : bound_(bound), model_(model) {}

  std::string name(const std::string& ours) const;
  std::string text(const Expr& expr) const;

  /// What a call must pass, or else run as written.
  std::vector<std::string> guards() const;

 private:
  Expr respelled(const Expr& expr) const;
  void addAssumptions(std::vector<std::string>& guards) const;
  void addArrayGuards(const Array& array, std::vector<std::string>& guards) const;

  const BoundRegion& bound_;
  const Model& model_;
};

/// Such as "a, b and c".
std::string listed(const std::vector<std::string>& words);

}  // namespace lw
