#pragma once

#include "driver/compiler_call.h"
#include "driver/options.h"
#include "frontend/clang/parse.h"
#include "support/toolchain.h"

namespace lw {

/// How a compiler reads and builds one source file.
struct Compilation {
  Dialect dialect;
  Toolchain toolchain;
};

/// The compiler ran, but did not answer as gcc or Clang does; mostly, it rejects one of the flags.
struct ProbeError : InputError {
  using InputError::InputError;
};

/// Asks the compiler for its predefined macros and header folders under the call's flags. Throws
/// ProbeError, or InputError if the compiler cannot be started.
Compilation probeCompiler(const Options& options, const CompilerCall& call,
                          const SourceFile& source);

/// What must follow the call's own flags for the compiler to keep to --fp.
Words flagsForFpMode(const Options& options, const CompilerCall& call);

/// Puts to the compiler the feature tests, such as `__has_attribute(x)`, that a parse left among
/// `names`. Returns whether there was a new one, in which case the file must be parsed again.
bool answerQuestions(const CompilerCall& call, const SourceFile& source,
                     const std::set<std::string>& names, Dialect& dialect);

}  // namespace lw
