#pragma once

#include "frontend/body/objects.h"
#include "frontend/body/place.h"

namespace lw {

/// The numbers that a program can get from pointers. What depends on where the surrounding program
/// keeps its arrays becomes an argument of the region. All methods throw Refusal.
class Addresses {
 public:
  Addresses(ObjectTable& objects, int line) : objects_(objects), line_(line) {}

  Expr isNotNull(const Target& pointer);
  /// `a op b` for a comparison or Subtract. The pointers' elements have that size.
  Expr combine(Op op, const Target& a, const Target& b, int64_t bytes);
  /// The address, as an I64.
  Expr numberOf(const Target& pointer);

 private:
  Expr isNotNull(const Place& place);
  Expr combine(Op op, const Place& a, const Place& b, int64_t bytes);
  Expr distance(const Place& a, const Place& b, int64_t bytes);
  Expr offsetOf(const Place& place, int64_t bytes) const;
  Refusal unknownAddress(const Place& place) const;

  ObjectTable& objects_;
  int line_;
};

}  // namespace lw
