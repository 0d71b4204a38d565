#pragma once

#include <string_view>

namespace lw {

/// What we need to know of an option of gcc or Clang. Every option reaches the compiler as it is.
struct CompilerOption {
  enum class Form {
    Flag,    ///< The word alone: `-c`.
    Prefix,  ///< Any word that starts so: `-O2`.
    Value,   ///< The word, then another: `-Xlinker X`.
    Either,  ///< A value, joined or in the next word: `-Ia`, `-I a`.
  };

  /// Who else must be given the option, and what it rules out.
  enum Effect : unsigned {
    Probe = 1,   ///< It may change the predefined macros or the system's header folders.
    Parser = 2,  ///< It changes how the source reads, and Clang spells it the same.
    Code = 4,    ///< It shapes machine code, so candidates are built with it.
    /// The source means something that regions cannot express, or that our parser cannot see.
    Unsupported = 8,
    NoCompilation = 16,  ///< The command looks at no function's body.
  };

  std::string_view name;
  Form form = Form::Flag;
  unsigned effects = 0;
};

/// The table's entry for a word that starts with a dash; one with no name if there is none.
CompilerOption findCompilerOption(std::string_view word);

}  // namespace lw
