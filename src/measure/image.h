#pragma once

#include <span>
#include <string>
#include <vector>

#include "measure/capture.h"
#include "measure/compare.h"

namespace lw {

/// A captured call, laid out in this process. Arrays keep their alignment and their overlaps, and
/// tables of row pointers follow their rows. Pages around the arrays cannot be touched, and pages
/// that the call only reads cannot be written.
class Image {
 public:
  /// `nudge` changes floating-point elements in their last bit. `region` must outlive the image.
  /// Throws InputError.
  Image(const Region& region, const Capture& capture, bool nudge = false);
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;

  /// The region's slots, then the span of each array; see printAsWritten().
  std::span<Value> slots() { return slots_; }

  /// The scalars that the program reads later, then the written ranges.
  std::vector<Output> outputs() const;

  /// Makes the next call like the first. Outputs that no call reads stay as they are, in the caches
  /// of the threads that wrote them.
  void restore();

  /// Whether the bytes that share a page with a written range are as they were.
  bool marginsAreIntact() const;

 private:
  /// The part of a range that lies in one piece.
  struct Segment {
    char* memory = nullptr;
    size_t size = 0;
    int64_t fileOffset = 0;
    const Array* array = nullptr;
    bool isTable = false, written = false;
    size_t pitch = 1;
    std::string before;  ///< If written.
  };

  /// They are given back even if the constructor throws.
  struct Mappings : std::vector<std::span<char>> {
    ~Mappings();
  };

  struct Margin {
    const char* memory;
    std::string before;
  };

  void place(const Capture& capture);
  void load(const Capture& capture, bool nudge);
  void seal();
  bool readsWhatItWrites() const;

  const Region& region_;
  std::vector<Value> initialSlots_, slots_;
  Mappings mappings_;
  std::vector<Segment> segments_;
  std::vector<std::pair<char*, void*>> rows_;  ///< An entry of a table, and where it now points.
  std::vector<Margin> margins_;
  bool readsOutputs_ = true;
};

}  // namespace lw
