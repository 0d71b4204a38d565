#include "ir/type.h"

#include <array>

namespace lw {

std::string_view toString(Type type) {
  constexpr std::array kNames = {"i8",  "u8",  "i16", "u16", "i32",
                                 "u32", "i64", "u64", "f32", "f64"};
  return kNames.at(static_cast<size_t>(type));
}

std::string_view cName(Type type) {
  constexpr std::array kNames = {"signed char", "unsigned char", "short", "unsigned short",
                                 "int",         "unsigned",      "long",  "unsigned long",
                                 "float",       "double"};
  return kNames.at(static_cast<size_t>(type));
}

}  // namespace lw
