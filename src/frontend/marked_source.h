#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "frontend/body/bound_region.h"
#include "ir/team_loop.h"
#include "support/error.h"

namespace lw {

/// A file's text, as one #include brings it in. Offsets count through all the texts of a source.
struct SourceText {
  std::string path, text;
  size_t begin = 0;

  bool holds(size_t offset) const { return begin <= offset && offset <= begin + text.size(); }
};

/// The quoted or bracketed name in an #include or a `__has_include`.
struct Include {
  size_t begin = 0, end = 0;
  std::string name;
  bool isBeside = false;         ///< It is found in the folder of the file that names it.
  std::optional<size_t> header;  ///< Which of the source's headers it brings in, or did before.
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

  auto operator<=>(const Position&) const = default;
};

/// What a marker points at, or --adopt picks. In a template there is one for each instantiation.
struct MarkedRegion {
  enum class Origin {
    Marker,
    OpenMp,    ///< --adopt=openmp
    Function,  ///< --adopt=NAME, which offers every loop of the function.
    Joint,     ///< Adjacent regions as one. It is their parent.
  };
  /// Where the header of a loop under `omp for` lies.
  struct Team {
    TeamLoop loop;
    Position begin, end;
  };

  std::string file, function;
  int line = 0;
  Origin origin = Origin::Marker;
  int depth = 0;                   ///< Of its loops, as written.
  std::optional<size_t> parent;    ///< The nearest marked region around this one.
  std::string instance;            ///< The template arguments, for people; or empty.
  bool isDormant = false;          ///< It lies in a template that the file does not instantiate.
  std::optional<Refusal> refusal;  ///< If set, the members below mean nothing.
  BoundRegion bound;
  Position begin, end;
  std::optional<Team> team;
  /// Constant expressions that all hold in this instantiation alone, outermost template first.
  std::vector<std::string> instanceTests;

  bool isAdopted() const { return origin == Origin::OpenMp || origin == Origin::Function; }
};

/// A C or C++ file with all that is needed to rewrite it.
struct MarkedSource : SourceText {
  /// Why Clang could not read the file. If set, only `reservedNames` is filled in below.
  std::optional<std::string> parseError;

  std::vector<MarkedRegion> regions;  ///< In source order.
  std::vector<std::string> warnings;  ///< Ready to print.
  /// These remove the markers, and expand the macros that hide a marker or a region's edge.
  std::vector<Replacement> replacements;
  std::vector<SourceText> headers;  ///< The user's own, each after the one that includes it.
  std::vector<Include> includes;
  /// For the headers that cannot be rewritten, by path: the `#pragma` lines that are markers, with
  /// offsets from the header's start.
  std::map<std::string, std::vector<Replacement>> headerMarkers;
  std::set<std::string> staticNames;    ///< Functions and variables with internal linkage.
  std::set<std::string> reservedNames;  ///< Identifiers that start with lw_ or LW_, as ours do.
};

}  // namespace lw
