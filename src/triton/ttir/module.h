#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

// Triton's intermediate form, TTIR, as read from MLIR's generic text.

namespace lw::triton {

/// The extent of each axis of a tensor; empty for a scalar.
using Extents = std::vector<int64_t>;
using ValueId = size_t;

struct SsaValue {
  std::string name;
  Extents shape;
  std::string element;  ///< As MLIR spells it, such as "f32". Of a pointer, what it points to.
  bool isPointer = false;
  int uses = 0;
  bool usedInInnerLoop = false;  ///< By a loop that does not hold its definition.
};

struct Operation;

struct BasicBlock {
  std::string label;
  std::vector<ValueId> arguments;
  std::vector<Operation> operations;
};

/// What MLIR calls a region. The first block is the entry.
using Body = std::vector<BasicBlock>;

struct Operation {
  std::string name;
  std::vector<ValueId> operands, results;
  std::vector<std::string> successors;
  std::vector<Body> bodies;
  std::map<std::string, std::string> attributes;  ///< As written. Unknown ones do no harm.
  std::string location;                           ///< As written; see TtirModule::placeOf().

  /// These throw InputError if there is no such attribute.
  const std::string& attribute(const std::string& key) const;
  int64_t number(const std::string& key) const;
  std::vector<int64_t> numbers(const std::string& key) const;
  /// A string or a symbol, without its quotes and escapes.
  std::string text(const std::string& key) const;

  /// The only block of one of its bodies.
  const BasicBlock& block(size_t body) const { return bodies.at(body).at(0); }
};

struct TtirModule {
  std::vector<SsaValue> values;
  std::map<std::string, Operation> functions;
  std::string entryName;
  std::map<std::string, std::string> locations;  ///< By alias, such as "#loc3".

  const Operation& entry() const { return functions.at(entryName); }
  /// "file:line" of the user's code that an operation comes from.
  std::string placeOf(const Operation& operation) const;
};

/// Throws InputError for text that is not a module in generic form.
TtirModule parseTtir(std::string_view text);

/// Removes the number with which a text starts, and returns it. Throws InputError.
int64_t takeNumber(std::string_view& text, int base = 10);

}  // namespace lw::triton
