#include "frontend/clang/transcript.h"

#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Pragma.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/StringExtras.h>

#include "frontend/clang/include_recorder.h"
#include "frontend/clang/parse_limits.h"
#include "frontend/clang/resources.h"
#include "frontend/other_pragmas.h"
#include "frontend/words.h"

namespace lw {
namespace {

using clang::SourceLocation;
using clang::Token;
namespace tok = clang::tok;

/// The first line, and those that backslashes join to it.
std::string logicalLine(llvm::StringRef text) {
  std::string joined;
  for (bool continues = true; continues;) {
    const auto [first, rest] = text.split('\n');
    llvm::StringRef line = first.rtrim();
    continues = line.consume_back("\\");
    joined += line;
    text = rest;
  }
  return llvm::StringRef(joined).trim().str();
}

/// Hands the pragmas that start with one word to a function.
class PragmaHook : public clang::PragmaHandler {
 public:
  using Handler = std::function<void(SourceLocation, const Token&)>;
  PragmaHook(llvm::StringRef word, Handler handler)
      : PragmaHandler(word), handler_(std::move(handler)) {}

  void HandlePragma(clang::Preprocessor&, clang::PragmaIntroducer introducer,
                    Token& first) override {
    handler_(introducer.Loc, first);
  }

 private:
  Handler handler_;
};

/// Builds the statement that stands for a marker's clauses.
class ClauseStatement {
 public:
  ClauseStatement(clang::Preprocessor& preprocessor, const std::vector<Token>& words,
                  Marker& marker)
      : preprocessor_(preprocessor), words_(words), location_(marker.location) {
    add({tok::kw_if, tok::l_paren});
    for (const Clause& clause : marker.clauses)
      for (const ClauseItem& item : clause.items)
        if (!item.object.empty())
          addOperand(item.object, item.members.empty() ? item.sections : std::vector<Section>());
    for (const ClauseValue* value : valuesOf(marker.clauses)) addOperand(value->tokens, {});
    addZero();
    add({tok::r_paren, tok::l_brace, tok::r_brace, tok::kw_else});
  }

  const std::vector<Token>& tokens() const { return tokens_; }

 private:
  void addOperand(TokenRange range, const std::vector<Section>& sections) {
    location_ = words_[range.begin].getLocation();
    add({tok::l_paren, tok::kw_void, tok::r_paren, tok::l_paren});
    tokens_.insert(tokens_.end(), &words_[range.begin], &words_[range.end]);
    for (const Section& section : sections) {
      tokens_.push_back(words_[section.bracket]);
      addZero();
      add({tok::r_square});
    }
    location_ = words_[range.end].getLocation();
    add({tok::r_paren, tok::comma});
  }

  void add(std::initializer_list<tok::TokenKind> kinds) {
    for (const tok::TokenKind kind : kinds) {
      Token& token = tokens_.emplace_back();
      token.startToken();
      token.setKind(kind);
      token.setLocation(location_);
      if (const char* keyword = tok::getKeywordSpelling(kind))
        token.setIdentifierInfo(preprocessor_.getIdentifierInfo(keyword));
    }
  }

  void addZero() {
    add({tok::numeric_constant});
    preprocessor_.CreateString("0", tokens_.back(), location_, location_);
  }

  clang::Preprocessor& preprocessor_;
  const std::vector<Token>& words_;
  SourceLocation location_;
  std::vector<Token> tokens_;
};

class Recorder : public clang::PPCallbacks {
 public:
  Recorder(clang::Preprocessor& preprocessor, Transcript& transcript)
      : preprocessor_(preprocessor),
        sources_(preprocessor.getSourceManager()),
        transcript_(transcript) {
    for (const char* word : {"loopwright", "scop", "endscop"})
      preprocessor.AddPragmaHandler(new PragmaHook(word, hook()));
    preprocessor.setTokenWatcher([this](const Token& token) { watch(token); });
  }

  /// By the first of these the parser has installed its own handlers.
  void FileChanged(SourceLocation, FileChangeReason, clang::SrcMgr::CharacteristicKind,
                   clang::FileID) override {
    if (!replacedHandlers_.empty()) return;
    replaceHandler("", std::make_unique<PragmaHook>("omp", hook()));
    // Clang wants a loop directly after these, where a marker's clauses may come first.
    for (const auto& [space, word] :
         {std::pair{"", "unroll"}, {"", "nounroll"}, {"GCC", "unroll"}, {"clang", "loop"}})
      replaceHandler(space, std::make_unique<clang::EmptyPragmaHandler>(word));
  }

  void PragmaDirective(SourceLocation location, clang::PragmaIntroducerKind introducer) override {
    inLoggedPragma_ = isLogged(location) && preprocessor_.getCurrentLexer();
    if (!inLoggedPragma_) return;
    const auto& lexer = static_cast<const clang::Lexer&>(*preprocessor_.getCurrentLexer());
    const llvm::StringRef rest(lexer.getBufferLocation(),
                               lexer.getBuffer().end() - lexer.getBufferLocation());
    LoggedToken& pragma = log(location, logicalLine(rest));
    pragma.kind = LoggedToken::Kind::Pragma;
    pragma.words = splitWords(pragma.text);
    pragma.line = sources_.getPresumedLineNumber(location);
    pragma.fromMacro = introducer != clang::PIK_HashPragma;
  }

  void MacroExpands(const Token& name, const clang::MacroDefinition&, clang::SourceRange,
                    const clang::MacroArgs*) override {
    const llvm::StringRef macro = name.getIdentifierInfo()->getName();
    if (macro != "__COUNTER__" && macro != "__LINE__") return;
    const clang::CharSourceRange range = sources_.getExpansionRange(name.getLocation());
    if (!isLogged(range.getBegin())) return;
    if (macro == "__LINE__" && sources_.getSpellingLineNumber(range.getBegin()) !=
                                   sources_.getSpellingLineNumber(range.getEnd()))
      transcript_.log.quirks[range.getBegin().getRawEncoding()].ambiguousLine = true;
    if (macro == "__COUNTER__" && !inOwnPragma_)
      transcript_.log.counterUses.insert(range.getBegin().getRawEncoding());
  }

 private:
  PragmaHook::Handler hook() {
    return [this](SourceLocation location, const Token& first) { readPragma(location, first); };
  }

  /// Handlers are removed by name and without being destroyed, now and when the parser goes.
  void replaceHandler(llvm::StringRef space, std::unique_ptr<clang::PragmaHandler> handler) {
    preprocessor_.RemovePragmaHandler(space, handler.get());
    preprocessor_.AddPragmaHandler(space, handler.get());
    replacedHandlers_.push_back(std::move(handler));
  }

  /// System headers are left out, unless a function includes one.
  bool isLogged(SourceLocation location) const {
    return braceDepth_ > 0 || !sources_.isInSystemHeader(sources_.getExpansionLoc(location));
  }

  LoggedToken& log(SourceLocation location, std::string text) {
    TokenLog& log = transcript_.log;
    log.byLocation[location.getRawEncoding()] = log.tokens.size();
    LoggedToken& entry = log.tokens.emplace_back(LoggedToken{.text = std::move(text)});
    entry.fromMacro = location.isMacroID();
    std::tie(entry.begin, entry.end) = bytesAt(preprocessor_, location);
    return entry;
  }

  void watch(const Token& token) {
    if (!transcript_.passedLimit)
      if (const std::optional<std::string> limit =
              limits_.count(token, transcript_.log.tokens.size()))
        transcript_.passedLimit = {token.getLocation(), *limit};
    if (!transcript_.passedLimit) return logToken(token);
    // The parser gives up at the end of a file. Should it read on, it meets another.
    auto end = std::make_unique<Token[]>(1);
    end[0].startToken();
    end[0].setKind(tok::eof);
    end[0].setLocation(token.getLocation());
    preprocessor_.EnterTokenStream(std::move(end), 1, /*DisableMacroExpansion=*/true,
                                   /*IsReinject=*/false);
  }

  void logToken(const Token& token) {
    if (token.isAnnotation() || token.isOneOf(tok::eof, tok::eod) || !isLogged(token.getLocation()))
      return;
    braceDepth_ += token.is(tok::l_brace) ? 1 : token.is(tok::r_brace) ? -1 : 0;
    const LoggedToken& entry = log(token.getLocation(), preprocessor_.getSpelling(token));
    if (entry.fromMacro && !survivesRereading(token))
      transcript_.log.quirks[entry.begin].unportableName = entry.text;
  }

  /// False for a macro's name within its own expansion, and for a name out of Clang's own headers.
  bool survivesRereading(const Token& token) const {
    if (token.isNot(tok::identifier)) return true;
    if (const clang::MacroInfo* macro = preprocessor_.getMacroInfo(token.getIdentifierInfo());
        macro && token.isExpandDisabled())
      return macro->isObjectLike() && macro->getNumTokens() == 1 &&
             macro->getReplacementToken(0).getIdentifierInfo() == token.getIdentifierInfo();
    return !sources_.getFilename(sources_.getSpellingLoc(token.getLocation()))
                .starts_with(clangResources());
  }

  /// The rest of a pragma's tokens, with macros expanded, and last the end of the line.
  std::vector<Token> lexPragma(const Token& first) {
    const unsigned counter = preprocessor_.getCounterValue();
    inOwnPragma_ = true;
    std::vector<Token> tokens{first};
    while (tokens.back().isNot(tok::eod)) preprocessor_.Lex(tokens.emplace_back());
    inOwnPragma_ = false;
    preprocessor_.setCounterValue(counter);
    return tokens;
  }

  /// What OpenMP says of a library's variables and functions holds in the user's loops too.
  void logSystemDirective(SourceLocation location, const Token& first) {
    if (preprocessor_.getSpelling(first) != "omp") return;
    const std::vector<std::string> words = wordsOf(lexPragma(first));
    LoggedToken& pragma = log(sources_.getExpansionLoc(location), llvm::join(words, " "));
    pragma.kind = LoggedToken::Kind::Pragma;
    pragma.words = words;
  }

  std::vector<std::string> wordsOf(const std::vector<Token>& line) const {
    std::vector<std::string> words;
    for (const Token& token : llvm::ArrayRef(line).drop_back())
      words.push_back(preprocessor_.getSpelling(token));
    return words;
  }

  void readPragma(SourceLocation location, const Token& first) {
    if (!inLoggedPragma_) return logSystemDirective(location, first);
    const size_t entry = transcript_.log.tokens.size() - 1;
    const std::vector<Token> tokens = lexPragma(first);
    LoggedToken& pragma = transcript_.log.tokens[entry];
    pragma.words = wordsOf(tokens);
    if (isOpenMp(pragma) && (pragma.words.size() < 2 || pragma.words[1] != "autotune")) return;

    pragma.kind = LoggedToken::Kind::Marker;
    pragma.end = pragma.fromMacro ? bytesAt(preprocessor_, first.getLocation()).second
                                  : tokens.back().getLocation().getRawEncoding();
    Marker marker{.token = entry, .location = location};
    for (const Token& token : tokens) marker.wordLocations.push_back(token.getLocation());
    try {
      parseMarker(pragma.words, marker);
    } catch (const DirectiveError& error) {
      transcript_.errors.push_back({marker.wordLocations[error.token], error.what()});
      return;
    }
    if (!marker.clauses.empty()) inject(ClauseStatement(preprocessor_, tokens, marker).tokens());
    transcript_.markers.push_back(std::move(marker));
  }

  static void parseMarker(const std::vector<std::string>& words, Marker& marker) {
    if (words[0] == "omp") {
      if (words.size() < 3 || words[2] != "for") throw DirectiveError(2, "expected 'for'");
      marker.clauses = parseClauses(words, 3);
    } else if (words[0] == "loopwright") {
      marker.kind = Marker::Kind::Loopwright;
      marker.clauses = parseClauses(words, 1);
    } else {
      marker.kind = words[0] == "scop" ? Marker::Kind::Scop : Marker::Kind::EndScop;
      if (words.size() > 1) throw DirectiveError(1, "'" + words[0] + "' takes no clauses");
    }
  }

  void inject(const std::vector<Token>& tokens) {
    auto stream = std::make_unique<Token[]>(tokens.size());
    std::ranges::copy(tokens, stream.get());
    for (const Token& token : tokens)
      transcript_.clauseLocations.insert(token.getLocation().getRawEncoding());
    // Passing them off as tokens seen before keeps them out of the log.
    preprocessor_.EnterTokenStream(std::move(stream), tokens.size(),
                                   /*DisableMacroExpansion=*/true, /*IsReinject=*/true);
  }

  clang::Preprocessor& preprocessor_;
  clang::SourceManager& sources_;
  Transcript& transcript_;
  std::vector<std::unique_ptr<clang::PragmaHandler>> replacedHandlers_;
  ParseLimits limits_;
  bool inLoggedPragma_ = false, inOwnPragma_ = false;
  int braceDepth_ = 0;
};

}  // namespace

void recordTranscript(clang::Preprocessor& preprocessor, Transcript& transcript) {
  preprocessor.addPPCallbacks(std::make_unique<Recorder>(preprocessor, transcript));
  preprocessor.addPPCallbacks(std::make_unique<IncludeRecorder>(preprocessor, transcript));
}

void checkMarkerPlacement(Transcript& transcript) {
  const TokenLog& log = transcript.log;
  const auto fail = [&](const Marker& marker, const char* message) {
    transcript.errors.push_back({marker.location, message});
  };
  constexpr const char* kUnclosed = "'#pragma scop' has no '#pragma endscop'";
  Marker* openScop = nullptr;
  for (Marker& marker : transcript.markers) {
    const size_t next = log.nextPlain(marker.token);
    const std::string word = next < log.tokens.size() ? log[next].text : "";
    switch (marker.kind) {
      case Marker::Kind::AutotuneFor:
        if (word != "for") fail(marker, "expected a 'for' loop after '#pragma omp autotune for'");
        break;
      case Marker::Kind::Loopwright:
        if (word != "for" && word != "while" && word != "do" && word != "{")
          fail(marker, "expected a loop or a block after '#pragma loopwright'");
        break;
      case Marker::Kind::Scop:
        if (const Marker* unclosed = std::exchange(openScop, &marker)) fail(*unclosed, kUnclosed);
        break;
      case Marker::Kind::EndScop:
        if (Marker* scop = std::exchange(openScop, nullptr))
          scop->endToken = marker.token;
        else
          fail(marker, "'#pragma endscop' has no '#pragma scop'");
        break;
    }
  }
  if (openScop) fail(*openScop, kUnclosed);
}

}  // namespace lw
