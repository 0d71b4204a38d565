#include "driver/stand_in.h"

#include <fmt/core.h>

#include "driver/attribution.h"
#include "frontend/rewrite.h"
#include "frontend/words.h"
#include "support/files.h"

namespace lw {
namespace {

namespace fs = std::filesystem;

/// All of a path up to the file's name: empty, or ending in a slash.
std::string folderPart(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

void replaceAll(std::string& text, const std::string& from, const std::string& to) {
  std::string result;
  size_t done = 0;
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, done)) {
    result.append(text, done, at - done).append(to);
    done = at + from.size();
  }
  text = result.append(text, done);
}

/// A path as compilers spell it in a rule of make.
std::string inMakefile(std::string path) {
  while (path.starts_with("./")) path.erase(0, path.find_first_not_of('/', 1));
  replaceAll(path, " ", "\\ ");
  replaceAll(path, "\t", "\\\t");
  replaceAll(path, "#", "\\#");
  replaceAll(path, "$", "$$");
  return path;
}

/// A path's start as compilers spell it in a line marker.
std::string inLineMarker(const std::string& path) {
  std::string literal = stringLiteral(path);
  literal.pop_back();
  return literal;
}

/// Where the first rule's list of prerequisites ends.
size_t endOfFirstRule(const std::string& text) {
  size_t end = text.find('\n');
  while (end != std::string::npos && end > 0 && text[end - 1] == '\\')
    end = text.find('\n', end + 1);
  return std::min(end, text.size());
}

}  // namespace

StandIn::StandIn(const Translation& translation, const CompilerCall& call, const fs::path& folder)
    : schedules_(translation.schedules) {
  const std::string& source = translation.source.path;
  // The way to the project may hold characters that make or Ninja cannot read.
  if (schedules_ && fs::path(source).is_relative()) schedules_ = fs::proximate(*schedules_);
  file_ = {folder / "source" / fs::path(source).filename(), source};
  fs::create_directories(folder / "source");

  // The dot tells these paths from those that the user's own flags lead to.
  const std::string beside = folderPart(fs::absolute(source));
  headers_ = {beside == folderPart(source) ? beside : beside + "./", folderPart(source)};
  if (beside.find_first_of("\"\n\r") != std::string::npos) {  // No #include can name it.
    fs::create_directory_symlink(beside, folder / "beside");
    headers_.ours = folder / "beside" / "";
  }

  const std::string prefix = attributed(prefixOf(translation), translation);
  writeFile(file_.ours, rewrittenText(translation, prefix, headers_.ours));
  fs::last_write_time(file_.ours, fs::last_write_time(source));  // For __TIMESTAMP__.
  mapPrefixes(call);
  hideHeaderMarkers(translation, folder);
}

void StandIn::mapPrefixes(const CompilerCall& call) {
  const auto map = [&](const std::string& ours, std::string_view alsoUnder) {
    const std::string theirs = call.remapped(headers_.theirs, alsoUnder);
    // The flag has no way to quote its separator.
    if ((ours + theirs).find('=') == std::string::npos)
      flags_.push_back(fmt::format("-ffile-prefix-map={}={}", ours, theirs));
  };
  map(folderPart(file_.ours), "-fdebug-prefix-map=");
  if (headers_.ours != headers_.theirs) map(headers_.ours, "-fmacro-prefix-map=");
}

/// gcc only warns of a marker. Clang rejects one under -fopenmp, but can be told to read a copy of
/// a header in the header's place.
void StandIn::hideHeaderMarkers(const Translation& translation, const fs::path& folder) {
  for (const auto& [header, markers] : translation.source.headerMarkers) {
    if (!translation.toolchain.identity.starts_with("clang")) {
      flags_.emplace_back("-Wno-unknown-pragmas");
      return;
    }
    const fs::path copy = folder / fmt::format("header{}", flags_.size());
    writeFile(copy, applyReplacements(readFile(header), markers));
    flags_.insert(flags_.end(),
                  {"-Xclang", "-remap-file", "-Xclang", header + ";" + copy.string()});
  }
}

std::string StandIn::mendPreprocessed(std::string text) const {
  for (const auto& [ours, theirs] : {file_, headers_})
    replaceAll(text, inLineMarker(ours), inLineMarker(theirs));
  return text;
}

std::string StandIn::mendDependencies(std::string text) const {
  if (text.find(inMakefile(file_.ours)) == std::string::npos) return text;
  for (const auto& [ours, theirs] : {file_, headers_})
    replaceAll(text, inMakefile(ours), inMakefile(theirs));
  if (!schedules_) return text;
  // The empty rule lets make go on if the file is removed.
  const std::string schedules = inMakefile(*schedules_);
  return text.insert(endOfFirstRule(text), " \\\n " + schedules) + schedules + ":\n";
}

std::vector<fs::path> possibleDependencyFiles(const CompilerCall& call) {
  if (const Words named = call.valuesOf({"-MF"}); !named.empty())
    return {named.begin(), named.end()};
  if (!call.has("-MD") && !call.has("-MMD")) return {};
  const fs::path output = call.output().value_or("a");
  std::vector<fs::path> files = {fs::path(output).replace_extension(".d")};
  for (const SourceFile& source : call.sources) {
    const std::string name = fs::path(source.path).stem().string() + ".d";
    files.insert(files.end(), {name, output.string() + "-" + name});
    for (const std::string& folder : call.valuesOf({"-dumpdir"})) files.emplace_back(folder + name);
  }
  return files;
}

}  // namespace lw
