#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// An OpenScop file, as it is written. openscop/scop_program.h gives it a meaning.

namespace lw {

/// One convex part of a relation.
struct ScopPart {
  size_t outputs = 0, inputs = 0, locals = 0, parameters = 0;
  /// Each has a flag (0 for "= 0" and 1 for ">= 0"), a column for each of the above, and a
  /// constant.
  std::vector<std::vector<int64_t>> rows;

  size_t columns() const { return outputs + inputs + locals + parameters + 2; }
  bool operator==(const ScopPart&) const = default;
};

struct ScopRelation {
  std::string kind;  ///< CONTEXT, DOMAIN, SCATTERING, READ, WRITE or MAY_WRITE.
  std::vector<ScopPart> parts;
  int line = 0;
};

/// `<name>text</name>`, whether we know it or not.
struct ScopExtension {
  std::string name, text;

  bool operator==(const ScopExtension&) const = default;
};

struct ScopStatement {
  std::vector<ScopRelation> relations;
  std::vector<ScopExtension> extensions;

  /// Null if it is absent.
  const ScopRelation* relation(std::string_view kind) const;
};

struct Scop {
  std::string file, language = "C";
  ScopRelation context;
  std::vector<std::string> parameters;  ///< Their names, if it gives them.
  std::vector<ScopStatement> statements;
  std::vector<ScopExtension> extensions;
};

/// Throws InputError, with the line and the cause.
std::vector<Scop> readScops(std::string_view text, const std::string& file);
std::string toString(const std::vector<Scop>& scops);

/// What `<body>` or `<extbody>` says.
struct ScopBody {
  std::vector<std::string> iterators;
  std::string text;
};
std::optional<ScopBody> bodyOf(const ScopStatement& statement);

/// The words of an extension, outside its comments; none if it is absent.
std::vector<std::string> wordsOf(const std::vector<ScopExtension>& extensions,
                                 std::string_view name);

}  // namespace lw
