#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "codegen/lanes.h"
#include "codegen/program.h"
#include "codegen/vector_values.h"

namespace lw {

inline Expr zeroOf(Type type) { return isFloat(type) ? real(0, type) : integer(0, type); }

/// Accesses that may be made in every lane, whatever the conditions around them say.
struct Harmless {
  std::vector<Expr> loads, stores;
  std::set<std::string> arrays;  ///< For loads and stores alike.
};

/// Writes assignments on GNU C's vector types. A condition that differs between the lanes becomes a
/// mask, and the lanes that it leaves idle touch no memory and cannot trap.
class VectorText {
 public:
  VectorText(Code& code, const ScalarText& scalar, const Program& program, int lanes,
             int registerBytes)
      : code_(code), scalar_(scalar), program_(program), values_(code, lanes, registerBytes) {}

  int lanes() const { return values_.lanes(); }
  /// Whether the lanes of a Load are neighbours in memory.
  bool isContiguous(const Expr& load) const;

  /// Starts a stretch of straight-line code, which shares no value with any other.
  void restart(Harmless harmless = {});

  /// What `write` assigns is assigned only where all the conditions hold. They are tested in order.
  void where(const std::vector<Expr>& conditions, const std::function<void()>& write);

  /// Loads for all lanes, then stores in the order of the lanes. If `isReduction`, the value is
  /// `target OP term`, and lanes may share an element.
  void assign(const Expr& target, const Expr& value, bool isReduction = false);
  /// Likewise, but past the caches where it can. The target must be contiguous, and no lane idle.
  void assignPastCaches(const Expr& target, const Expr& value);
  /// Declares a Variable, which may be a vectorRegister(). The value may be left out.
  void declare(const Expr& variable, const std::optional<Expr>& value);
  /// Whether one register holds a value of that type for each lane.
  bool fitsOneRegister(Type type) const { return values_.shapeOf(type).lanes == lanes(); }
  /// Swaps rows and lanes. There is a row for each lane, and each fits one register.
  std::vector<Expr> transposed(const std::vector<Expr>& rows);
  Expr inRegister(const Expr& value) { return held(values_.named(valueOf(value))); }
  /// The lanes of `low` from that one on, and then the first of `high`. Each fits one register.
  Expr shifted(const Expr& low, const Expr& high, int64_t lane);
  /// The first lane of each column in turn, then the second, and so on. Each fits one register.
  std::vector<Expr> woven(const std::vector<Expr>& columns);
  using Join = std::function<Expr(const Expr&, const Expr&)>;
  /// Joins the lanes of a register with `join`, and returns the scalar.
  Expr fold(const Expr& held, const Join& join);

 private:
  /// The lanes that are at work.
  struct Activity {
    std::optional<Vector> mask;  ///< None if they all are.
    bool isOccupied = true;      ///< Whether there is known to be one.
  };

  Expr foldHalves(const Expr& held, const Join& join);

  // vector_text.cpp: conditions.
  Vector maskOf(const Expr& condition);
  Vector affineMask(const Expr& comparison);
  void narrowTo(const Vector& mask);
  Vector within(const Vector& mask, const Expr& expr, Type type,
                const std::function<Vector()>& compute);
  Vector either(const std::string& condition, Type type, const std::function<Vector()>& then,
                const std::function<Vector()>& otherwise);
  Vector selection(const Expr& select);
  bool needsBusyLane(const Expr& expr) const;
  void skipIfIdle(const Expr& expr);
  void branchOn(const std::string& condition);
  std::string keyOf(const Expr& expr) const;

  // vector_arithmetic.cpp
  Vector valueOf(const Expr& expr);
  Vector operandOf(const Expr& expr);
  Vector orWhenIdle(const Expr& expr, int harmless);
  Vector conversion(const Expr& cast);
  Vector division(const Expr& expr);
  Vector shift(const Expr& expr);
  Vector mathCall(const Expr& call);
  Vector magnitudeOf(const Vector& x);
  Vector withSignOf(const Vector& x, const Vector& y);
  Vector exactCall(const std::string& function, const Expr& call);

  // vector_memory.cpp
  std::optional<Address> addressOf(const Expr& load) const;
  bool isHarmless(const Expr& load) const;
  Vector inMemory(const std::string& pointer, Type type) const;
  Vector loaded(const Expr& load);
  Vector loadedFrom(const Expr& load, const Address& address);
  std::optional<Expr> asChoiceOfLoads(const Expr& load) const;
  Vector strided(const std::string& pointer, Type type, int64_t stride);
  Vector gathered(const Expr& load, const Address& address);
  Vector laneByLane(const Expr& expr);
  Vector eachLaneOf(const Expr& expr);
  Expr held(const Vector& value);
  Expr withOperandsHeld(const Expr& expr);
  void forget(const Expr& target);
  void store(const Expr& target, const Expr& value, bool isReduction);
  void storeSideBySide(const Expr& target, const Expr& origin, Vector value);
  void forEachBusyLane(const Expr& target, const Expr& value);

  Code& code_;
  const ScalarText& scalar_;
  const Program& program_;
  VectorValues values_;
  Harmless harmless_;
  Activity activity_;
  size_t branches_ = 0;  ///< Those that the current where() has opened.
};

}  // namespace lw
