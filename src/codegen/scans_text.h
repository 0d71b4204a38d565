#pragma once

#include <string>

#include "analysis/model.h"
#include "codegen/arguments.h"
#include "codegen/scalar_text.h"

namespace lw {

/// Writes a model's scans as functions, and calls them from the one that `code` is the body of.
class ScanWriter {
 public:
  /// `lw_arg` and `lw_threads` are declared in `code`. `name` starts the name of each function.
  ScanWriter(Code& code, const Model& model, std::string name);

  /// Declares the scan's results. Those of the scans that it needs must be in scope.
  std::vector<Local> run(const Scan& scan);
  /// Returns 0 from `code` if the check finds an error path.
  void run(const Check& check);

  /// They go before the function that calls them.
  const std::string& definitions() const { return definitions_; }

 private:
  /// Defines a function that returns the scan's lw_span.
  void define(const Scan& scan, const std::string& function, const std::string& parameters,
              bool inOrder);

  Code& code_;
  const Model& model_;
  std::string name_, definitions_;
};

/// Prints loads of the model's arrays, once declareArrays() has named those in `expr`.
ScalarText textOfArrays(const Model& model);
void declareArrays(Code& code, const Model& model, const Expr& expr);

}  // namespace lw
