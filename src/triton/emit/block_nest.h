#pragma once

#include <set>

#include "codegen/code.h"
#include "codegen/program.h"
#include "triton/instance.h"

namespace lw::triton {

struct InstanceMemory {
  Program program;               ///< Has only the storage.
  std::set<std::string> blocks;  ///< The instance's own, of which any element may be read.
};

/// The loops of an operation on blocks.
struct BlockNest {
  struct Level {
    std::string counter;
    int64_t extent;
  };
  std::vector<Level> levels;  ///< Outermost first.
  const Block* body = nullptr;
  std::vector<std::string> reductions;

  /// Opens plain loops for the first `count` levels.
  void open(Code& code, size_t count) const;
};

/// The left side of an assignment to a Variable or a Load.
std::string targetText(const Expr& target);

/// Writes a nest that is marked with a Sharing as vector code.
void writeBlockNest(Code& code, const For& outermost, const InstanceMemory& memory,
                    const InstanceOptions& options);

/// Each returns false, and writes nothing, if the nest is of another kind. The first is for a sum
/// whose operands are reused across rows and columns, the second for a copy across the rows.
bool writeInRegisterTiles(Code& code, const BlockNest& nest, const InstanceMemory& memory,
                          const InstanceOptions& options);
bool writeTransposition(Code& code, const BlockNest& nest, const InstanceMemory& memory,
                        const InstanceOptions& options);

}  // namespace lw::triton
