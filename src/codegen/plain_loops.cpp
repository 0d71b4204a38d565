#include "codegen/plain_loops.h"

#include "analysis/sets.h"

namespace lw {

void PlainLoops::write(const Item& item, const Constraints& context) const {
  if (item.action) {
    if (isEmpty(join(context, item.action->domain))) return;
    const size_t braces = openGuard(simplify(item.action->domain, context));
    writeAction(*item.action);
    code.close(braces);
  } else if (const std::optional<Range> range = rangeOf(item, context)) {
    const size_t braces = openLoop(item, *range);
    for (const Item& child : item.children) write(child, range->known);
    code.close(braces);
  }
}

void PlainLoops::writeAction(const Action& action) const {
  code.line("{}{} = {};", action.guard ? "if (" + text(*action.guard) + ") " : "",
            text(action.target), text(action.value));
}

size_t PlainLoops::openGuard(const Constraints& guard) const {
  if (guard.empty()) return 0;
  code.open("if ({})", conditionText(guard));
  return 1;
}

size_t PlainLoops::openLoop(const Item& loop, const Range& range) const {
  const size_t braces = openGuard(range.guard);
  return braces + openLoop(loop.variable, text(range.first), text(range.last), loop.unrollFactor);
}

size_t PlainLoops::openLoop(const std::string& variable, const std::string& first,
                            const std::string& last, int unrollFactor) const {
  if (unrollFactor > 1) code.line("LW_PRAGMA(GCC unroll {})", unrollFactor);
  code.open("for (long {0} = {1}, lw_last = {2}; {0} <= lw_last; ++{0})", variable, first, last);
  return 1;
}

}  // namespace lw
