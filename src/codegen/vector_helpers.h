#pragma once

#include <set>
#include <string>
#include <string_view>

#include "ir/type.h"

// Operations that GNU C's vector types lack, or that a compiler does badly. Each is a macro that is
// written only into the files that use it. Their arguments may be evaluated more than once.
//
// With `a` and `b` of the helper's shape, `m` a mask as wide, and `p` a pointer to an element:
//
//   splat(x)  low(a)  high(a)  join(a, b)  reverse(a)  to_TYPE(a)  any(m)  min(a, b)  max(a, b)
//   lanes()  merge(m, a, b)                              0, 1, 2 ...; `m ? a : b`
//   lowerN(a, b)  upperN(a, b)                           the even or odd runs of N, in turn
//   weavePofN(a, b ...)                                  vector P of a[0], b[0] ... a[1], b[1] ...
//   opaque(m)                                            `m`, whose origin the compiler forgets
//   load_if(p, m)  store_if(p, m, a)                     the lanes lie side by side
//   everyN(p)  everyN_if(p, m)                           they lie N elements apart
//   gather_TYPE(p, offsets)  gather_TYPE_if(p, offsets, m)
//   sqrt(a)  exp(a)  pow(a, b) ...                       by their names for doubles
//
// A lane that a mask leaves out touches no memory, and loads as zero. With one lane there are only
// min, max and bits(x), the bits of a float as an integer.

namespace lw {

struct Shape {
  Type type = Type::F64;
  int lanes = 1;

  int bytes() const { return bytesOf(type) * lanes; }
  /// That of a mask: all ones or all zeros in each lane.
  Shape mask() const { return {integerType(bytesOf(type), true), lanes}; }
  /// Such as "lw_f32x8".
  std::string name() const;
  /// Such as "lw_min_f32x8".
  std::string helper(std::string_view operation) const;
};

/// C that defines those of `words` that name helpers, and all that these need.
std::string defineVectorHelpers(const std::set<std::string>& words);

}  // namespace lw
