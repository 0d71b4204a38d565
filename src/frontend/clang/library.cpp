// Functions of the standard library, and compilers' own, that are known by name.

#include <clang/Basic/Builtins.h>

#include <bit>
#include <cmath>

#include "frontend/clang/lowering.h"
#include "ir/math.h"

namespace lw {
namespace {

using llvm::dyn_cast;

/// The name of a function that the compiler knows, without "__builtin_"; else empty.
llvm::StringRef builtinNameOf(const clang::CallExpr* invocation) {
  const clang::FunctionDecl* function = invocation->getDirectCallee();
  if (!function || !function->getIdentifier() || function->getBuiltinID() == 0) return "";
  const clang::SourceManager& sources = function->getASTContext().getSourceManager();
  const clang::FunctionDecl* definition = nullptr;
  if (function->isDefined(definition) && !sources.isInSystemHeader(definition->getLocation()))
    return "";
  llvm::StringRef name = function->getName();
  name.consume_front("__builtin_");
  return name;
}

/// The braces of `std::min({...})` or `std::max({...})`, if it is such a call.
const clang::InitListExpr* candidatesOf(const clang::CallExpr* invocation) {
  const clang::FunctionDecl* function = invocation->getDirectCallee();
  if (!function || !function->isInStdNamespace() || !function->getIdentifier() ||
      !llvm::is_contained({"min", "max"}, function->getName()) || invocation->getNumArgs() != 1)
    return nullptr;
  const auto* list =
      dyn_cast<clang::CXXStdInitializerListExpr>(invocation->getArg(0)->IgnoreImplicit());
  return list ? dyn_cast<clang::InitListExpr>(list->getSubExpr()->IgnoreImplicit()) : nullptr;
}

/// A pointer before it became a `void *`.
const clang::Expr* typed(const clang::Expr* pointer) {
  const auto* conversion = dyn_cast<clang::CastExpr>(pointer->IgnoreParens());
  const bool hidesType = conversion && pointer->getType()->isVoidPointerType() &&
                         conversion->getSubExpr()->getType()->isPointerType();
  return hidesType ? typed(conversion->getSubExpr()) : pointer;
}

/// `bytes / size`, if the expression shows that it divides.
std::optional<Expr> quotient(const Expr& bytes, int64_t size) {
  if (size == 1) return bytes;
  if (bytes.op == Op::Constant && bytes.bits % size == 0)
    return integer(bytes.bits / size, bytes.type);
  if (bytes.op != Op::Multiply) return std::nullopt;
  for (const size_t side : {0, 1})
    if (const std::optional<Expr> factor = quotient(bytes[side], size))
      return simplify(make(Op::Multiply, {*factor, bytes[1 - side]}));
  return std::nullopt;
}

/// The number whose bytes are all `byte`.
std::optional<Expr> repeated(const Expr& byte, Type type) {
  if (bytesOf(type) == 1) return simplify(cast(type, byte));
  if (byte.op != Op::Constant) return std::nullopt;
  const uint64_t bits = 0x0101010101010101U * static_cast<uint8_t>(byte.bits);
  if (!isFloat(type)) return wrapped(bits, type);
  const double value = type == Type::F64 ? std::bit_cast<double>(bits)
                                         : std::bit_cast<float>(static_cast<uint32_t>(bits));
  return std::isnan(value) ? std::nullopt : std::optional(real(value, type));
}

}  // namespace

/// The first of equals wins, as in the library.
Expr Lowering::extremeOf(const clang::InitListExpr* candidates, bool isLargest) {
  Expr best = emitter_.keep("extreme", value(candidates->getInit(0)));
  for (const clang::Expr* candidate : candidates->inits().drop_front()) {
    const Expr next = emitter_.keep("candidate", value(candidate));
    const Expr wins = isLargest ? make(Op::Less, {best, next}) : make(Op::Less, {next, best});
    best = emitter_.keep("extreme", make(Op::Select, {wins, next, best}));
  }
  return best;
}

std::optional<Expr> Lowering::libraryValue(const clang::CallExpr* invocation) {
  if (const clang::InitListExpr* candidates = candidatesOf(invocation))
    return extremeOf(candidates, invocation->getDirectCallee()->getName() == "max");
  const llvm::StringRef name = builtinNameOf(invocation);
  const auto first = [&] { return emitter_.keep("argument", value(invocation->getArg(0))); };
  if (name == "expect") {
    discard(invocation->getArg(1));
    return first();
  }
  if (name == "abs" || name == "labs" || name == "llabs") {
    const Expr x = first();
    return make(Op::Select, {make(Op::Less, {x, zeroOf(x.type)}), make(Op::Negate, {x}), x});
  }
  if (name == "isnan") {
    const Expr x = first();
    return make(Op::NotEqual, {x, x});
  }
  if (name == "isfinite") {
    const Expr x = first();
    return make(Op::Less, {call(x.type == Type::F32 ? "fabsf" : "fabs", x.type, {x}),
                           real(INFINITY, x.type)});
  }
  const std::optional<MathFunction> function = findMathFunction(name);
  if (!function || function->type != valueType(invocation->getType()) ||
      function->arity != static_cast<int>(invocation->getNumArgs()))
    return std::nullopt;
  Unsequenced operands(emitter_);
  std::vector<Expr> arguments;
  arguments.reserve(invocation->getNumArgs());
  for (const clang::Expr* argument : invocation->arguments())
    operands.next({&arguments.emplace_back(cast(function->type, value(argument)))});
  return call(name.str(), function->type, std::move(arguments));
}

std::optional<Target> Lowering::libraryTarget(const clang::CallExpr* invocation) {
  if (!llvm::is_contained(
          {"move", "move_if_noexcept", "forward", "as_const", "addressof", "__addressof"},
          builtinNameOf(invocation)))
    return std::nullopt;
  return place(invocation->getArg(0));
}

bool Lowering::libraryEffect(const clang::CallExpr* invocation) {
  const llvm::StringRef name = builtinNameOf(invocation);
  if (name == "memset") {
    setBytes(invocation);
  } else if (name == "memcpy" || name == "memmove") {
    // std::copy moves bytes, but is defined as a loop that runs forwards.
    const auto* owner = frame().function
                            ? dyn_cast<clang::CXXRecordDecl>(frame().function->getDeclContext())
                            : nullptr;
    const bool isCopy = owner && owner->isInStdNamespace() && owner->getName() == "__copy_move";
    copyBytes(invocation, name == "memmove" && !isCopy);
  } else if (name == "prefetch") {
    discard(invocation->getArg(0));
  } else {
    return name == "assume" || name == "unreachable";
  }
  return true;
}

/// How many elements the third argument of memset or the like covers. They must be numbers, or
/// arrays or structs of them with no padding.
Expr Lowering::elementCount(const clang::CallExpr* invocation, clang::QualType element) {
  const std::string function = inQuotes(builtinNameOf(invocation));
  const std::function<int64_t(clang::QualType)> usedBytes = [&](clang::QualType type) -> int64_t {
    if (const auto* array = syntax_.ast.getAsConstantArrayType(type))
      return array->getSize().getSExtValue() * usedBytes(array->getElementType());
    const clang::RecordDecl* record = type->getAsRecordDecl();
    if (!record) return type->isRealType() ? bytesIn(type) : 0;
    int64_t sum = 0;
    for (const clang::FieldDecl* field : record->fields()) sum += usedBytes(field->getType());
    return sum;
  };
  if (bytesIn(element) == 0 || usedBytes(element) != bytesIn(element))
    throw refusal("it calls " + function + " on something other than numbers",
                  "write it as a loop over the elements");
  const std::optional<Expr> count =
      quotient(simplify(value(invocation->getArg(2))), bytesIn(element));
  if (!count)
    throw refusal(
        "the size given to " + function + " is not written as a multiple of the size of an element",
        "write the size as `count * sizeof *pointer`");
  return emitter_.keep("count", simplify(cast(Type::I64, *count)));
}

void Lowering::setBytes(const clang::CallExpr* invocation) {
  const clang::Expr* pointer = typed(invocation->getArg(0));
  const clang::QualType element = pointer->getType()->getPointeeType();
  Unsequenced operands(emitter_);
  const Expr count = elementCount(invocation, element);
  operands.next();
  const Expr byte = emitter_.keep("byte", value(invocation->getArg(1)));
  operands.next();
  const Target start = fixed(pointee(pointer));
  operands.next();
  emitter_.countTo(count, [&](const Expr& k) {
    forEachLeaf(element, {advanced(start, Op::Add, k)},
                [&](clang::QualType leaf, const auto& parts) {
                  const std::optional<Expr> pattern = repeated(byte, storedType(leaf));
                  if (!pattern)
                    throw refusal("'memset' fills numbers with a byte that gives no known value",
                                  "write it as a loop over the elements");
                  write(parts[0], leaf, *pattern);
                });
  });
}

void Lowering::copyBytes(const clang::CallExpr* invocation, bool mayOverlap) {
  const clang::Expr *toPointer = typed(invocation->getArg(0)),
                    *fromPointer = typed(invocation->getArg(1));
  const clang::QualType element = toPointer->getType()->getPointeeType();
  if (!syntax_.ast.hasSimilarType(toPointer->getType(), fromPointer->getType()))
    throw refusal("it copies bytes from one type to another",
                  "move that out of the nest, or mark a loop that does not hold it");
  Unsequenced operands(emitter_);
  const Expr count = elementCount(invocation, element);
  operands.next();
  const Target to = fixed(dereference(pointee(toPointer)));
  operands.next();
  const Target from = fixed(dereference(pointee(fromPointer)));
  operands.next();

  const auto copyAll = [&](bool isBackwards) {
    emitter_.countTo(count, [&](const Expr& k) {
      const Expr at =
          isBackwards ? wide(Op::Subtract, wide(Op::Subtract, count, integer(1)), k) : k;
      copy(advanced(to, Op::Add, at), advanced(from, Op::Add, at), element);
    });
  };
  const Place &a = to.front().place, &b = from.front().place;
  if (!mayOverlap) return copyAll(false);
  if (to.size() > 1 || from.size() > 1 || !a.rowTable.empty() || !b.rowTable.empty())
    throw refusal("it cannot be told whether the arguments of 'memmove' overlap",
                  "use memcpy if they never do");
  if (!a.hasSameBase(b)) {
    // Arrays with different bases pass the guard only if they do not overlap.
    if (!a.local && !b.local) objects_.requireApart(a, b);
    return copyAll(false);
  }
  emitter_.add(If{addresses().combine(Op::Greater, to, from, bytesIn(element)),
                  emitter_.conditional([&] { copyAll(true); }),
                  emitter_.conditional([&] { copyAll(false); })});
}

}  // namespace lw
