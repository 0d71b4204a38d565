#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <span>

#include "driver/commands.h"
#include "driver/compile_commands.h"
#include "driver/prospects.h"
#include "support/terminal.h"

namespace lw {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

std::string summaryOf(std::span<const std::string> plan) {
  constexpr size_t kMostShown = 5;
  return fmt::format("{}{}", fmt::join(plan.first(std::min(plan.size(), kMostShown)), ", "),
                     plan.size() > kMostShown ? ", and more" : "");
}

class Findings {
 public:
  explicit Findings(const Options& options) : options_(options) {}

  /// A file that cannot be read is passed over with a remark.
  void add(const CompileCommand& command, const SourceFile& source) {
    const WorkingFolder there(command.folder);
    try {
      const Translation translation =
          parseAsCompiler(options_, command.call, source, {.adoption = {.everyLoop = true}});
      if (translation.source.parseError) throw InputError(*translation.source.parseError);
      for (Prospect& prospect : prospectsIn(options_, translation)) {
        prospect.file = fs::proximate(prospect.file, home_);
        // Many files may include one header.
        if (seen_.emplace(prospect.file, prospect.line, prospect.function).second)
          (prospect.refusal ? refused_ : ranked_).push_back(std::move(prospect));
      }
      ++scanned_;
    } catch (const InputError& error) {
      printDiagnostic(
          fmt::format("{}: remark: the file is not scanned: {}", source.path, error.what()));
    }
  }

  void print(bool asJson) {
    if (scanned_ == 0) throw InputError("no C or C++ file could be scanned");
    std::ranges::stable_sort(ranked_, std::greater(), &Prospect::saving);
    std::ranges::stable_sort(refused_, std::greater(), &Prospect::depth);
    fmt::print("{}", asJson ? json() : text());
  }

 private:
  static int lineOfReason(const Prospect& loop) {
    return loop.refusal->line ? loop.refusal->line : loop.line;
  }

  std::string json() const {
    Json json = {{"loops", Json::array()}, {"refused", Json::array()}};
    const auto add = [&](const char* list, const Prospect& loop, const Json& more) {
      json[list].push_back(Json{{"file", loop.file},
                                {"line", loop.line},
                                {"function", loop.function},
                                {"depth", loop.depth}});
      json[list].back().update(more);
    };
    for (const Prospect& loop : ranked_)
      add("loops", loop,
          {{"work", loop.work}, {"score", loop.saving / ranked_[0].saving}, {"plan", loop.plan}});
    for (const Prospect& loop : refused_)
      add("refused", loop,
          {{"reason", loop.refusal->what()},
           {"reason_line", lineOfReason(loop)},
           {"advice", loop.refusal->advice}});
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
  }

  std::string text() const {
    std::string text = ranked_.empty() ? "No unmarked loop looks worth marking.\n"
                                       : "Worth marking, best first:\n";
    for (const Prospect& loop : ranked_)
      text += fmt::format("{}:{} in {}: {} deep, work about {:.0e}\n  {}\n", loop.file, loop.line,
                          loop.function, loop.depth, loop.work, summaryOf(loop.plan));
    if (!refused_.empty()) text += "\nNests that would be left as written:\n";
    for (const Prospect& loop : refused_) {
      text += fmt::format("{}:{} in {}: {} deep\n  line {}: {}\n", loop.file, loop.line,
                          loop.function, loop.depth, lineOfReason(loop), loop.refusal->what());
      if (!loop.refusal->advice.empty())
        text += fmt::format("  advice: {}\n", loop.refusal->advice);
    }
    return text;
  }

  const Options& options_;
  const fs::path home_ = fs::current_path();
  size_t scanned_ = 0;
  std::vector<Prospect> ranked_, refused_;
  std::set<std::tuple<std::string, int, std::string>> seen_;
};

}  // namespace

int runScan(const Options& options, const std::optional<fs::path>& build, const Words& files,
            const Words& flags, bool asJson) {
  if (!build && files.empty()) throw UsageError("scan needs files, or -p and a build folder");
  if (build && !flags.empty()) throw UsageError("with -p, the flags come from the build");
  std::vector<CompileCommand> commands;
  if (build)
    commands = readCompileCommands(*build);
  else
    for (const std::string& file : files)
      commands.push_back({fs::current_path(), callForFile(file, flags)});

  Findings findings(options);
  for (const CompileCommand& command : commands) {
    for (const SourceFile& source : command.call.sources) {
      const auto namesIt = [&](const std::string& file) {
        std::error_code absent;
        return fs::equivalent(file, command.folder / source.path, absent);
      };
      if (!build || files.empty() || std::ranges::any_of(files, namesIt))
        findings.add(command, source);
    }
  }
  findings.print(asJson);
  return 0;
}

}  // namespace lw
