#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "analysis/model.h"
#include "codegen/runtime/records.h"
#include "ir/interpreter.h"

namespace lw {

/// The input of one call of a region. Addresses are those of the process that made it.
struct Capture {
  /// Memory whose bytes are in the file. What a range has outside all pieces was unreadable.
  struct Piece {
    uint64_t begin = 0, end = 0;
    int64_t offset = 0;
  };

  std::filesystem::path path;
  int threads = 1;
  double work = 0;
  std::vector<Value> slots;
  std::vector<lw_range> ranges;
  std::vector<Piece> pieces;  ///< In order of address.
};

/// Reads all but the pieces' bytes. Throws InputError, saying why the call cannot be replayed.
Capture readCapture(const std::filesystem::path& path);

/// Writes a file as the runtime would. `bytes` holds the contents of each piece.
void writeCapture(const Capture& capture, const std::vector<std::string>& bytes);

/// Copies a capture's file, with the slots and the work that `revised` has. Throws InputError.
void writeRevision(const Capture& revised, const std::filesystem::path& path);

/// The bytes in the ranges that have all those flags. Each counts once.
double bytesReached(const Capture& capture, int flags = 0);

/// The integers that a call was given and does not change.
Sizes sizesOf(const Region& region, const std::vector<Value>& slots);

}  // namespace lw
