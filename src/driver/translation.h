#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "driver/picks.h"
#include "driver/probe.h"
#include "frontend/marked_source.h"
#include "frontend/rewrite.h"

namespace lw {

/// What becomes of a marked region.
struct RegionPlan {
  enum class Fate {
    Taken,
    Refused,
    Skipped,   ///< By --only or --skip.
    Enclosed,  ///< It is part of a region that is taken.
    Idle,      ///< A template that is not instantiated, or a joint of nests that are better apart.
  };
  Fate fate = Fate::Taken;
  std::optional<Refusal> refusal;

  // Of a region that is taken:
  NormalForm form;
  std::vector<PickedScript> scripts;  ///< For the widest target.
  std::vector<UnusedEntry> unusedEntries;
  std::string name;  ///< What the names in its code start with.
  std::string code;  ///< For the file's prefix.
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
Translation translate(const Options& options, const CompilerCall& call, const SourceFile& file,
                      bool rewritesHeaders = true);

/// Only the first step of that: `plans` stays empty.
Translation parseAsCompiler(const Options& options, const CompilerCall& call,
                            const SourceFile& file, const Reach& reach);

/// Whether it has a marker to remove, or a region that is taken.
bool needsRewriting(const Translation& translation);

/// False for what the user never pointed at and that came to nothing, such as the inner loops of an
/// adopted nest.
bool isReported(const Translation& translation, size_t region);
/// Whether it is taken as one region with its neighbours.
bool isJoined(const Translation& translation, size_t region);

/// The code that must stand before the source's own text; empty if no region is taken.
std::string prefixOf(const Translation& translation);

/// With the call sites of the regions that are taken. The translation must outlive it.
Rewriter rewriterOf(const Translation& translation);

/// Warns of false clauses and, unless `quiet`, remarks on what is left as written.
void printDiagnostics(const Translation& translation, bool quiet);

}  // namespace lw
