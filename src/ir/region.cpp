#include "ir/region.h"

#include <fmt/core.h>

namespace lw {
namespace {

void print(const Block& block, const std::string& indent, std::string& out) {
  const std::string deeper = indent + "  ";
  for (const Stmt& stmt : block) {
    out += indent;
    if (const auto* declare = std::get_if<Declare>(&stmt.node)) {
      out += fmt::format("{} {}{}\n", toString(declare->type), declare->name, boundsText(*declare));
    } else if (const auto* assign = std::get_if<Assign>(&stmt.node)) {
      out += fmt::format("{} = {}\n", toString(assign->target), toString(assign->value));
    } else if (const auto* loop = std::get_if<For>(&stmt.node)) {
      const std::string type = fmt::format("{} ", toString(loop->counter.type));
      if (loop->sharing) out += loop->sharing->forks ? "parallel " : "independent ";
      out += fmt::format("for ({0}{1} = {2}; {3}; {1} += {4})\n", loop->declares ? type : "",
                         loop->counter.name, toString(loop->first), toString(loop->condition),
                         loop->step);
      print(loop->body, deeper, out);
    } else if (std::holds_alternative<Fail>(stmt.node)) {
      out += "fail\n";
    } else {
      const auto& branch = std::get<If>(stmt.node);
      out += fmt::format("if ({})\n", toString(branch.condition));
      print(branch.then, deeper, out);
      if (!branch.otherwise.empty()) out += indent + "else\n";
      print(branch.otherwise, deeper, out);
    }
  }
}

}  // namespace

std::string boundsText(const Declare& declare) {
  std::string text;
  for (const int64_t extent : declare.extents) text += fmt::format("[{}]", extent);
  return text;
}

void forEach(const Block& block, const std::function<void(const Stmt&)>& visit) {
  for (const Stmt& stmt : block) {
    visit(stmt);
    if (const auto* loop = std::get_if<For>(&stmt.node)) forEach(loop->body, visit);
    if (const auto* branch = std::get_if<If>(&stmt.node)) {
      forEach(branch->then, visit);
      forEach(branch->otherwise, visit);
    }
  }
}

std::string toString(const Region& region) {
  std::string out;
  for (const Scalar& scalar : region.scalars) {
    const char* role = !scalar.written ? "input" : scalar.liveOut ? "output" : "scratch";
    out += fmt::format("{} {} {}\n", role, toString(scalar.type), scalar.name);
  }
  for (const Array& array : region.arrays) {
    out += fmt::format("{} {}{} {}", array.rowPointers ? "rows" : "array",
                       array.restricted ? "restrict " : "", toString(array.element), array.name);
    for (const Expr& stride : array.strides) out += fmt::format("[*{}]", toString(stride));
    out += "\n";
  }
  print(region.body, "", out);
  return out;
}

}  // namespace lw
