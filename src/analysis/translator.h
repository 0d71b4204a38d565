#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "analysis/array_uses.h"
#include "analysis/nest_place.h"

namespace lw {

/// Turns a region's expressions into a model's. An integer that is not affine is kept as it is, and
/// bounded by the conditions around it, by its form or by a scan.
class Translator {
 public:
  /// `body` is the region's, privatised. The arrays in `unsteady` count as written.
  Translator(Model& model, const Block& body, std::set<std::string> unsteady);

  int line = 0;  ///< Blamed by refusals.

  Expr translate(const Expr& expr, const NestPlace& place);
  /// Returns the temporary's element, if it is a scalar.
  Expr declare(const Declare& declare, const NestPlace& place);
  /// Gives the arrays their dimensions, in all that was translated and is now in the model.
  void finish();

  /// Notes that `condition` has that truth from here on. The domain and the guard stay as they are.
  void narrow(NestPlace& place, const Expr& condition, bool truth) const;
  /// Notes that a variable was just given a value.
  void remember(NestPlace& place, const std::string& name, const Expr& value) const;
  /// With the formulas that subscripts and conditions use.
  Expr inlined(const Expr& expr, const NestPlace& place);

  /// Whether it gives the same value whenever its variables do: the region cannot change what it
  /// loads, and no compiler may round it in two ways.
  bool isSteady(const Expr& expr) const;
  enum class ScanUse {
    Bounds,
    Captures,  ///< See Scan::forCaptures.
    Reading,   ///< The memory between the ends will be read, so the program must reach both.
  };
  /// A scan for the least of `low` and the greatest of `high` at this place, if there can be one.
  std::optional<Span> scan(const Expr& low, const Expr& high, const NestPlace& place, ScanUse use);
  /// The same scan, not added to the model.
  std::optional<Scan> planScan(const Expr& low, const Expr& high, const NestPlace& place,
                               ScanUse use);

  /// The model relies on the arrays in these expressions never changing.
  void trust(const Expr& expr);
  const std::set<std::string>& trusted() const { return trusted_; }

 private:
  Expr translateVariable(const Expr& expr, const NestPlace& place);
  Expr translateLoad(const Expr& expr, const NestPlace& place);
  Expr translateLocalLoad(const Expr& expr, const NestPlace& place);
  Expr translateChoice(const Expr& expr, const NestPlace& place);

  ArrayUses::Subscripts read(const Expr& load, const NestPlace& place);
  std::optional<Span> rangeOf(const Expr& unknown, const Expr& load, const NestPlace& place);
  std::optional<Span> scanAlongCounter(const Expr& load, const NestPlace& place, ScanUse use);
  bool isKnownEarly(const Expr& expr, const NestPlace& place) const;
  Constraints factsAbout(const Expr& access, const NestPlace& place, Unknowns& unknowns);

  Model& model_;
  ArrayUses arrays_;
  std::map<std::string, Expr> temporaries_;
  std::set<std::string> counters_, written_, trusted_;
};

}  // namespace lw
