#include "codegen/call_site.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "ir/uses.h"

namespace lw {
namespace {

/// The member of lw_value that holds a scalar of this type.
std::string_view memberFor(Type type) {
  return type == Type::F64 ? "lw_f64" : type == Type::F32 ? "lw_f32" : "lw_i";
}

/// One test at a time, as those of a generic lambda are settled later than those around it.
std::string printInstanceTests(const Call& call) {
  std::string text;
  for (const std::string& test : call.instanceTests)
    text += fmt::format("if constexpr ({}) ", test);
  return text;
}

/// A statement that jumps past the loops as written if a kernel ran.
std::string printCall(const Call& call, const std::string& site) {
  const std::string& name = call.name;
  const Region& region = call.region;
  std::string copyIn, copyBack;
  for (size_t slot = 0; slot < region.slotCount(); ++slot) {
    const std::string& argument = call.arguments.at(slot);
    if (slot >= region.scalars.size()) {
      copyIn += fmt::format("{}_arg[{}].lw_p = (void *)({}); ", name, slot, argument);
      continue;
    }
    const Scalar& scalar = region.scalars[slot];
    const std::string value = fmt::format("{}_arg[{}].{}", name, slot, memberFor(scalar.type));
    // A scratch variable may have no value yet, and LTO ignores the pragmas that say not to warn.
    const bool isScratch =
        scalar.written && !scalar.liveOut && firstUse(region.body, scalar.name) != FirstUse::Read;
    copyIn += fmt::format("{} = ({})({}); ", value, cName(scalar.type), isScratch ? "0" : argument);
    // The cast is for C++'s enumerations; the comma lets it be applied to a bit-field.
    if (scalar.written)
      copyBack += fmt::format("({0}) = (__typeof__((void)0, ({0}))){1}; ", argument, value);
  }

  const std::string enter =
      call.threads.empty() ? "lw_enter(" : fmt::format("lw_enter_with((int){}, ", call.threads);
  return printInstanceTests(call) +
         fmt::format(
             "{{ lw_value {0}_arg[{1}], *{0}_args = 0; "
             "if ({2}) {{ {3}{0}_args = {0}_arg; }} "
             "if ({4}{0}_describe(), {0}_args, &{5}_call)) {{ {6}goto {5}_done; }} }} ",
             name, std::max<size_t>(region.slotCount(), 1),
             call.precondition.empty() ? "1" : call.precondition, copyIn, enter, site, copyBack);
}

/// Hands `verify` the scalars that the loops as written have left, if there are any.
std::string printResults(const Call& call, const std::string& site) {
  std::string copies;
  for (size_t slot = 0; slot < call.region.scalars.size(); ++slot)
    if (const Scalar& scalar = call.region.scalars[slot]; scalar.written && scalar.liveOut)
      copies += fmt::format("{}_call.lw_results[{}].{} = ({})({}); ", site, slot,
                            memberFor(scalar.type), cName(scalar.type), call.arguments[slot]);
  if (copies.empty()) return "";
  return fmt::format("LW_QUIET {}{{ if ({}_call.lw_results) {{ {}}} }} LW_END_QUIET ",
                     printInstanceTests(call), site, copies);
}

/// Declares the ends of this thread's share. Unsigned arithmetic cannot overflow on the way.
std::string printShare(const TeamLoop& loop) {
  const auto [low, high] =
      loop.step > 0 ? std::pair("lw_first", "lw_bound") : std::pair("lw_bound", "lw_first");
  const std::string count = fmt::format(
      "{0} {2} {1} ? ((unsigned long){1} - (unsigned long){0}{3}) / {4} + 1 : 0", low, high,
      loop.reachesBound ? "<=" : "<", loop.reachesBound ? "" : " - 1", std::abs(loop.step));
  const auto counterAt = [&](std::string_view iteration) {
    return fmt::format("({})((unsigned long)lw_first + lw_own.{} * (unsigned long){}L)", loop.type,
                       iteration, loop.step);
  };
  return fmt::format(
      "const {0} lw_first = ({0})({1}), lw_bound = ({0})({2}); "
      "const lw_share lw_own = lw_share_of({3}); const int lw_team = lw_team_size(); "
      "const {0} {4} = {5}, {6} = {7}; ",
      loop.type, loop.first, loop.bound, count, kShareBegin, counterAt("lw_begin"), kShareEnd,
      counterAt("lw_end"));
}

/// The user's directive comes to stand on a loop with one iteration for each thread, and so keeps
/// its copies, its reductions and its barrier. In that iteration the thread runs its share.
CallSite aroundTeamLoop(const TeamLoop& loop, const CallSite& site) {
  const std::string& counter = loop.counter;
  const char sign = loop.step > 0 ? '+' : '-';
  const std::string step = std::abs(loop.step) == 1
                               ? std::string(2, sign) + counter
                               : fmt::format("{} {}= {}", counter, sign, std::abs(loop.step));
  return {.before = fmt::format("{{ LW_QUIET {}{}LW_END_QUIET ", printShare(loop),
                                loop.declaresCounter ? "" : "(void)sizeof(" + counter + "); "),
          .after = site.after + " }",
          .beforeHeader = fmt::format("for (int lw_turn = 0; lw_turn < lw_team; ++lw_turn) "
                                      "{}LW_QUIET {} {}; LW_END_QUIET LW_DROP(",
                                      site.before, loop.type, counter),
          .afterHeader = fmt::format(") for ({0} = {1}; {0} {2} {3}; {4})", counter, kShareBegin,
                                     loop.step > 0 ? '<' : '>', kShareEnd, step)};
}

}  // namespace

CallSite printCallSite(const std::vector<Call>& calls, const std::optional<TeamLoop>& team) {
  const std::string& site = calls.at(0).name;
  std::string before = fmt::format("{{ LW_QUIET lw_call {}_call = {{0, 0, 0, 0}}; ", site);
  std::string results;
  for (const Call& call : calls) {
    before += printCall(call, site);
    results += printResults(call, site);
  }
  // Braces keep the site one statement, and keep the loop's own indentation from looking wrong.
  const CallSite plain{
      before + "LW_END_QUIET { ",
      fmt::format(" }} {2}{0}_done: __attribute__((__unused__)); {1}(&{0}_call); }}", site,
                  team ? "lw_leave_share" : "lw_leave", results)};
  return team ? aroundTeamLoop(*team, plain) : plain;
}

}  // namespace lw
