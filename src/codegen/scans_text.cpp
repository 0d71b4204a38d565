#include "codegen/scans_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/footprint.h"
#include "analysis/integer_reader.h"
#include "analysis/scans.h"
#include "codegen/loop_bounds.h"

namespace lw {
namespace {

/// A narrow value is compared as it is, which takes more lanes.
const Expr& narrowest(const Expr& value) { return keepsValue(value) ? narrowest(value[0]) : value; }

/// Returns the number of braces that it opened.
size_t openLoops(Code& code, const Scan& scan, const ScalarText& text, bool inOrder) {
  Item nest{.action = Action{.loops = scan.iterators, .domain = scan.domain}};
  for (size_t d = scan.iterators.size(); d-- > 0;)
    nest = {.children = {std::move(nest)}, .variable = scan.iterators[d]};
  const Box box = iterationBox({.iterators = scan.iterators, .domain = scan.domain});
  Expr work = real(1, Type::F64);
  for (size_t d = 0; d < box.first.size(); ++d)
    work = make(Op::Multiply, {work, cast(Type::F64, extentOf(box, d))});

  size_t braces = 0;
  Constraints known;
  for (const Item* loop = &nest; !loop->action; loop = loop->children.data(), braces += 2) {
    const std::optional<Range> range = rangeOf(*loop, known);
    if (!range) break;
    code.open("if ({})", range->guard.empty() ? "1" : conditionText(range->guard));
    code.line("const long lw_from = {}, lw_to = {};", text(range->first), text(range->last));
    if (scan.iterators.size() == 1 && !inOrder) {
      // One stream leaves much of the memory's bandwidth unused. These four may overlap.
      code.line("const long lw_quarter = (lw_to - lw_from + 4) / 4;");
      code.line("const long lw_rest = lw_to - lw_from + 1 - lw_quarter;");
      code.line(
          "const long lw_starts[] = {{0, lw_min(lw_quarter, lw_rest), lw_min(2 * lw_quarter, "
          "lw_rest), lw_rest}};");
      code.line("LW_SHARE_SCAN({})", text(work));
      code.open("for (long lw_step = 0; lw_step < lw_quarter; ++lw_step)");
      code.open("for (int lw_stream = 0; lw_stream < 4; ++lw_stream)");
      code.line("const long {} = lw_from + lw_starts[lw_stream] + lw_step;", loop->variable);
      ++braces;
    } else {
      if (loop == &nest && !inOrder) code.line("LW_SHARE_SCAN({})", text(work));
      code.open("for (long {0} = lw_from; {0} <= lw_to; ++{0})", loop->variable);
    }
    known = range->known;
  }
  const Constraints rest = simplify(scan.domain, known);
  code.open("if ({})", isEmpty(scan.domain) ? "0" : rest.empty() ? "1" : conditionText(rest));
  return braces + 1;
}

}  // namespace

ScanWriter::ScanWriter(Code& code, const Model& model, std::string name)
    : code_(code), model_(model), name_(std::move(name)) {}

std::vector<Local> ScanWriter::run(const Scan& scan) {
  const std::string function = fmt::format("{}_scan{}", name_, &scan - model_.scans.data());
  std::string parameters, arguments;
  for (const Scan* earlier : scansBefore(model_, scan)) {
    parameters += fmt::format(", long {}, long {}", earlier->least, earlier->most);
    arguments += fmt::format(", {}, {}", earlier->least, earlier->most);
  }
  define(scan, function, parameters, false);
  code_.line("const lw_span {0}_span = {1}(lw_arg, lw_threads{2});", scan.least, function,
             arguments);
  code_.line("const long {0} = {0}_span.least, {1} = {0}_span.most;", scan.least, scan.most);
  return {{"long", scan.least}, {"long", scan.most}};
}

void ScanWriter::run(const Check& check) {
  const std::string function = fmt::format("{}_check{}", name_, &check - model_.checks.data());
  define(check.scan, function, "", check.inOrder);
  code_.line("if ({}(lw_arg, lw_threads).most == 0) return 0;", function);
}

void ScanWriter::define(const Scan& scan, const std::string& function,
                        const std::string& parameters, bool inOrder) {
  const bool isOneValue = scan.low == scan.high && bytesOf(narrowest(scan.low).type) < 8;
  const Type type = isOneValue ? narrowest(scan.low).type : Type::I64;
  const auto valueOf = [&](const Expr& e) { return isOneValue ? narrowest(e) : cast(type, e); };
  const int bits = 8 * bytesOf(type) - (isUnsigned(type) ? 0 : 1);
  const ScalarText text = textOfArrays(model_);

  Code body;
  body.open("LW_SCAN lw_span {}(const lw_value *lw_arg, int lw_threads{})", function, parameters);
  declareParameters(body, model_);
  declareArrays(body, model_,
                make(Op::Select, {scan.guard.value_or(scan.low), scan.low, scan.high}));
  body.line("const {} lw_largest = {}L, lw_smallest = ~lw_largest;", cName(type),
            (uint64_t{1} << bits) - 1);
  body.line("{} lw_low = lw_largest, lw_high = lw_smallest;", cName(type));
  const size_t braces = openLoops(body, scan, text, inOrder);
  // Compilers vectorise a choice of values more readily than a conditional update.
  body.line("const int lw_counts = {};", scan.guard ? "!!" + text.operand(*scan.guard) : "1");
  body.line("const {} lw_a = lw_counts ? {} : lw_largest, lw_b = lw_counts ? {} : lw_smallest;",
            cName(type), text.operand(valueOf(scan.low)), text.operand(valueOf(scan.high)));
  body.line("lw_low = lw_a < lw_low ? lw_a : lw_low;");
  body.line("lw_high = lw_b > lw_high ? lw_b : lw_high;");
  if (inOrder) body.line("if (lw_counts) return lw_span_of(lw_low, lw_high);");
  body.close(braces);
  body.line("return lw_span_of(lw_low, lw_high);");
  body.close();
  definitions_ += body.text();
}

ScalarText textOfArrays(const Model& model) {
  ScalarText text;
  for (const auto& [name, buffer] : model.buffers)
    text.layouts[name] = {buffer.strides, buffer.rowPointers};
  return text;
}

void declareArrays(Code& code, const Model& model, const Expr& expr) {
  const std::vector<Expr> loads = loadsOf(expr);
  for (size_t a = 0; a < model.region.arrays.size(); ++a)
    if (std::ranges::count(loads, model.region.arrays[a].name, &Expr::name) > 0)
      declareArray(code, model.region, a);
}

}  // namespace lw
