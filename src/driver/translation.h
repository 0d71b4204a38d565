#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "driver/picks.h"
#include "driver/probe.h"
#include "frontend/marked_source.h"

namespace lw {

/// What becomes of a marked region.
struct RegionPlan {
  enum class Fate {
    Taken,
    Refused,
    Skipped,   ///< By --only or --skip.
    Enclosed,  ///< It is part of a region that is taken.
  };
  Fate fate = Fate::Taken;
  std::optional<Refusal> refusal;

  // Of a region that is taken:
  NormalForm form;
  std::vector<PickedScript> scripts;
  std::string code;  ///< For the file's prefix.
  CallSite site;
};

/// A source file, and all that has been decided about it.
struct Translation {
  Toolchain toolchain;
  MarkedSource source;
  std::vector<RegionPlan> plans;                   ///< One for each of the source's regions.
  std::optional<std::filesystem::path> schedules;  ///< The file that scripts were looked for in.
};

/// Parses a file as the call's compiler would, and plans and prints its regions. Throws ProbeError,
/// SourceError, and InputError for a fault of the schedules file or a breach of --frozen.
Translation translate(const Options& options, const CompilerCall& call, const SourceFile& file);

/// The code that must stand before the source's own text; empty if no region is taken.
std::string prefixOf(const Translation& translation);

/// The source's text after `prefix`; see rewriteSource().
std::string rewrittenText(const Translation& translation, const std::string& prefix,
                          const std::string& includePrefix);

/// Warns of false clauses and, unless `quiet`, remarks on what is left as written.
void printDiagnostics(const Translation& translation, bool quiet);

}  // namespace lw
