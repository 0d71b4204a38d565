#include "driver/completion.h"

#include <fmt/format.h>

namespace lw {
namespace {

// Where nothing is offered, as after `--` or a compiler, the shell completes the names of files.
constexpr const char* kScript = R"(_loopwright() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD - 1]}} earlier offers=
  local options='{options}' commands='{commands}'
  COMPREPLY=()
  for earlier in "${{COMP_WORDS[@]:1:$((COMP_CWORD - 1))}}"; do
    case $earlier in
      -- | cc | c++ | *gcc* | *g++* | *clang* | mpic*) return ;;
{own_options}    esac
  done
  [[ $before == = ]] && before=${{COMP_WORDS[COMP_CWORD - 2]}}
  [[ $word == = ]] && word=
  case $before in
{values}    *) if [[ $word == -* ]]; then offers=$options; else offers=$commands; fi ;;
  esac
  COMPREPLY=($(compgen -W "$offers" -- "$word"))
}}
complete -o default -F _loopwright loopwright
)";

}  // namespace

std::string completionScript(const Vocabulary& vocabulary, bool forZsh) {
  Words commands = {"gcc", "g++", "clang", "clang++"};
  std::string ownOptions, values;
  for (const auto& [command, options] : vocabulary.commands) {
    commands.push_back(command);
    ownOptions +=
        fmt::format("      {}) commands= options+=' {}' ;;\n", command, fmt::join(options, " "));
  }
  for (const auto& [option, words] : vocabulary.values)
    values += fmt::format("    {}) offers='{}' ;;\n", option, fmt::join(words, " "));
  return (forZsh ? "autoload -U +X bashcompinit && bashcompinit\n" : "") +
         fmt::format(fmt::runtime(kScript), fmt::arg("options", fmt::join(vocabulary.options, " ")),
                     fmt::arg("commands", fmt::join(commands, " ")),
                     fmt::arg("own_options", ownOptions), fmt::arg("values", values));
}

}  // namespace lw
