#include "driver/stand_in.h"

#include <fmt/core.h>

#include <ranges>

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
  const MarkedSource& source = translation.source;
  // The way to the project may hold characters that make or Ninja cannot read.
  if (schedules_ && fs::path(source.path).is_relative()) schedules_ = fs::proximate(*schedules_);
  // To make, what follows one of these is a command or another rule.
  if (schedules_ && schedules_->native().find_first_of(";\n\r") != std::string::npos)
    schedules_.reset();
  Rewriter rewriter = rewriterOf(translation);
  const std::vector<size_t> headers = rewriter.changedHeaders();
  const auto folderFor = [&](size_t header) { return folder / fmt::format("include{}", header); };
  const auto copyOf = [&](size_t header) {
    return folderFor(header) / "source" / fs::path(source.headers[header].path).filename();
  };
  for (const size_t header : headers) rewriter.redirect(header, copyOf(header));

  const std::string prefix = attributed(prefixOf(translation), translation);
  place(folder / "source" / fs::path(source.path).filename(), source.path, call,
        [&](const std::string& beside) { return rewriter.sourceText(prefix, beside); });
  for (const size_t header : headers)
    place(copyOf(header), source.headers[header].path, call,
          [&](const std::string& beside) { return rewriter.headerText(header, beside); });
  hideHeaderMarkers(translation, folder);
}

void StandIn::place(const fs::path& copy, const std::string& original, const CompilerCall& call,
                    const std::function<std::string(const std::string&)>& textFor) {
  fs::create_directories(copy.parent_path());
  // The dot tells these paths from those that the user's own flags lead to.
  const std::string theirs = folderPart(original), absolute = folderPart(fs::absolute(original));
  std::string beside = absolute == theirs ? absolute : absolute + "./";
  if (!canBeIncluded(beside)) {
    beside = copy.parent_path().parent_path() / "beside" / "";
    fs::create_directory_symlink(absolute, fs::path(beside).parent_path());
  }
  writeFile(copy, textFor(beside));
  fs::last_write_time(copy, fs::last_write_time(original));  // For __TIMESTAMP__.
  aliases_.insert(aliases_.end(), {{copy, original}, {beside, theirs}});

  // These put the user's paths into debug information and __FILE__.
  const auto map = [&](const std::string& ours, std::string_view alsoUnder) {
    const std::string shown = call.remapped(theirs, alsoUnder);
    // The flag has no way to quote its separator.
    if ((ours + shown).find('=') == std::string::npos)
      flags_.push_back(fmt::format("-ffile-prefix-map={}={}", ours, shown));
  };
  map(folderPart(copy), "-fdebug-prefix-map=");
  if (beside != theirs) map(beside, "-fmacro-prefix-map=");
}

/// For the headers that cannot be rewritten. gcc only warns of a marker. Clang rejects one under
/// -fopenmp, but can be told to read a copy of a header in the header's place.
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
  for (const auto& [ours, theirs] : std::views::reverse(aliases_))
    replaceAll(text, inLineMarker(ours), inLineMarker(theirs));
  return text;
}

std::string StandIn::mendDependencies(std::string text) const {
  if (text.find(inMakefile(path())) == std::string::npos) return text;
  for (const auto& [ours, theirs] : std::views::reverse(aliases_))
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
