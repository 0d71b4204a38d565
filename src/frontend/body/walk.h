#pragma once

#include <functional>
#include <set>
#include <string>

#include "ir/walk.h"

namespace lw {

int countParts(const Expr& expr, const std::function<bool(const Expr&)>& test);
int countParts(Stretch stretch, const std::function<bool(const Expr&)>& test);

/// A test for a Variable or a Load of that name.
std::function<bool(const Expr&)> isNamed(const std::string& name);
bool isLoad(const Expr& expr);
/// Whether this is a call that must not be dropped, as it may set errno.
bool setsErrno(const Expr& expr);

/// Whether evaluating it where the program does not could fail, or be noticed.
bool mayFail(const Expr& expr);

void addNames(const Expr& expr, std::set<std::string>& names);
bool usesAny(const Expr& expr, const std::set<std::string>& names);
/// The scalars and arrays that are stored to; counters among them.
std::set<std::string> namesStored(Stretch stretch);
std::set<std::string> namesDeclared(Stretch stretch);

}  // namespace lw
