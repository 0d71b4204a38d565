#include "codegen/survey.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/aliases.h"
#include "analysis/dependences.h"
#include "analysis/footprint.h"
#include "analysis/parameters.h"
#include "analysis/scans.h"
#include "codegen/scans_text.h"
#include "ir/uses.h"

namespace lw {
namespace {

class SurveyWriter {
 public:
  SurveyWriter(const Model& model, const std::string& name)
      : model_(model), region_(model.region), scans_(code_, model, name) {
    code_.open("LW_PLAIN int {}(const lw_value *lw_arg, lw_survey *lw_result)", name);
  }

  std::string write() && {
    declareParameters(code_, model_);
    declareWrittenScalars();
    writeWork();
    // With one thread a parallel loop runs in order, and programs that test for that rely on it.
    if (reliesOnOpenMp(model_)) code_.line("if (lw_result->threads < 2) return 0;");
    for (const Expr& assumption : model_.assumptions)
      code_.line("if (!{}) return 0;", ScalarText().operand(assumption));
    for (size_t c = 0; c < region_.cells.size(); ++c)
      code_.line(
          "if (!lw_add_box(lw_result, {0}, LW_WHOLE, lw_arg[{0}].p, {1}, 0, 0, LW_CELL{2})) "
          "return 0;",
          region_.cellSlot(c), region_.cells[c].bytes,
          region_.cells[c].written ? " | LW_WRITTEN" : "");
    if (!model_.scans.empty() || !model_.checks.empty())
      code_.line("const int lw_threads = lw_result->threads;");
    for (const Check& check : model_.checks) scans_.run(check);
    writeArrays(false);
    code_.line("if (!lw_result->for_capture) return 1;");
    writeArrays(true);
    code_.line("return 1;");
    code_.close();
    return scans_.definitions() + code_.text();
  }

 private:
  /// Assumptions may be about the values that they start with.
  void declareWrittenScalars() {
    for (size_t s = 0; s < region_.scalars.size(); ++s)
      if (const Scalar& scalar = region_.scalars[s]; model_.buffers.contains(scalar.name))
        code_.line("const {} {} = {};", heldType(scalar.type), scalar.name, slotOf(region_, s));
  }
  void writeWork() {
    std::vector<std::pair<const Statement*, int>> counts;
    for (const Statement& statement : model_.statements) {
      const auto known = std::ranges::find_if(counts, [&](const auto& entry) {
        return entry.first->domain == statement.domain &&
               entry.first->iterators == statement.iterators;
      });
      if (known == counts.end())
        counts.emplace_back(&statement, 1);
      else
        ++known->second;
    }
    for (const auto& [statement, count] : counts) {
      const Box box = iterationBox(*statement);
      std::vector<Expr> factors = {real(count, Type::F64)};
      for (size_t d = 0; d < box.first.size(); ++d) {
        const Expr* length = d == 0 ? lengthOfOutermostLoop(*statement) : nullptr;
        factors.push_back(cast(Type::F64, length ? *length : countFrom(box.first[d], box.last[d])));
      }
      const Expr work = chain(Op::Multiply, factors);
      code_.open("if ({})", ScalarText()(box.isOccupied));
      declareArrays(code_, model_, work);
      code_.line("lw_result->work += {};", textOfArrays(model_)(work));
      code_.close();
    }
  }

  /// If it depends on data that the program is sure to read before it changes any.
  const Expr* lengthOfOutermostLoop(const Statement& statement) const {
    const Limit* limit = limitOf(statement, statement.iterators[0]);
    if (hasErrorPath(region_.body)) return nullptr;
    const auto isArray = [&](const Expr& load) { return findArray(region_, load.name); };
    return limit && limit->outside.empty() && std::ranges::all_of(loadsOf(limit->value), isArray)
               ? &limit->value
               : nullptr;
  }

  /// Arrays that need fewer scans come first, so that each scan finds more of them in place.
  void writeArrays(bool roaming) {
    std::multimap<const Scan*, std::pair<size_t, std::vector<const Scan*>>> order;
    for (size_t a = 0; a < region_.arrays.size(); ++a) {
      std::vector<Expr> accesses;
      for (const Statement& statement : model_.statements)
        for (const Expr& access : accessesOf(statement))
          if (access.name == region_.arrays[a].name && roams(model_, access) == roaming)
            accesses.push_back(access);
      const std::vector<const Scan*> scans = scansBehind(model_, accesses);
      order.emplace(scans.empty() ? nullptr : scans.back(), std::pair(a, scans));
    }
    for (const auto& entry : order) {
      for (const Scan* scan : entry.second.second) writeScan(*scan);
      writeArray(entry.second.first, roaming);
    }
  }

  void writeScan(const Scan& scan) {
    if (!scanned_.insert(&scan).second) return;
    // If the loops might change the data that it follows, that data may be anything as yet.
    if (!scansBefore(model_, scan).empty()) code_.line("if (!lw_disjoint(lw_result)) return 0;");
    scans_.run(scan);
    code_.line("if ({0} < -{2}L || {1} > {2}L) return 0;", scan.least, scan.most,
               kLargestParameter);
  }

  std::string flagsOf(size_t number, bool roaming) const {
    if (roaming) return "LW_ROAMING";
    const Array& array = region_.arrays[number];
    std::string flags = isWritten(model_, array.name) ? "LW_WRITTEN" : "0";
    if (array.restricted) flags += " | LW_RESTRICT";
    std::string twin;
    for (const auto& [output, input] : model_.twins) {
      const size_t slot = region_.arraySlot(findArray(region_, output) - region_.arrays.data());
      if (output == array.name) return fmt::format("{} | LW_TWIN * {}", flags, slot + 1);
      if (input == array.name)
        twin += fmt::format("lw_arg[{}].p == lw_arg[{}].p ? {} : ", slot, region_.arraySlot(number),
                            slot + 1);
    }
    return twin.empty() ? flags : fmt::format("{} | LW_TWIN * ({}0)", flags, twin);
  }

  void writeArray(size_t number, bool roaming) {
    const Array& array = region_.arrays[number];
    const std::vector<Box> boxes = footprintOf(model_, array.name, roaming);
    if (boxes.empty()) return;
    const Box box = hullOf(boxes);
    const ScalarText text;
    std::vector<std::string> sides;
    sides.reserve(box.first.size());
    for (size_t d = 0; d < box.first.size(); ++d)
      sides.push_back(fmt::format("{{{}, {}, {}}}", text(box.first[d]), text(box.last[d]),
                                  toString(model_.buffers.at(array.name).strides[d])));

    code_.open("if ({})", text(box.isOccupied));
    if (!sides.empty()) code_.line("const lw_side lw_sides[] = {{{}}};", fmt::join(sides, ", "));
    code_.line("if (!{0}(lw_result, {1}, {2}lw_arg[{1}].p, {3}, {4}, {5}, {6})) return 0;  // {7}",
               array.rowPointers ? "lw_add_rows" : "lw_add_box", region_.arraySlot(number),
               array.rowPointers ? "" : "LW_WHOLE, ", bytesOf(array.element),
               sides.empty() ? "0" : "lw_sides", sides.size(), flagsOf(number, roaming),
               array.name);
    code_.close();
  }

  const Model& model_;
  const Region& region_;
  Code code_;
  ScanWriter scans_;
  std::set<const Scan*> scanned_;
};

}  // namespace

std::string printSurvey(const Model& model, const std::string& name) {
  return SurveyWriter(model, name).write();
}

}  // namespace lw
