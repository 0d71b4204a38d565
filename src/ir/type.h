#pragma once

#include <string_view>

namespace lw {

enum class Type { I8, U8, I16, U16, I32, U32, I64, U64, F32, F64 };

constexpr bool isFloat(Type type) { return type >= Type::F32; }
constexpr bool isUnsigned(Type type) { return !isFloat(type) && static_cast<int>(type) % 2 == 1; }

constexpr int bytesOf(Type type) {
  if (isFloat(type)) return type == Type::F32 ? 4 : 8;
  return 1 << (static_cast<int>(type) / 2);
}

constexpr Type integerType(int bytes, bool isSigned) {
  const int rank = bytes == 1 ? 0 : bytes == 2 ? 1 : bytes == 4 ? 2 : 3;
  return static_cast<Type>(2 * rank + (isSigned ? 0 : 1));
}

/// "i32", "f64" and so on.
std::string_view toString(Type type);
/// The type's name in C on an LP64 system.
std::string_view cName(Type type);

}  // namespace lw
