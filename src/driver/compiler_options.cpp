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
    {"-idirafter", Either, Probe},
    {"-iprefix", Either, Probe},
    {"-iwithprefix", Either, Probe},
    {"-iwithprefixbefore", Either, Probe},
    {"-imultilib", Either, Probe},
    {"-nostdinc", Prefix, Probe},
    {"-stdlib=", Prefix, Probe},
    {"-undef", Flag, Probe},
    {"-A", Either, Unsupported},
    {"-I-", Flag, Unsupported},
    {"-include-pch", Value, Unsupported},
    {"-fpreprocessed", Flag, Unsupported},
    {"-traditional", Prefix, Unsupported},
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
    {"-fms-extensions", Flag, kLanguage},
    {"-fno-builtin", Prefix, kLanguage},
    {"-fpack-struct", Prefix, kLanguage},
    {"-fshort-enums", Flag, kLanguage},
    {"-fno-short-enums", Flag, kLanguage},
    {"-fshort-wchar", Flag, kLanguage},
    {"-m32", Flag, kLanguage},
    {"-m64", Flag, kLanguage},
    {"-mms-bitfields", Flag, kLanguage},
    {"-fexec-charset=", Prefix, Unsupported},
    {"-fsso-struct=", Prefix, Unsupported},
    {"-nostdlib", Flag, Unsupported},

    // Arithmetic.
    {"-ffp-model=strict", Flag, Unsupported},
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
    {"-wrapper", Value},
    {"-Xassembler", Value},
    {"-Xlinker", Value},
};

}  // namespace

CompilerOption findCompilerOption(std::string_view word) {
  CompilerOption best;
  for (const CompilerOption& option : kOptions) {
    const bool isWholeWord = option.form == Flag || option.form == Value;
    const bool matches = isWholeWord ? word == option.name : word.starts_with(option.name);
    if (matches && option.name.size() > best.name.size()) best = option;
  }
  return best;
}

}  // namespace lw
