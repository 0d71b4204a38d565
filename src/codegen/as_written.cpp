#include "codegen/as_written.h"

#include "codegen/arguments.h"
#include "codegen/scalar_text.h"

namespace lw {
namespace {

class Writer {
 public:
  Writer(Code& code, const ScalarText& text) : code_(code), text_(text) {}

  void write(const Block& block) {
    for (const Stmt& stmt : block) std::visit([&](const auto& node) { write(node); }, stmt.node);
  }

 private:
  void write(const Declare& declare) { code_.line("{} {};", cName(declare.type), declare.name); }

  void write(const Assign& assign) {
    code_.line("{} = {};", assign.target.op == Op::Load ? text_(assign.target) : assign.target.name,
               text_(assign.value));
  }

  void write(const For& loop) {
    const std::string type = loop.declares ? fmt::format("{} ", cName(loop.counter.type)) : "";
    code_.open("for ({0}{1} = {2}; {3}; {1} += {4})", type, loop.counter.name, text_(loop.first),
               text_(loop.condition), loop.step);
    write(loop.body);
    code_.close();
  }

  void write(const If& branch) {
    code_.open("if ({})", text_(branch.condition));
    write(branch.then);
    if (!branch.otherwise.empty()) code_.otherwise();
    write(branch.otherwise);
    code_.close();
  }

  Code& code_;
  const ScalarText& text_;
};

}  // namespace

std::string printAsWritten(const Region& region, const std::string& name) {
  Code code;
  ScalarText text{.wraps = false};
  code.open("static int {}(lw_value *lw_arg, int lw_threads)", name);
  for (size_t s = 0; s < region.scalars.size(); ++s)
    code.line("{0} {1} = ({0}){2};", cName(region.scalars[s].type), region.scalars[s].name,
              slotOf(region, s));
  for (size_t a = 0; a < region.arrays.size(); ++a) {
    const Array& array = region.arrays[a];
    Layout& layout = text.layouts[array.name] = {{}, array.rowPointers};
    for (const Expr& stride : array.strides)
      layout.strides.push_back(stride.op == Op::Constant ? stride.bits : Affine::of(stride.name));
    code.line("{0}{1}{2} = ({0})lw_arg[{3}].p;", pointerType(array.element, array.rowPointers),
              array.restricted ? "__restrict " : "", array.name, region.arraySlot(a));
  }
  code.open("");
  Writer(code, text).write(region.body);
  code.close();
  for (size_t s = 0; s < region.scalars.size(); ++s)
    if (const Scalar& scalar = region.scalars[s]; scalar.written)
      code.line("{} = ({}){};", slotOf(region, s), heldType(scalar.type), scalar.name);
  code.line("return 1;");
  code.close();
  return code.text();
}

}  // namespace lw
