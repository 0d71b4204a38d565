#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "codegen/program.h"

namespace lw {

/// Gives out a program's identifiers and storage.
class MemoryPlan {
 public:
  /// Adds the storage of the model's own buffers.
  MemoryPlan(const Schedule& schedule, Program& program);

  /// The same for all loops of one name.
  const std::string& variableFor(const std::string& loop);

  /// Turns a load of a temporary, with its subscripts in variables, into one of its storage.
  Expr contract(Expr load) const;

  /// New storage of constant extents. Returns its name.
  std::string addPack(const std::string& source, Type element, const std::vector<int64_t>& extents,
                      bool perThread);

  /// A copy of a buffer's footprint for each thread.
  struct Copy {
    std::string name;
    std::vector<Affine> origin;
    /// The copy's element for one of the buffer's.
    Expr elementFor(const Expr& load) const;
  };
  Copy addCopy(const std::string& buffer);

 private:
  struct Window {
    Affine origin;
    bool isSingle = false;
  };

  void addTemporary(const std::string& name, const Buffer& buffer);
  void addStorage(const std::string& name, Type element, const std::vector<Affine>& extents,
                  bool perThread);
  std::string freshName(std::string base);
  Affine define(const std::string& name, const Expr& value);

  const Schedule& schedule_;
  Program& program_;
  std::set<std::string> taken_;
  std::map<std::string, std::string> variables_;
  std::map<std::string, std::vector<Window>> windows_;  ///< Of each temporary.
};

}  // namespace lw
