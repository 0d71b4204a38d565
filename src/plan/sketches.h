#pragma once

#include "plan/draft.h"

// A sketch writes steps for the loops that suit it. Each asks how values are reused, and none asks
// what is being computed.

namespace lw {

/// Frees the outer loops of a nest from the arrays that each of their iterations only works in.
void privatiseWorkArrays(Draft& draft);

/// For nests whose outer loop has to run in order: the polyhedral scheduler's loops, with tiles,
/// wavefronts or peeling. It leaves the innermost loops to the other sketches.
void sketchPolyhedral(Draft& draft);

/// Fuses neighbouring nests that walk the same array, so that it comes from memory once.
void fuseStreams(Draft& draft);

/// Tiles the band's last loop, and gives each nest inside it the tile's iterations to itself.
void separateInTiles(Draft& draft, const Band& band, int64_t rows);

/// Spreads the first of `loops` that allows it over the threads, if there are any left.
void forkLoops(Draft& draft, const Band& band, const std::vector<std::string>& loops);

/// For a leaf in which every operand is reused across some loop: cache tiles, packs and a register
/// tile. Returns false, with the draft unchanged, if the band does not suit it.
bool sketchBlocked(Draft& draft, const Band& band);
bool suitsBlocking(const Band& band);
/// Whether the dependences allow it too.
bool canBlock(Draft draft, const Band& band);
/// Of a band that suits blocking: the loop along which its target stays put.
std::string termsLoopOf(const Band& band);

/// For a band that holds short or irregular loops: its own iterations are the lanes, and run
/// through those loops side by side. Returns false, with the draft unchanged, if that does not pay.
bool sketchOuterVectors(Draft& draft, const Band& band);

/// How many blocks of a nest that was tiled by hand are walked together, row by row.
int64_t chooseStrip(Draft& draft, const Band& band);

/// Whether the statement sums each row of a matrix into one number, and the rows may be short.
/// Several of those, read side by side, share a page and defeat the prefetcher.
bool sumsRowsOfUnknownLength(const Draft& draft, size_t statement);

/// For any other leaf: a vector loop, jammed copies of the loop around it, and threads.
void sketchStreaming(Draft& draft, const Band& band);

}  // namespace lw
