#include "driver/compiler_options.h"

namespace lw {
namespace {

using enum CompilerOption::Form;
using enum CompilerOption::Effect;

constexpr unsigned kMachine = Probe | Code;
constexpr unsigned kLanguage = Probe | Parser | Code;

/// The longest name that matches wins. An option that takes the next word must be listed, or that
/// word would count as an input.
constexpr CompilerOption kOptions[] = {
    // What the command does.
    {"-c"},
    {"-S"},
    {"-E"},
    {"-fsyntax-only"},
    {"-o", Either},
    {"--output", Either},
    {"-x", Either},
    {"-M", Flag, NoCompilation},
    {"-MM", Flag, NoCompilation},
    {"-dM", Flag, NoCompilation},
    {"-###", Flag, NoCompilation},
    {"--help", Prefix, NoCompilation},
    {"--version", Flag, NoCompilation},
    {"-print-", Prefix, NoCompilation},

    // Most long options are other names for short ones, such as `--wrapv` for `-fwrapv`.
    {"--", Prefix, Unsupported},
    {"--debug", Prefix},
    {"--driver-mode=", Prefix, kMachine},
    {"--end-no-unused-arguments"},
    {"--no-system-header-prefix", Either},
    {"--no-warnings"},
    {"--pedantic", Prefix},
    {"--pipe"},
    {"--save-temps", Prefix},
    {"--start-no-unused-arguments"},
    {"--system-header-prefix", Either},
    {"--verbose"},
    // A response file that only the compiler can read.
    {"@", Prefix, Unsupported},

    // Dependency files.
    {"-MD"},
    {"-MMD"},
    {"-MF", Either},
    {"-MJ", Either},
    {"-MQ", Either},
    {"-MT", Either},

    // The preprocessor.
    {"-D", Either, Probe | Parser},
    {"-U", Either, Probe | Parser},
    {"--define-macro", Either, Probe | Parser},
    {"--undefine-macro", Either, Probe | Parser},
    {"-I", Either, Parser},
    {"--include-directory", Either, Parser},
    {"-iquote", Either, Parser},
    {"-include", Either, Parser},
    {"--include", Either, Parser},
    {"-imacros", Either, Parser},
    {"--imacros", Either, Parser},
    {"-trigraphs", Flag, Parser},
    {"-isystem", Either, Probe},
    {"-isystem-after", Either, Probe},
    {"-cxx-isystem", Either, Probe},
    {"-stdlib++-isystem", Either, Probe},
    {"-idirafter", Either, Probe},
    {"--include-directory-after", Either, Probe},
    {"-iwithsysroot", Either, Probe},
    {"-iprefix", Either, Probe},
    {"-iwithprefix", Either, Probe},
    {"-iwithprefixbefore", Either, Probe},
    {"-imultilib", Either, Probe},
    {"-imultiarch", Either, Probe},
    {"-nobuiltininc", Flag, Probe},
    {"-nostdinc", Prefix, Probe},
    {"-nostdlibinc", Flag, Probe},
    {"-stdlib=", Prefix, Probe},
    {"--stdlib", Either, Probe},
    {"-undef", Flag, Probe},
    {"-A", Either, Unsupported},
    {"-I-", Flag, Unsupported},
    {"-include-pch", Value, Unsupported},
    {"-fpreprocessed", Flag, Unsupported},
    {"-traditional", Prefix, Unsupported},
    {"-ivfsoverlay", Either, Unsupported},
    {"-working-directory", Either, Unsupported},
    {"-Xclang", Value, Unsupported},
    {"-Xpreprocessor", Value, Unsupported},

    // The toolchain.
    {"-B", Either, kMachine},
    {"-isysroot", Either, kMachine},
    {"--sysroot", Either, kMachine},
    {"-specs", Either, kMachine},
    {"--specs", Either, kMachine},
    {"-target", Value, kMachine},
    {"--target=", Prefix, kMachine},
    {"--gcc-", Prefix, kMachine},
    {"--config", Either, kMachine},
    {"-resource-dir", Either, kMachine},

    // The language.
    {"-ansi", Flag, kMachine},
    {"-std=", Prefix, kMachine},
    {"--std", Either, kMachine},
    {"-pthread", Flag, kMachine},
    {"-fchar8_t", Flag, kLanguage},
    {"-fno-char8_t", Flag, kLanguage},
    {"-fexceptions", Flag, kLanguage},
    {"-fno-exceptions", Flag, kLanguage},
    {"-fgnu89-inline", Flag, kLanguage},
    {"-fno-gnu89-inline", Flag, kLanguage},
    {"-fms-extensions", Flag, kLanguage},
    {"-fno-ms-extensions", Flag, kLanguage},
    {"-fno-builtin", Prefix, kLanguage},
    {"-fsemantic-interposition", Flag, kLanguage},
    {"-fshort-enums", Flag, kLanguage},
    {"-fno-short-enums", Flag, kLanguage},
    {"-fshort-wchar", Flag, kLanguage},
    {"-fno-short-wchar", Flag, kLanguage},
    {"-m32", Flag, kLanguage},
    {"-m64", Flag, kLanguage},
    {"-mlong-double-", Prefix, kLanguage},
    {"-mms-bitfields", Flag, kLanguage},
    {"-mno-ms-bitfields", Flag, kLanguage},
    {"-fpack-struct", Prefix, kLanguage | Unsupported},  // It would pack our own structs too.
    {"-fnon-call-exceptions", Flag, Unsupported},
    {"-fwide-exec-charset=", Prefix, Unsupported},
    {"-fexec-charset=", Prefix, Unsupported},
    {"-fsso-struct=", Prefix, Unsupported},
    {"-nostdlib", Flag, Unsupported},

    // Arithmetic.
    {"-ffp-eval-method=double", Flag, Unsupported},
    {"-ffp-eval-method=extended", Flag, Unsupported},
    {"-ffp-exception-behavior=maytrap", Flag, Unsupported},
    {"-ffp-exception-behavior=strict", Flag, Unsupported},
    {"-ffp-model=strict", Flag, Unsupported},
    {"-fno-strict-float-cast-overflow", Flag, Unsupported},
    {"-frounding-math", Flag, Unsupported},
    {"-fsignaling-nans", Flag, Unsupported},
    {"-fsingle-precision-constant", Flag, Unsupported},
    {"-ftrapv", Flag, Unsupported},

    // Lines are counted only if they run.
    {"--coverage", Flag, Unsupported},
    {"-coverage", Flag, Unsupported},
    {"-fcoverage-mapping", Flag, Unsupported},
    {"-ftest-coverage", Flag, Unsupported},

    // Machine code.
    {"-O", Prefix, kMachine},
    {"-f", Prefix, kMachine},
    {"-m", Prefix, kMachine},
    {"-mllvm", Value, Code},
    {"--param", Either, Code},
    {"-fnew-alignment", Value, kMachine},
    {"-meabi", Value, kMachine},
    {"-mthread-model", Value, kMachine},

    // The next word is for another tool or another processor.
    {"-Xanalyzer", Value},
    {"-Xarch_device", Value},
    {"-Xcuda-fatbinary", Value},
    {"-Xcuda-ptxas", Value},
    {"-Xoffload-linker", Value},
    {"-Xopenmp-target", Value},

    // These only report, or write files of their own.
    {"-fcallgraph-info", Prefix},
    {"-fcolor-diagnostics"},
    {"-fdebug-", Prefix},
    {"-fdebug-prefix-map=", Prefix},
    {"-fdiagnostics-", Prefix},
    {"-fdump-", Prefix},
    {"-ffile-prefix-map=", Prefix},
    {"-fmacro-prefix-map=", Prefix},
    {"-fmem-report"},
    {"-fopt-info", Prefix},
    {"-fprofile-", Prefix},
    {"-fsave-optimization-record", Prefix},
    {"-fstack-usage"},
    {"-ftime-", Prefix},
    {"-aux-info", Value},
    {"-dumpbase", Value},
    {"-dumpbase-ext", Value},
    {"-dumpdir", Value},
    {"--serialize-diagnostics", Value},

    // The assembler and the linker.
    {"-L", Either},
    {"-l", Either},
    {"-T", Either},
    {"-e", Value},
    {"-u", Value},
    {"-z", Value},
    {"-fuse-ld=", Prefix},
    {"--ld-path=", Prefix},
    {"--rtlib", Either},
    {"--shared"},
    {"--static", Prefix},
    {"--unwindlib=", Prefix},
    {"-wrapper", Value},
    {"-Xassembler", Value},
    {"-Xlinker", Value},
};

bool matches(const CompilerOption& option, std::string_view word) {
  if (!word.starts_with(option.name)) return false;
  const std::string_view rest = word.substr(option.name.size());
  if (rest.empty() || option.form == Prefix) return true;
  return option.form == Either && (!option.name.starts_with("--") || rest.starts_with('='));
}

}  // namespace

CompilerOption findCompilerOption(std::string_view word) {
  CompilerOption best;
  for (const CompilerOption& option : kOptions)
    if (matches(option, word) && option.name.size() > best.name.size()) best = option;
  return best;
}

}  // namespace lw
