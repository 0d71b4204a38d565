#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cluster/wire.h"

namespace lw {

/// Some machines, each of which is to run an agent. They are given back with the object.
class Allocation {
 public:
  virtual ~Allocation() = default;

  /// Asks for the machines, and returns a wire to each. Throws InputError.
  virtual std::vector<std::unique_ptr<Wire>> start() = 0;

  virtual std::string nameOf(size_t node) const = 0;
  /// What was last printed on the way to that node, if anything.
  virtual std::string lastWordsOf(size_t node) const = 0;

  /// What a node whose wire is open, and silent so far, waits for. Nothing if none will come.
  virtual std::optional<std::string> awaited() = 0;

  /// Puts a file where the nodes can read it until the next is put there. Returns an empty path if
  /// they share no folder with us. Throws InputError.
  virtual std::filesystem::path share(const std::filesystem::path& /*file*/) { return {}; }
};

std::unique_ptr<Allocation> allocateBySsh(std::vector<std::string> hosts,
                                          std::vector<std::string> flags);

/// A job array. The nodes must see the current folder, and the tool at the path that it has here.
std::unique_ptr<Allocation> allocateBySlurm(int nodes, std::vector<std::string> flags,
                                            double seconds);

/// One word for a shell, whatever it holds.
std::string shellWord(std::string_view text);

/// The last line of a file that is not blank; empty if there is none.
std::string lastLineOf(const std::filesystem::path& file);

}  // namespace lw
