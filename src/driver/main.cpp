#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "driver/commands.h"
#include "driver/compiler_call.h"
#include "driver/completion.h"
#include "driver/requirements.h"
#include "driver/schedule_command.h"
#include "driver/script_commands.h"
#include "frontend/clang/parse.h"
#include "support/process.h"
#include "support/terminal.h"

namespace lw {
namespace {

constexpr const char* kUsage =
    R"(Makes marked loop nests of C and C++ fast, and keeps their results.

  loopwright [options] COMPILER ARGS...            build, as in `loopwright gcc -O3 app.c`
  loopwright explain [--json] FILE [-- FLAGS]
  loopwright emit FILE -o OUT [-- FLAGS]
  loopwright scan [--json] [-p BUILD_DIR] [FILE...] [-- FLAGS]
  loopwright profile [--json FILE] -- COMMAND...
  loopwright verify [--tolerance N] -- COMMAND...
  loopwright tune [options] -- COMMAND...
  loopwright tune [options] FILE.c [-- ARGS...]
  loopwright report [-o FILE]
  loopwright schedule INPUT [--slp] [-o OUT]
  loopwright recover SOURCE TARGET [--format FORMAT]
  loopwright apply SCRIPT INPUT -o OUT
  loopwright export SCRIPT INPUT --format FORMAT
  loopwright doctor [-- FLAGS]
  loopwright completion bash|zsh
)";

constexpr const char* kExamples = R"(Examples:
  loopwright gcc -O3 -march=native -fopenmp app.c -o app   optimise what `#pragma loopwright` marks
  make CC="loopwright --adopt=openmp gcc"                  optimise OpenMP loops, with no edit
  loopwright scan app.c                                    find loops worth marking
  loopwright explain app.c                                 see what was done, or why not
  loopwright tune --budget 30s --build make -- ./app       search on the program's real inputs
  loopwright verify -- ./app                               compare with the loops as written

Options may also stand in LOOPWRIGHT_FLAGS.)";

/// Our own words, and those that belong to the compiler or to the user's program.
class CommandLine {
 public:
  CommandLine() : app_(kUsage, "loopwright") {
    app_.set_version_flag("--version", "loopwright " LOOPWRIGHT_VERSION);
    app_.footer(kExamples);
    app_.option_defaults()->take_last();
    app_.fallthrough()->require_subcommand(0, 1);
    addBuildOptions();
    addTuningOptions();
    addCommands();
    addScheduleCommand();
    addScriptCommands();
  }

  /// Returns the exit status, or throws InputError or UsageError.
  int run(const Words& words) {
    const auto first = firstOperand(words);
    const bool isBuild = first != words.end() && !isCommand(*first);
    const auto rest = isBuild ? first : std::ranges::find(words, "--");
    try {
      app_.parse(Words(std::reverse_iterator(rest), words.rend()));
    } catch (const CLI::Success& request) {
      return app_.exit(request);
    } catch (const CLI::ParseError& error) {
      throw UsageError(error.what());
    }
    options_.adoption = Adoption::of(adopted_);
    if (options_.frozen && options_.pick.kind != Pick::Kind::Best)
      throw UsageError("--frozen goes only with --pick=best");
    return dispatch({rest + (rest != words.end() && *rest == "--"), words.end()});
  }

 private:
  CLI::Option* addOption(const char* name, const char* value, const char* meaning,
                         const std::function<void(const std::string&)>& set) {
    return app_.add_option_function(name, set, meaning)->type_name(value);
  }

  CLI::Option* addCount(const char* name, const char* meaning, std::optional<int>& count) {
    return app_.add_option(name, count, meaning)
        ->type_name("N")
        ->check(CLI::Range(1, 1 << 16).description(""));
  }

  void addList(const char* name, const char* value, const char* meaning, Words& list) {
    app_.add_option(name, list, meaning)
        ->type_name(value)
        ->delimiter(',')
        ->allow_extra_args(false)
        ->take_all();
  }

  CLI::App* addCommand(const char* name, const char* meaning, const char* example) {
    return app_.add_subcommand(name, meaning)
        ->footer(
            fmt::format("Example:\n  loopwright {} {}\n\n`loopwright --help` lists the options "
                        "that all commands share.",
                        name, example));
  }

  void addBuildOptions() {
    addOption("--pick", "PICK", "best (default), original or random:SEED",
              [this](const auto& text) { options_.pick = parsePick(text); });
    addOption("--fp", "MODE", "strict, reorder or fast; by default as the compiler's flags say",
              [this](const auto& text) { options_.fp = parseFpMode(text); });
    addOption("--target", "NAME[,NAME]",
              "sse2, avx, avx2, avx512, neon, sve, rvv or generic; by default as -march",
              [this](const auto& text) { parseTargets(text, options_); });
    addCount("--threads", "Threads to plan or tune for", options_.threads);
    addOption("--schedules", "FILE", "By default the nearest loopwright.schedules",
              [this](const auto& text) { options_.schedules = text; });
    app_.add_flag("--frozen", options_.frozen, "Fail if a marked region has no entry there");
    addList("--adopt", "WHAT", "Treat as marked the loops of openmp, or of these functions",
            adopted_);
    addList("--only", "REGION", "Take only these: a function, a file or FILE:LINE", options_.only);
    addList("--skip", "REGION", "Leave these as written", options_.skip);
    app_.add_flag("-q,--quiet", options_.quiet, "Print no remarks and no progress");
  }

  void addTuningOptions() {
    app_.option_defaults()->group("Options of tune");
    addOption("--budget", "TIME", "Wall time for searching; by default 60s",
              [this](const auto& text) { options_.budgetSeconds = parseDuration(text); });
    addOption("--build", "COMMAND", "A shell command that builds the program, run before and after",
              [this](const auto& text) { options_.build = text; });
    addCount("--jobs", "Candidates compiled at once", options_.jobs);
    app_.add_option("--seed", options_.seed, "Varies the order of the search")->type_name("N");
    app_.add_flag("--fresh", options_.fresh, "Take nothing from earlier trials");
    addOption("--stop-after", "TIME",
              "End each run of the program after that long; for profile and verify too",
              [this](const auto& text) { options_.stopAfterSeconds = parseDuration(text); });
    addOption("--runner", "RUNNER", "local (default), ssh:HOST[,HOST...] or slurm[:NODES]",
              [this](const auto& text) { options_.runner = text; });
    addOption("--runner-flags", "FLAGS", "More words for ssh or sbatch",
              [this](const auto& text) { options_.runnerFlags = splitArguments(text); });
    app_.option_defaults()->group("Options");
  }

  void addCommands() {
    CLI::App* explain = addCommand("explain", "Say what happens to each marked region, or why not",
                                   "app.c -- gcc -O3 -march=native -fopenmp -Iinclude");
    explain->add_option("FILE", file_, "A C or C++ source; the compiler's flags follow --")
        ->required();
    explain->add_flag("--json", asJson_, "Print JSON");

    CLI::App* emit =
        addCommand("emit", "Write source that builds without loopwright", "app.c -o app_fast.c");
    emit->add_option("FILE", file_, "A C or C++ source; the compiler's flags follow --")
        ->required();
    emit->add_option("-o,--output", output_, "The file to write, or -")->required();

    CLI::App* scan =
        addCommand("scan", "Rank the unmarked loops that are worth marking", "-p build");
    scan->add_option("FILE", files_,
                     "C or C++ sources; without -p, the compiler's flags follow --");
    scan->add_option("-p", file_, "The folder of compile_commands.json")->type_name("BUILD_DIR");
    scan->add_flag("--json", asJson_, "Print JSON");

    addCommand("profile", "Run the command after --, and report each region's time and sizes",
               "-- ./app input.txt")
        ->add_option("--json", output_, "Write the report to this file too");

    addCommand("verify", "Run the command after --, and compare each region with its loops",
               "-- ./app input.txt")
        ->add_option("--tolerance", tolerance_, "Allow that many times the usual rounding")
        ->type_name("N")
        ->check(CLI::PositiveNumber.description(""));

    addCommand("tune", "Search for the fastest scripts, and write loopwright.schedules",
               "--budget 2m --build make -- ./app input.txt")
        ->add_option("FILE", file_,
                     "A program to build; without it, the command after -- is tuned");

    addCommand("report", "Write a page about the last tuning in this folder", "-o tuning.html")
        ->add_option("-o,--output", output_, "The file to write, or -; by default report.html");

    addCommand("doctor", "Check the compilers, OpenMP and this installation",
               "-- clang -O3 -fopenmp");

    addCommand("completion", "Print a script that completes this command in a shell",
               "bash >> ~/.bashrc")
        ->add_option("SHELL", shell_)
        ->required()
        ->check(CLI::IsMember({"bash", "zsh"}));
  }

  void addScheduleCommand() {
    CLI::App* command =
        addCommand("schedule", "Run the polyhedral scheduler alone, and print its script and loops",
                   "kernel.c --slp");
    command
        ->add_option("INPUT", scheduling_.input, "OpenScop, or C; the compiler's flags follow --")
        ->required();
    command->add_option("-o,--output", scheduling_.output,
                        "Write the result too, as OpenScop or C");
    command->add_flag("--slp{weighted}", scheduling_.guide,
                      "Keep innermost what SLP vectorises; --slp=plain ignores locality");
    command->add_option("--fusion", scheduling_.fusion, "smart (default), max or min");
    command->add_flag("--as-written", scheduling_.asWritten,
                      "Start from the loops of C as they stand, not from their normal form");
  }

  void addScriptCommands() {
    const auto withOperands = [&](CLI::App* command, const char* first, const char* firstMeaning,
                                  const char* second) {
      command->add_option(first, request_.first, firstMeaning)->required();
      command->add_option(second, request_.second, "OpenScop, or C; the compiler's flags follow --")
          ->required();
      command->add_option("-o,--output", request_.output,
                          "The file to write; by default standard output");
      command->add_flag("--as-written", request_.asWritten,
                        "Start from the loops of C as they stand, not from their normal form");
      return command;
    };
    const char* formats = "script (default), json, clay, mlir, halide or tvm";
    const char* script = "A script, or its JSON";
    const char* unchecked = "Skip the check against the dependences";

    CLI::App* recover = withOperands(
        addCommand("recover", "Find a short script that turns one schedule into another",
                   "before.scop after.scop"),
        "SOURCE", "OpenScop, or C", "TARGET");
    recover->add_option("--format", request_.format, formats);
    recover->add_option("--alpha-priority", request_.alphaPriority, "schedule or primitive");
    recover->add_option("--beta-strategy", request_.betaStrategy, "maxfuse, maxsplit or isolate");
    recover->add_option("--beta-targeting", request_.betaTargeting, "statement, segment or group");
    recover->add_flag("--time", request_.timed, "Print the time taken on standard error");

    CLI::App* apply =
        withOperands(addCommand("apply", "Check a script, and write the result as OpenScop or C",
                                "steps.txt kernel.c -o tiled.c"),
                     "SCRIPT", script, "INPUT");
    apply->add_flag("--unchecked", request_.unchecked, unchecked);
    apply->add_flag("--normalise", request_.normalised, "Write 2d+1 form even for an empty script");

    CLI::App* exporter =
        withOperands(addCommand("export", "Check a script, and write it for another tool",
                                "steps.txt kernel.c --format mlir"),
                     "SCRIPT", script, "INPUT");
    exporter->add_option("--format", request_.format, formats);
    exporter->add_flag("--unchecked", request_.unchecked, unchecked);
  }

  bool isCommand(const std::string& word) {
    return !app_.get_subcommands([&](const CLI::App* command) { return command->check_name(word); })
                .empty();
  }

  /// The first word that is neither an option nor an option's value.
  Words::const_iterator firstOperand(const Words& words) const {
    auto word = words.begin();
    for (; word != words.end() && word->starts_with('-') && *word != "--"; ++word) {
      const CLI::Option* option = app_.get_option_no_throw(*word);
      if (option && option->get_items_expected_min() > 0 && word + 1 != words.end()) ++word;
    }
    return word;
  }

  int printCompletion() const {
    const auto optionsOf = [](const CLI::App& app) {
      Words names;
      for (const CLI::Option* option : app.get_options())
        for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
      return names;
    };
    Vocabulary vocabulary{
        .options = optionsOf(app_),
        .values = {{"--adopt", {"openmp"}},
                   {"--format", {"script", "json", "clay", "mlir", "halide", "tvm"}},
                   {"--fp", {"strict", "reorder", "fast"}},
                   {"--pick", {"best", "original", "random"}},
                   {"--runner", {"local", "ssh", "slurm"}},
                   {"--target", Target::names()},
                   {"completion", {"bash", "zsh"}}}};
    for (const CLI::App* command : app_.get_subcommands({}))
      vocabulary.commands[command->get_name()] = optionsOf(*command);
    fmt::print("{}", completionScript(vocabulary, shell_ == "zsh"));
    return 0;
  }

  int dispatch(const Words& rest) const {
    if (app_.got_subcommand("explain")) return runExplain(options_, *file_, rest, asJson_);
    if (app_.got_subcommand("emit")) return runEmit(options_, *file_, *output_, rest);
    if (app_.got_subcommand("scan")) return runScan(options_, file_, files_, rest, asJson_);
    if (app_.got_subcommand("profile")) return runProfile(options_, output_, rest);
    if (app_.got_subcommand("verify")) return runVerify(options_, tolerance_, rest);
    if (app_.got_subcommand("tune")) return runTune(options_, file_, rest);
    if (app_.got_subcommand("report")) return runReport(options_, output_.value_or("report.html"));
    if (app_.got_subcommand("schedule")) return runSchedule(options_, scheduling_, rest);
    if (app_.got_subcommand("recover")) return runRecover(options_, request_, rest);
    if (app_.got_subcommand("apply")) return runApply(options_, request_, rest);
    if (app_.got_subcommand("export")) return runExport(options_, request_, rest);
    if (app_.got_subcommand("doctor")) return runDoctor(options_, rest);
    if (app_.got_subcommand("completion")) return printCompletion();
    if (rest.empty()) throw UsageError("expected a compiler or a command");
    if (mayNeedRewriting(options_, rest)) return runCompiler(options_, rest);
    const std::string failure = become(rest);
    if (const std::optional<std::string> missing = missingCompiler(rest[0]))
      throw InputError(*missing);
    throw UsageError(fmt::format("'{}' is not a command, and cannot be run as a compiler: {}",
                                 rest[0], failure));
  }

  CLI::App app_;
  Options options_;
  std::optional<std::string> file_, output_;
  Words files_, adopted_;
  std::string shell_;
  bool asJson_ = false;
  int tolerance_ = 1;
  ScriptRequest request_;
  ScheduleRequest scheduling_;
};

int runTool(const Words& arguments) {
  if (!arguments.empty() && arguments[0] == "replay-worker")
    return runReplayWorker({arguments.begin() + 1, arguments.end()});
  if (!arguments.empty() && arguments[0] == "node-agent")
    return runNodeAgent({arguments.begin() + 1, arguments.end()});
  Words words = wordsOfVariable("LOOPWRIGHT_FLAGS");
  words.insert(words.end(), arguments.begin(), arguments.end());
  const int status = CommandLine().run(words);
  if (std::fflush(stdout) != 0) throw InputError("cannot write to standard output");
  return status;
}

}  // namespace
}  // namespace lw

int main(int argc, char** argv) {
  try {
    return lw::runTool({argv + 1, argv + argc});
  } catch (const lw::UsageError& error) {
    lw::printDiagnostic(
        fmt::format("loopwright: error: {}\nSee `loopwright --help`.", error.what()));
    return 2;
  } catch (const lw::SourceError& error) {
    lw::printDiagnostic(error.what());
    return 1;
  } catch (const std::exception& error) {
    lw::printDiagnostic(fmt::format("loopwright: error: {}", error.what()));
    return 1;
  }
}
