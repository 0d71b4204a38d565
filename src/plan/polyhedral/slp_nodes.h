#pragma once

#include <span>
#include <vector>

#include "plan/polyhedral/slp_trace.h"

namespace lw {

/// Instances of one statement whose operations become vector nodes, by lane. A single one is
/// scalar.
using SlpPack = std::vector<size_t>;

/// Counts the nodes of a packed graph as Autovesk does (Tayeb et al.): one for each operation, load
/// and store, and for an operand that no vector holds as it is needed, extracts and merges.
class SlpNodeCounter {
 public:
  /// With `weighsLocality` the count is that of a large run: values pass through memory, and each
  /// further row that a vector reaches into is a cache line.
  SlpNodeCounter(const Model& model, const SlpTrace& trace, bool weighsLocality);

  /// Says where the values of these instances are from now on.
  void place(const std::vector<SlpPack>& packs);

  /// `lanes` is how many elements one load can bring.
  int64_t nodesOf(std::span<const size_t> pack, int64_t lanes) const;

 private:
  struct Lane {
    size_t leader = 0;  ///< The first instance of its pack.
    size_t index = 0;
  };
  struct Shape {
    int64_t operations = 0;
    std::vector<bool> isTemporary;  ///< By read.
    bool writesTemporary = false;
  };

  int64_t operandNodes(std::span<const size_t> pack, size_t read, int64_t lanes) const;
  int64_t memoryNodes(std::vector<TracedElement> elements, int64_t lanes) const;

  const SlpTrace& trace_;
  bool weighsLocality_;
  std::vector<Shape> shapes_;               ///< By statement.
  std::vector<std::optional<Lane>> lanes_;  ///< By instance.
};

}  // namespace lw
