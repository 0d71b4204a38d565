#pragma once

#include <string>
#include <vector>

#include "frontend/clang/syntax.h"

// All instantiations of a template share one text, so a call site must find out which it is in.

namespace lw {

/// The user's functions that have a body: the templates' patterns, and then all others and every
/// instantiation. A variable among them stands for the lambdas in its initialiser.
std::vector<const clang::DeclaratorDecl*> definitionsIn(const clang::TranslationUnitDecl& unit);

/// The arguments of the templates around a function, for people; empty outside templates.
std::string instanceName(const clang::FunctionDecl& function);

/// Constant expressions that, at `where` in the function's text, all hold in this instantiation
/// and in no other; outermost template first. Throws Refusal if an argument has no name there.
std::vector<std::string> instanceTests(const clang::FunctionDecl& function,
                                       clang::SourceLocation where);

}  // namespace lw
