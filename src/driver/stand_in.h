#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "driver/translation.h"

namespace lw {

/// A rewritten copy of a source file, which the compiler is given in its place. It has the
/// source's name, so that outputs are named as usual, but lies in another folder. That folder must
/// not show in anything that the compiler writes. Headers that must change are copied likewise.
class StandIn {
 public:
  /// Writes the copy into `folder`, which it creates.
  StandIn(const Translation& translation, const CompilerCall& call,
          const std::filesystem::path& folder);

  const std::string& path() const { return aliases_[0].ours; }
  /// What the compiler needs after the call's own flags.
  const Words& flags() const { return flags_; }

  /// These put the user's paths back into the compiler's output. A dependency file also comes to
  /// list the schedules file, so that editing it builds the source again.
  std::string mendPreprocessed(std::string text) const;
  std::string mendDependencies(std::string text) const;

 private:
  /// The start of a path as the compiler sees it, and as it would without us.
  struct Alias {
    std::string ours, theirs;
  };

  /// Writes one file, alone in its folder. `textFor` is given the way to the original's folder.
  void place(const std::filesystem::path& copy, const std::string& original,
             const CompilerCall& call,
             const std::function<std::string(const std::string&)>& textFor);
  void hideHeaderMarkers(const Translation& translation, const std::filesystem::path& folder);

  Words flags_;
  /// Each copy and the folder of its original; the source first. A later one may extend an earlier.
  std::vector<Alias> aliases_;
  std::optional<std::filesystem::path> schedules_;
};

/// Every file in which the call may leave its dependencies: the compilers' rules for the default
/// name differ by version, and by whether they link.
std::vector<std::filesystem::path> possibleDependencyFiles(const CompilerCall& call);

}  // namespace lw
