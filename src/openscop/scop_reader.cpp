#include <fmt/core.h>

#include <algorithm>

#include <charconv>
#include <utility>

#include "openscop/scop.h"
#include "support/error.h"
#include "support/text.h"

namespace lw {
namespace {

bool isBlank(char c) { return static_cast<unsigned char>(c) <= ' '; }

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && isBlank(text.front())) text.remove_prefix(1);
  while (!text.empty() && isBlank(text.back())) text.remove_suffix(1);
  return text;
}

/// Removes the first word from a trimmed text, and returns it.
std::string_view takeWord(std::string_view& text) {
  const char *next = text.data(), *end = next + text.size();
  while (next != end && !isBlank(*next)) ++next;
  const std::string_view word = text.substr(0, next - text.data());
  while (next != end && isBlank(*next)) ++next;
  text = {next, end};
  return word;
}

/// The lines of a text that hold more than a comment.
class ScopLines {
 public:
  explicit ScopLines(std::string_view text) : rest_(text) {}

  /// Empty at the end.
  std::string_view next() {
    while (!rest_.empty()) {
      const std::string_view line = rest_.substr(0, rest_.find('\n'));
      start_ = rest_;
      rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
      ++number_;
      if (const std::string_view content = trimmed(line.substr(0, line.find('#')));
          !content.empty())
        return content;
    }
    return {};
  }

  int number() const { return std::max(number_, 1); }
  /// All from the start of the line that next() gave.
  std::string_view fromLastLine() const { return start_; }

  /// Goes on at `place`, which lies in fromLastLine(), as if a line began there.
  void resumeAt(size_t place) {
    number_ += static_cast<int>(std::count(start_.begin(), start_.begin() + place, '\n')) - 1;
    rest_ = start_.substr(place);
  }

 private:
  std::string_view rest_, start_;
  int number_ = 0;
};

std::vector<std::string> wordsIn(std::string_view text) {
  std::vector<std::string> words;
  ScopLines lines(text);
  for (std::string_view line = lines.next(); !line.empty(); line = lines.next())
    while (!line.empty()) words.emplace_back(takeWord(line));
  return words;
}

/// A statement's text. A '#' in one of C's literals or comments starts none of OpenScop's.
std::string withoutComments(std::string_view code) {
  std::string text;
  for (size_t start = 0, end = 1; start < code.size(); start = end++) {
    const char first = code[start];
    if (first == '"' || first == '\'') {
      while (end < code.size() && code[end] != first) end += code[end] == '\\' ? 2 : 1;
      ++end;
    } else if (code.substr(start).starts_with("/*")) {
      end = std::min(code.find("*/", start + 2), code.size());
    } else if (first == '#') {
      end = std::min(code.find('\n', start), code.size());
    }
    if (first != '#') text += code.substr(start, end - start);
  }
  return std::string(trimmed(text));
}

class ScopReader {
 public:
  ScopReader(std::string_view text, const std::string& file) : lines_(text), file_(file) {}

  std::vector<Scop> run() && {
    std::vector<Scop> scops;
    std::optional<std::pair<int, std::string_view>> stray;
    for (std::string_view line = lines_.next(); !line.empty(); line = lines_.next()) {
      if (line == "<OpenScop>") {
        scops.push_back(scop());
        stray.reset();
      } else if (!stray) {
        stray.emplace(lines_.number(), line);  // Tools print their messages before a scop.
      }
    }
    if (stray)
      failAt(stray->first, fmt::format("expected <OpenScop>, not '{}'", quoted(stray->second)));
    return scops;
  }

 private:
  static constexpr size_t kMostDimensions = 1000;

  static std::string quoted(std::string_view text) {
    constexpr size_t kLongest = 40;
    std::string shown(text.substr(0, kLongest));
    std::ranges::replace_if(shown, [](char c) { return c < ' ' || c > '~'; }, '?');
    return text.size() > kLongest ? shown + "..." : shown;
  }

  [[noreturn]] void failAt(int line, const std::string& cause) const {
    throw InputError(fmt::format("{}:{}: {}", file_, line, cause));
  }
  [[noreturn]] void fail(const std::string& cause) const { failAt(lines_.number(), cause); }

  std::string_view line(std::string_view what) {
    const std::string_view text = lines_.next();
    if (text.empty()) fail(fmt::format("the file ends before {}", what));
    return text;
  }

  std::vector<int64_t> numbers(std::string_view what, size_t likely = 1) {
    std::vector<int64_t> values;
    values.reserve(likely);
    for (std::string_view rest = line(what); !rest.empty();) {
      const std::string_view word = takeWord(rest);
      const char *first = word.data() + (word.starts_with('+') ? 1 : 0),
                 *last = word.data() + word.size();
      const auto [end, error] = std::from_chars(first, last, values.emplace_back());
      if (error == std::errc::result_out_of_range || values.back() == INT64_MIN)
        fail(fmt::format("the number {} is too large", quoted(word)));
      if (error != std::errc() || end != last)
        fail(fmt::format("expected {}, not '{}'", what, quoted(word)));
    }
    return values;
  }

  size_t count(std::string_view what) {
    const std::vector<int64_t> values = numbers(what);
    if (values.size() != 1 || values[0] < 0) fail(fmt::format("expected {}", what));
    return values[0];
  }

  ScopPart part(const std::vector<int64_t>& header) {
    if (header.size() != 6 || std::ranges::min(header) < 0)
      fail("expected six counts: rows, columns, outputs, inputs, locals and parameters");
    if (std::cmp_greater(*std::max_element(header.begin() + 1, header.end()), kMostDimensions))
      fail(fmt::format("the relation has more than {} columns", kMostDimensions));
    const auto size = [&](size_t i) { return static_cast<size_t>(header[i]); };
    ScopPart part{size(2), size(3), size(4), size(5)};
    if (part.columns() != size(1))
      fail(fmt::format("the relation has {} columns, where its dimensions make {}", size(1),
                       part.columns()));
    if (parameters_.value_or(part.parameters) != part.parameters)
      fail(fmt::format("the relation has {} parameters, and the context has {}", part.parameters,
                       *parameters_));
    parameters_ = part.parameters;
    while (part.rows.size() < size(0)) {
      const auto& row = part.rows.emplace_back(numbers("a row of numbers", part.columns()));
      if (row.size() != part.columns())
        fail(fmt::format("the row has {} numbers, not {}", row.size(), part.columns()));
      if (row[0] != 0 && row[0] != 1) fail(fmt::format("a row starts with 0 or 1, not {}", row[0]));
    }
    return part;
  }

  ScopRelation relation(std::initializer_list<std::string_view> kinds, std::string_view what) {
    ScopRelation relation{std::string(line(what)), {}, lines_.number()};
    if (std::ranges::count(kinds, relation.kind) == 0)
      fail(fmt::format("expected {}, not '{}'", what, quoted(relation.kind)));
    constexpr std::string_view kSize = "the size of a relation";
    const std::vector<int64_t> first = numbers(kSize);
    if (first.size() != 1) relation.parts.push_back(part(first));
    if (first.size() == 1 && first[0] < 1) fail("a union has at least one part");
    while (first.size() == 1 && std::cmp_less(relation.parts.size(), first[0]))
      relation.parts.push_back(part(numbers(kSize)));
    return relation;
  }

  /// `opening` is the line that has just been read.
  ScopExtension extension(std::string_view opening) {
    const size_t end = opening.find('>');
    if (!opening.starts_with('<') || opening.starts_with("</") || end == std::string_view::npos)
      fail(fmt::format("expected an extension such as <body>, not '{}'", quoted(opening)));
    const std::string name(opening.substr(1, end - 1)), closing = "</" + name + ">";
    const std::string_view text = lines_.fromLastLine();
    const size_t first = text.find('>') + 1, last = text.find(closing, first);
    if (last == std::string_view::npos ||
        text.substr(0, last).find("</OpenScop>") != std::string_view::npos)
      fail(fmt::format("<{}> is never closed", quoted(name)));
    lines_.resumeAt(last + closing.size());
    std::string content(trimmed(text.substr(first, last - first)));
    std::erase(content, '\r');
    return {name, std::move(content)};
  }

  /// Every relation must have as many iterators as the first that says.
  void checkDimensions(const ScopStatement& statement) const {
    std::optional<size_t> iterators;
    for (const ScopRelation& relation : statement.relations) {
      const bool isDomain = relation.kind == "DOMAIN";
      if ((isDomain || relation.kind == "SCATTERING") &&
          statement.relation(relation.kind) != &relation)
        failAt(relation.line, fmt::format("the statement has a second {}", relation.kind));
      for (const ScopPart& part : relation.parts) {
        const size_t own = isDomain ? part.outputs : part.inputs;
        if (isDomain && part.inputs > 0) failAt(relation.line, "a DOMAIN has no inputs");
        if (!isDomain && relation.kind != "SCATTERING" && part.outputs == 0)
          failAt(relation.line, "an access has at least one output, for its array");
        if (iterators.value_or(own) != own)
          failAt(relation.line, fmt::format("this {} has {} iterators, and the statement has {}",
                                            relation.kind, own, *iterators));
        iterators = own;
      }
    }
  }

  ScopStatement statement() {
    ScopStatement statement;
    for (size_t left = count("a statement's number of relations"); left > 0; --left)
      statement.relations.push_back(relation({"DOMAIN", "SCATTERING", "READ", "WRITE", "MAY_WRITE"},
                                             "DOMAIN, SCATTERING, READ, WRITE or MAY_WRITE"));
    checkDimensions(statement);
    for (size_t left = count("a statement's number of extensions"); left > 0; --left)
      statement.extensions.push_back(extension(line("a statement's extension")));
    return statement;
  }

  Scop scop() {
    parameters_.reset();
    Scop scop{file_, std::string(line("the language"))};
    scop.context = relation({"CONTEXT"}, "CONTEXT");
    for (const ScopPart& part : scop.context.parts)
      if (part.outputs + part.inputs > 0)
        failAt(scop.context.line, "a CONTEXT has no outputs or inputs");
    if (count("0 or 1, for whether the parameters are named") > 0) {
      scop.parameters = wordsIn(extension(line("the parameters' names")).text);
      if (scop.parameters.size() != *parameters_)
        failAt(lines_.number() + 1, fmt::format("{} parameters are named, and the context has {}",
                                                scop.parameters.size(), *parameters_));
    }
    for (size_t left = count("the number of statements"); left > 0; --left)
      scop.statements.push_back(statement());
    for (std::string_view text; (text = line("</OpenScop>")) != "</OpenScop>";)
      scop.extensions.push_back(extension(text));
    return scop;
  }

  ScopLines lines_;
  const std::string& file_;
  std::optional<size_t> parameters_;
};

}  // namespace

const ScopRelation* ScopStatement::relation(std::string_view kind) const {
  const auto found = std::ranges::find(relations, kind, &ScopRelation::kind);
  return found == relations.end() ? nullptr : &*found;
}

std::vector<Scop> readScops(std::string_view text, const std::string& file) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    throw InputError(fmt::format("{}:1: the file is UTF-16; save it as UTF-8", file));
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  if (text.find('\n') != std::string_view::npos) return ScopReader(text, file).run();
  std::string lines(text);
  std::ranges::replace(lines, '\r', '\n');
  return ScopReader(lines, file).run();
}

std::optional<ScopBody> bodyOf(const ScopStatement& statement) {
  const auto isBody = [](const ScopExtension& e) {
    return e.name == "body" || e.name == "extbody";
  };
  const auto extension = std::ranges::find_if(statement.extensions, isBody);
  if (extension == statement.extensions.end()) return std::nullopt;
  ScopLines lines(extension->text);
  const auto count = [&] {
    const std::string_view line = lines.next();
    size_t value = 0;
    std::from_chars(line.data(), line.data() + line.size(), value);
    return value;
  };
  if (extension->name == "extbody")
    for (size_t accesses = count(); accesses > 0 && !lines.next().empty();) --accesses;
  ScopBody body;
  if (count() > 0) body.iterators = wordsIn(lines.next());
  if (lines.next().empty()) return std::nullopt;
  body.text = withoutComments(lines.fromLastLine());
  return body;
}

std::vector<std::string> wordsOf(const std::vector<ScopExtension>& extensions,
                                 std::string_view name) {
  const auto found = std::ranges::find(extensions, name, &ScopExtension::name);
  return found == extensions.end() ? std::vector<std::string>() : wordsIn(found->text);
}

}  // namespace lw
