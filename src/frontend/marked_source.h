#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ir/region.h"
#include "support/error.h"

namespace lw {

/// A region, and how the program around it supplies its arguments.
struct BoundRegion {
  Region region;
  std::vector<std::string> arguments;  ///< A C expression for each slot.
  std::string precondition;            ///< Under which the arguments may be evaluated; or empty.
  /// What each scalar and array is called in the source: "w.p" for `w->p[i]`.
  std::map<std::string, std::string> paths;

  /// The scalars and arrays that are the object at `path`, or members of it.
  std::vector<std::string> namesUnder(const std::string& path) const;
};

/// Text to stand for the bytes [begin, end) of a source file. Their line breaks are kept.
struct Replacement {
  size_t begin = 0, end = 0;
  std::string text;
};

/// A place in a source file where text can be inserted.
struct Position {
  size_t offset = 0;
  size_t within = 0;      ///< How far into the text of the Replacement that begins at `offset`.
  int directiveLine = 0;  ///< Set if a directive follows, which must still start its line.
};

/// What a marker points at.
struct MarkedRegion {
  std::string file, function;
  int line = 0;
  std::optional<size_t> parent;    ///< The nearest marked region around this one.
  std::optional<Refusal> refusal;  ///< If set, the members below mean nothing.
  BoundRegion bound;
  Position begin, end;
};

/// A C or C++ file with all that is needed to rewrite it.
struct MarkedSource {
  std::string path, text;
  /// Why Clang could not read the file. If set, only `reservedNames` is filled in below.
  std::optional<std::string> parseError;

  std::vector<MarkedRegion> regions;  ///< In source order.
  std::vector<std::string> warnings;  ///< Ready to print.
  /// These remove the markers, and expand the macros that hide a marker or a region's edge.
  std::vector<Replacement> replacements;
  /// These remove the `#pragma` lines that are markers from headers, by the header's path.
  std::map<std::string, std::vector<Replacement>> headerMarkers;
  /// Where the file names a header that lies beside it, and that name.
  std::vector<Replacement> localIncludes;
  std::set<std::string> staticNames;    ///< Functions and variables with internal linkage.
  std::set<std::string> reservedNames;  ///< Identifiers that start with lw_ or LW_, as ours do.
};

}  // namespace lw
