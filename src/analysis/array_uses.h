#pragma once

#include <string>
#include <vector>

#include "analysis/delinearise.h"
#include "analysis/model.h"

namespace lw {

/// Collects the subscripts of a region's arrays, since an array's dimensions are known only once
/// all its uses have been seen.
class ArrayUses {
 public:
  /// Returns a stand-in for the load, which resolve() replaces.
  Expr add(const Expr& load, std::vector<Polynomial> subscripts, const Names& iterators, int line);

  /// Adds the arrays to the model's buffers, and gives their loads affine subscripts.
  void resolve(Model& model);

 private:
  struct Use {
    Expr load;
    std::vector<Polynomial> subscripts;
    Names iterators;
    int line;
  };

  void resolve(Model& model, const Array& array);

  std::vector<Use> uses_;
};

}  // namespace lw
