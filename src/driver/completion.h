#pragma once

#include <map>
#include <string>

#include "driver/response_files.h"

namespace lw {

/// The words that a shell can offer.
struct Vocabulary {
  Words options;                          ///< Those that every command takes.
  std::map<std::string, Words> commands;  ///< With their own options.
  std::map<std::string, Words> values;    ///< Of the options that have a few.
};

/// A script for bash, or for zsh.
std::string completionScript(const Vocabulary& vocabulary, bool forZsh);

}  // namespace lw
