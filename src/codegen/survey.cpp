#include "codegen/survey.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/footprint.h"
#include "codegen/arguments.h"
#include "codegen/scalar_text.h"

namespace lw {
namespace {

void writeWork(Code& code, const Model& model) {
  std::map<std::pair<Constraints, std::vector<std::string>>, int> counts;
  for (const Statement& statement : model.statements)
    ++counts[{statement.domain, statement.iterators}];
  for (const auto& [key, count] : counts) {
    const Box box = iterationBox({.iterators = key.second, .domain = key.first});
    std::vector<Expr> factors = {real(count, Type::F64)};
    for (size_t d = 0; d < box.first.size(); ++d)
      factors.push_back(cast(Type::F64, countFrom(box.first[d], box.last[d])));
    code.line("if ({}) lw_result->work += {};", ScalarText()(box.isOccupied),
              ScalarText()(chain(Op::Multiply, factors)));
  }
}

void writeArray(Code& code, const Model& model, size_t number) {
  const Array& array = model.region.arrays[number];
  const std::vector<Box> boxes = footprintOf(model, array.name);
  if (boxes.empty()) return;
  const Box box = hullOf(boxes);
  const ScalarText text;
  std::vector<std::string> sides;
  sides.reserve(box.first.size());
  for (size_t d = 0; d < box.first.size(); ++d)
    sides.push_back(fmt::format("{{{}, {}, {}}}", text(box.first[d]), text(box.last[d]),
                                toString(model.buffers.at(array.name).strides[d])));
  const std::string flags = fmt::format("{}{}", isWritten(model, array.name) ? "LW_WRITTEN" : "0",
                                        array.restricted ? " | LW_RESTRICT" : "");

  code.open("if ({})", text(box.isOccupied));
  if (!sides.empty()) code.line("const lw_side lw_sides[] = {{{}}};", fmt::join(sides, ", "));
  code.line("if (!{0}(lw_result, {1}, {2}lw_arg[{1}].p, {3}, {4}, {5}, {6})) return 0;  // {7}",
            array.rowPointers ? "lw_add_rows" : "lw_add_box", model.region.arraySlot(number),
            array.rowPointers ? "" : "LW_WHOLE, ", bytesOf(array.element),
            sides.empty() ? "0" : "lw_sides", sides.size(), flags, array.name);
  code.close();
}

}  // namespace

std::string printSurvey(const Model& model, const std::string& name) {
  const Region& region = model.region;
  Code code;
  code.open("LW_PLAIN int {}(const lw_value *lw_arg, lw_survey *lw_result)", name);
  declareParameters(code, model);
  writeWork(code, model);
  for (const Expr& assumption : model.assumptions)
    code.line("if (!{}) return 0;", ScalarText().operand(assumption));
  for (size_t a = 0; a < region.arrays.size(); ++a) writeArray(code, model, a);
  for (size_t c = 0; c < region.cells.size(); ++c)
    code.line(
        "if (!lw_add_box(lw_result, {0}, LW_WHOLE, lw_arg[{0}].p, {1}, 0, 0, LW_CELL{2})) "
        "return 0;",
        region.cellSlot(c), region.cells[c].bytes, region.cells[c].written ? " | LW_WRITTEN" : "");
  code.line("return 1;");
  code.close();
  return code.text();
}

}  // namespace lw
