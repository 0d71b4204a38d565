#include "triton/emit/instance_text.h"

#include <fmt/format.h>

#include <cctype>

#include "codegen/dispatch.h"
#include "codegen/vector_helpers.h"
#include "triton/emit/block_nest.h"
#include "triton/emit/lane_functions.h"
#include "triton/lower/elements.h"

namespace lw::triton {
namespace {

constexpr std::string_view kPrelude =
#include "embedded/engine.inc"
    ;
constexpr std::string_view kRuntime =
#include "embedded/instance.inc"
    ;

std::string literalOf(const std::string& text) {
  std::string literal = "\"";
  for (const unsigned char c : text)
    literal += std::isalnum(c) || c == ' ' ? std::string(1, static_cast<char>(c))
                                           : fmt::format("\\{:03o}", c);
  return literal + "\"";
}

std::string valueFrom(const Origin& origin, bool isReal) {
  const size_t index = origin.index;
  switch (origin.kind) {
    case Origin::Kind::Argument:
      return fmt::format("lw_slots[{}].{}", index, isReal ? "real" : "whole");
    case Origin::Kind::Address: return fmt::format("lw_slots[{}].whole", index);
    case Origin::Kind::FirstByte: return fmt::format("lw_slots[{}].first", index);
    case Origin::Kind::EndByte: return fmt::format("lw_slots[{}].end", index);
    case Origin::Kind::ProgramId: return fmt::format("lw_id[{}]", index);
    case Origin::Kind::ProgramCount: return fmt::format("lw_this->grid[{}]", index);
    default: return "lw_this->zero";
  }
}

class InstanceWriter {
 public:
  InstanceWriter(const Instance& instance, const InstanceOptions& options)
      : instance_(instance), options_(options) {}

  KernelText write() && {
    declareMemory();
    for (const Notice& notice : instance_.notices) notices_.push_back(literalOf(notice.text));
    if (!notices_.empty())
      code_.line("static const char *const lw_notices[] = {{{}}};", fmt::join(notices_, ", "));
    writePrograms();
    code_.open(
        "__attribute__((visibility(\"default\"))) void {}(lw_launch *lw_this, long lw_first, "
        "long lw_end, char *lw_scratch_bytes)",
        kProgramsSymbol);
    code_.line("const lw_slot *lw_slots = lw_this->slots;");
    code_.line("lw_instances({});", fmt::join(arguments_, ", "));
    code_.close();
    const std::string own =
        std::string(kRuntime) + defineLaneFunctions(code_.text()) + code_.text();
    return {std::string(kPrelude) + defineVectorHelpers(identifiersIn(own)) + own, scratchBytes_};
  }

 private:
  /// Memory comes as parameters, where every compiler believes `restrict`.
  void declareMemory() {
    const auto pass = [&](const std::string& name, Type type, bool isExclusive,
                          std::string address) {
      parameters_.push_back(
          fmt::format("{} *{}{}", cName(type), isExclusive ? "__restrict " : "", name));
      arguments_.push_back(fmt::format("({} *)({})", cName(type), address));
      memory_.program.storage[name] = {
          .element = type, .layout = {{1}}, .isExclusive = isExclusive};
    };
    // What another thread may change under a lock must be read again after it.
    bool synchronises = false;
    forEach(instance_.region.body, [&](const Stmt& stmt) {
      const auto* assign = std::get_if<Assign>(&stmt.node);
      synchronises =
          synchronises ||
          (assign && (assign->value.name == "lw_lock" || assign->value.name == "lw_fence"));
    });
    for (const Array& array : instance_.region.arrays)
      pass(array.name, array.element, array.restricted && !synchronises,
           valueFrom(instance_.origins.at(array.name), false));
    for (const Stmt& stmt : instance_.region.body) {
      const auto* block = std::get_if<Declare>(&stmt.node);
      if (!block || block->extents.empty()) continue;
      pass(block->name, block->type, true, fmt::format("lw_scratch_bytes + {}", scratchBytes_));
      memory_.blocks.insert(block->name);
      // The gap keeps blocks whose sizes are powers of two out of each other's cache sets.
      scratchBytes_ += (block->extents[0] * bytesOf(block->type) / kCacheLine + 1) * kCacheLine;
    }
  }

  void writePrograms() {
    code_.open("LW_INSTANCES void lw_instances({})", fmt::join(parameters_, ", "));
    code_.line("const lw_slot *lw_slots = lw_this->slots;");
    const auto declareScalars = [&](bool ofProgram) {
      for (const Scalar& scalar : instance_.region.scalars)
        if (const Origin& origin = instance_.origins.at(scalar.name);
            (origin.kind == Origin::Kind::ProgramId) == ofProgram)
          code_.line("const {} {} = {};", cName(scalar.type), scalar.name,
                     valueFrom(origin, isFloat(scalar.type)));
    };
    declareScalars(false);
    code_.open("LW_EACH_PROGRAM(lw_id, lw_first, lw_end)");
    declareScalars(true);
    write(instance_.region.body);
    code_.close(2);
  }

  void write(const Block& block) {
    for (const Stmt& stmt : block) std::visit([&](const auto& node) { write(node); }, stmt.node);
  }

  void write(const Declare& declare) {
    if (declare.extents.empty()) code_.line("{} {} = 0;", cName(declare.type), declare.name);
  }

  void write(const Assign& assign) {
    if (assign.target.name == kNoResult) return code_.line("{};", text_(assign.value));
    code_.line("{} = {};", targetText(assign.target), text_(assign.value));
  }

  void write(const For& loop) {
    if (loop.sharing) return writeBlockNest(code_, loop, memory_, options_);
    code_.open("for (long {0} = {1}; {2}; ++{0})", loop.counter.name, text_(loop.first),
               text_(loop.condition));
    // It may be waiting for a program that has failed.
    if (!notices_.empty()) code_.line("if (lw_has_failed()) return;");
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

  void write(const Fail& /*path*/) { code_.line("return;"); }

  const Instance& instance_;
  const InstanceOptions& options_;
  Code code_;
  ScalarText text_;
  InstanceMemory memory_;
  std::vector<std::string> parameters_ = {"lw_launch *lw_this", "long lw_first", "long lw_end"};
  std::vector<std::string> arguments_ = {"lw_this", "lw_first", "lw_end"};
  std::vector<std::string> notices_;
  int64_t scratchBytes_ = 0;
};

}  // namespace

KernelText printInstance(const Instance& instance, const InstanceOptions& options) {
  return InstanceWriter(instance, options).write();
}

std::string printStandaloneEntry(const Instance& instance, const KernelText& text,
                                 const std::string& name) {
  std::string parameters, slots;
  for (size_t p = 0; p < instance.parameters.size(); ++p) {
    const SsaValue& parameter = instance.parameters[p];
    const ElementKind& kind = ElementKind::named(parameter.element);
    parameters += parameter.isPointer ? fmt::format("{} *a{}, ", cName(kind.stored), p)
                                      : fmt::format("{} a{}, ", cName(kind.held), p);
    slots += fmt::format(
        fmt::runtime(isFloat(kind.held) && !parameter.isPointer ? "{{.real = a{}}}, "
                                                                : "{{.whole = (long)a{}}}, "),
        p);
  }
  Code code;
  code.open("int {}({}int grid_x, int grid_y, int grid_z)", name, parameters);
  code.line("const lw_slot slots[] = {{{}{{0}}}};", slots);
  code.line("return lw_launch_alone({}, slots, grid_x, grid_y, grid_z, {});", kProgramsSymbol,
            text.scratchBytes);
  code.close();
  return code.text();
}

}  // namespace lw::triton
