#include "frontend/adoption.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "frontend/words.h"
#include "support/error.h"
#include "support/text.h"

namespace lw {
namespace {

/// "step" of "Grid::step", and "operator" of "Grid::operator()".
std::string lastWordOf(const std::string& name) {
  const std::vector<std::string> words = splitWords(name);
  const auto last = std::find_if(words.rbegin(), words.rend(), isIdentifier);
  return last == words.rend() ? "" : *last;
}

/// Unlike `<omp.h>` and `omp_get_wtime`, a directive has a space after the word.
bool mayHoldDirective(std::string_view text) {
  constexpr std::string_view kWord = "omp";
  for (size_t at = findText(text, kWord); at != std::string_view::npos;
       at = findText(text, kWord, at + 1)) {
    const size_t end = at + kWord.size();
    if ((at == 0 || !isWordCharacter(text[at - 1])) && end < text.size() &&
        (std::isspace(static_cast<unsigned char>(text[end])) || text[end] == '\\'))
      return true;
  }
  return false;
}

}  // namespace

Adoption Adoption::of(const std::vector<std::string>& names) {
  Adoption adoption;
  for (const std::string& name : names) {
    const bool isName = std::ranges::all_of(
        name, [](char c) { return isWordCharacter(c) || c == ':' || c == '~'; });
    if (lastWordOf(name).empty() || (!isName && lastWordOf(name) != "operator"))
      throw UsageError(fmt::format(
          "cannot adopt '{}'; use openmp, or a function's name such as step or Grid::step", name));
    if (name == "openmp")
      adoption.openmp = true;
    else
      adoption.functions.push_back(name);
  }
  return adoption;
}

bool Adoption::takesFunction(std::string_view qualifiedName) const {
  return everyLoop || std::ranges::any_of(functions, [&](const std::string& name) {
           return name.starts_with("::") ? qualifiedName == name
                                         : qualifiedName.ends_with("::" + name);
         });
}

bool Adoption::mayApplyTo(std::string_view text) const {
  return everyLoop || (openmp && mayHoldDirective(text)) ||
         std::ranges::any_of(functions, [&](const std::string& name) {
           // A header that only declares the function has no block.
           return containsWord(text, lastWordOf(name)) && text.find('{') != std::string_view::npos;
         });
}

}  // namespace lw
