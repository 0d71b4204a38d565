// TTIR is read. Lowering is not tried, as it takes only modules that Triton has verified.

#include <algorithm>

#include "fuzzer.h"
#include "triton/ttir/module.h"

namespace lw {
namespace {

void visit(const triton::TtirModule& module, const triton::Operation& operation) {
  const auto isKnown = [&](triton::ValueId id) { return id < module.values.size(); };
  require(std::ranges::all_of(operation.operands, isKnown) &&
              std::ranges::all_of(operation.results, isKnown),
          "every value is listed");
  module.placeOf(operation);
  for (const auto& [key, text] : operation.attributes) {
    if (text.starts_with("array")) operation.numbers(key);
    if (text.starts_with('"') || text.starts_with('@')) operation.text(key);
    if (text.ends_with("i32")) operation.number(key);
  }
  for (const triton::Body& body : operation.bodies)
    for (const triton::BasicBlock& block : body)
      for (const triton::Operation& inner : block.operations) visit(module, inner);
}

}  // namespace

void fuzz(std::string_view input) {
  const triton::TtirModule module = triton::parseTtir(input);
  module.entry();
  for (const auto& [name, function] : module.functions) visit(module, function);
}

}  // namespace lw
