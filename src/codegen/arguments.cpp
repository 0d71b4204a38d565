#include "codegen/arguments.h"

#include "codegen/scalar_text.h"

namespace lw {

std::string slotOf(const Region& region, size_t scalar) {
  const Type type = region.scalars[scalar].type;
  return fmt::format("lw_arg[{}].{}", scalar, isFloat(type) ? toString(type) : "i");
}

std::string_view heldType(Type type) { return isFloat(type) ? cName(type) : "long"; }

std::string pointerType(Type element, bool rowPointers) {
  return fmt::format("{} *{}", cName(element), rowPointers ? "const *" : "");
}

void declareArray(Code& code, const Region& region, size_t array) {
  const Array& own = region.arrays[array];
  code.line("{0}{1} = ({0})lw_arg[{2}].p;", pointerType(own.element, own.rowPointers), own.name,
            region.arraySlot(array));
}

std::vector<Local> declareParameters(Code& code, const Model& model) {
  std::vector<Local> locals;
  for (size_t s = 0; s < model.region.scalars.size(); ++s) {
    const Scalar& scalar = model.region.scalars[s];
    if (model.buffers.contains(scalar.name)) continue;
    code.line("const {} {} = {};", heldType(scalar.type), scalar.name, slotOf(model.region, s));
    if (!scalar.written) locals.push_back({std::string(heldType(scalar.type)), scalar.name});
  }
  for (const auto& [name, value] : model.derived) {
    code.line("const long {} = {};", name, ScalarText()(value));
    locals.push_back({"long", name});
  }
  return locals;
}

}  // namespace lw
