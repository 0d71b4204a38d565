#pragma once

#include <optional>
#include <string>
#include <vector>

#include "driver/translation.h"
#include "openscop/scop_program.h"

namespace lw {

/// Whether the name ends as that of a C or C++ source does.
bool isNamedLikeC(const std::string& path);

/// The scops of an OpenScop file, or the marked regions of a C file that can be modelled. They are
/// numbered from 0 here, and from 1 for people. What is asked of one is worked out only then.
class LoopInput {
 public:
  /// `flags` are the compiler's. A region of C starts from its normal form unless `asWritten`.
  /// Throws InputError, also for a C file with no such region.
  LoopInput(const Options& options, const std::string& path, const Words& flags,
            bool asWritten = false);

  const std::string& path() const { return path_; }
  bool isC() const { return translation_.has_value(); }
  /// Of C only.
  const Translation& translation() const { return *translation_; }
  size_t size() const { return parts_.size(); }

  /// Where scripts start from, with its dependences. The model of a scop has no bounds, accesses or
  /// buffers beside them; see ScopProgram.
  const Schedule& schedule(size_t part);
  /// The same, where the dependences are not needed.
  const Schedule& bareSchedule(size_t part) {
    return isC() ? parts_[part].form : program(part).schedule;
  }
  const ScopProgram& program(size_t part);

  /// The file with a script applied to each part: C if `output` is named like it, or is "-" and the
  /// input is C, and OpenScop otherwise. Throws ScriptError unless each is legal, or not `checked`.
  /// A scop with an empty script is left as it is, unless `normalised`.
  std::string transformed(const std::vector<Script>& scripts, const std::string& output,
                          bool checked, bool normalised = false);

 private:
  struct Part {
    Scop scop;          ///< Of an OpenScop file.
    size_t region = 0;  ///< Of a C file.
    Schedule form;
    std::optional<ScopProgram> program;
    bool hasDependences = false;
  };

  void readC(const Options& options, const Words& flags, bool asWritten);
  std::string asC(const std::vector<Script>& scripts, const std::string& output, bool checked);
  /// After the steps that change the order or mark loops, which are all that a scop can hold.
  Schedule ordered(size_t part, const Script& script, bool checked, const Names& mappings);

  std::string path_;
  bool quiet_;
  std::optional<Translation> translation_;
  std::vector<Part> parts_;
};

/// To the file, or to standard output for "-". Throws UsageError if that is one of `inputs`.
void writeOutput(const std::string& output, const std::string& text, const Words& inputs);

}  // namespace lw
