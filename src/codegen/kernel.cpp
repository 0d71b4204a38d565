#include "codegen/kernel.h"

#include <algorithm>
#include <utility>

#include "codegen/functions.h"
#include "codegen/scans_text.h"
#include "codegen/thresholds.h"
#include "schedule/settle.h"

namespace lw {
namespace {

constexpr std::string_view kPrelude =
#include "embedded/prelude.inc"
    ;

Local pointerTo(const std::string& name, const Storage& storage) {
  return {pointerType(storage.element, storage.layout.rowPointers) +
              (storage.isExclusive ? "__restrict" : ""),
          name};
}

void declareArguments(Code& code, const Model& model, const Program& program,
                      std::vector<Local>& locals) {
  const Region& region = model.region;
  const auto isArgument = [&](const std::string& name) {
    const auto found = program.storage.find(name);
    if (found == program.storage.end() || found->second.place != Storage::Place::Argument)
      return false;
    locals.push_back(pointerTo(name, found->second));
    return true;
  };
  for (size_t s = 0; s < region.scalars.size(); ++s)
    if (const Scalar& scalar = region.scalars[s]; isArgument(scalar.name))
      code.line("{0} {1}[1] = {{({0}){2}}};", cName(scalar.type), scalar.name, slotOf(region, s));
  for (size_t a = 0; a < region.arrays.size(); ++a)
    if (isArgument(region.arrays[a].name)) declareArray(code, region, a);
}

/// Returns whether there is any.
bool allocateScratch(Code& code, const Program& program, std::vector<Local>& locals) {
  for (const auto& [name, value] : program.definitions) {
    code.line("const long {} = {};", name, ScalarText()(value));
    locals.push_back({"long", name});
  }
  std::vector<std::pair<std::string, const Storage*>> parts;
  for (const auto& [name, storage] : program.storage)
    if (storage.place == Storage::Place::Heap) parts.emplace_back(name, &storage);
  if (parts.empty()) return false;
  code.line("long lw_bytes = 0;");
  for (const auto& [name, storage] : parts) {
    const std::string count = storage->perThread
                                  ? fmt::format("lw_product({}, lw_threads)", spacingOf(*storage))
                                  : toString(storage->size);
    code.line("const long lw_at_{} = lw_reserve(&lw_bytes, {}, sizeof({}));", name, count,
              cName(storage->element));
  }
  code.line("void *lw_block;");
  code.line("char *lw_memory = lw_take(&lw_block, lw_bytes);");
  code.line("if (!lw_memory) return 0;");
  for (const auto& [name, storage] : parts) {
    code.line("{0} *{1} = ({0} *)(void *)(lw_memory + lw_at_{1});", cName(storage->element), name);
    locals.push_back(pointerTo(name, *storage));
  }
  return true;
}

void writeResults(Code& code, const Model& model) {
  for (size_t s = 0; s < model.region.scalars.size(); ++s) {
    const Scalar& scalar = model.region.scalars[s];
    const auto buffer = model.buffers.find(scalar.name);
    const auto exit = std::ranges::find(model.exitValues, scalar.name, &Definition::name);
    std::optional<Expr> value;
    if (exit != model.exitValues.end()) value = exit->value;
    if (buffer != model.buffers.end() && buffer->second.kind == Buffer::Kind::Scalar)
      value = load(scalar.name, scalar.type, {});
    if (value)
      code.line("{} = ({}){};", slotOf(model.region, s), heldType(scalar.type),
                ScalarText().operand(*value));
  }
}

}  // namespace

std::string kernelPrelude() { return std::string(kPrelude); }

std::string printKernel(const Schedule& schedule, const Target& target, const std::string& name,
                        bool thresholds) {
  if (!isSettled(schedule)) return printKernel(settled(schedule), target, name, thresholds);
  const Model& model = *schedule.model;
  const Program program = lower(schedule);
  Code entry;
  entry.open("LW_PLAIN int {}(lw_value *lw_arg, int lw_threads)", name);
  std::vector<Local> locals = declareParameters(entry, model);
  locals.push_back({"int", "lw_threads"});
  declareArguments(entry, model, program, locals);
  ScanWriter scans(entry, model, name);
  for (const Scan* scan : program.scans)
    std::ranges::move(scans.run(*scan), std::back_inserter(locals));
  const bool allocates = allocateScratch(entry, program, locals);
  const Functions functions = printFunctions(
      program, std::move(locals),
      {name, target, model.fp, thresholds ? thresholdsOf(schedule).workPerThread : 0});
  entry.line("{}", functions.call);
  if (allocates) entry.line("lw_free(lw_block);");
  writeResults(entry, model);
  entry.line("return 1;");
  entry.close();
  return scans.definitions() + functions.definitions + entry.text();
}

}  // namespace lw
