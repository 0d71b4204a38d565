#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/delinearise.h"
#include "analysis/model.h"

namespace lw {

/// Collects the subscripts of a region's arrays, since an array's dimensions are known only once
/// all its uses have been seen.
class ArrayUses {
 public:
  /// What an unknown stands for: the sum of the two, in the model's terms.
  struct Value {
    Affine affine;
    Expr opaque;
  };

  struct Subscripts {
    std::vector<Polynomial> values;  ///< Linear in the iterators and the unknowns.
    Names iterators;
    std::map<std::string, Value> unknowns;
    Constraints facts;  ///< What is known of the unknowns; the more useful first.
  };

  /// Returns a stand-in for the load, which resolve() replaces.
  Expr add(const Expr& load, Subscripts subscripts, int line);

  /// Adds the arrays to the model's buffers, and gives their loads their subscripts.
  void resolve(Model& model);

 private:
  struct Use {
    Expr load;
    Subscripts subscripts;
    int line;
  };

  void resolve(Model& model, const Array& array);
  Expr filledIn(const Expr& expr) const;

  std::vector<Use> uses_;
};

}  // namespace lw
