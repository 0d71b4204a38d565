#include "codegen/memory_plan.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/aliases.h"
#include "schedule/storage.h"

namespace lw {
namespace {

constexpr int64_t kMostBytesOnStack = 2048;

}  // namespace

MemoryPlan::MemoryPlan(const Schedule& schedule, Program& program)
    : schedule_(schedule), program_(program) {
  const Model& model = *schedule.model;
  for (const Scalar& scalar : model.region.scalars) {
    taken_.insert(scalar.name);
    // A counter of the program's own keeps its name.
    if (scalar.written && !model.buffers.contains(scalar.name))
      variables_[scalar.name] = scalar.name;
  }
  for (const auto& entry : model.buffers) taken_.insert(entry.first);
  for (const auto& [name, buffer] : model.buffers) {
    if (buffer.kind == Buffer::Kind::Temporary)
      addTemporary(name, buffer);
    else
      program.storage[name] = {.element = buffer.element,
                               .layout = {buffer.strides, buffer.rowPointers},
                               .isExclusive = isExclusive(model, name)};
  }
}

const std::string& MemoryPlan::variableFor(const std::string& loop) {
  std::string& variable = variables_[loop];
  if (variable.empty()) {
    std::string base = loop;
    std::ranges::replace_if(base, [](char c) { return c == '/' || c == '\''; }, '_');
    variable = freshName(base);
  }
  return variable;
}

Expr MemoryPlan::contract(Expr load) const {
  if (!windows_.contains(load.name)) return load;
  for (size_t d = 0; d < load.operands.size(); ++d) {
    const Window& window = windows_.at(load.name)[d];
    load.operands[d] = window.isSingle ? indexOf(0) : shifted(load[d], -window.origin);
  }
  return load;
}

std::string MemoryPlan::addPack(const std::string& source, Type element,
                                const std::vector<int64_t>& extents, bool perThread) {
  std::string name = freshName(source + "_pack");
  addStorage(name, element, {extents.begin(), extents.end()}, perThread);
  program_.storage.at(name).isPack = true;
  return name;
}

Expr MemoryPlan::Copy::elementFor(const Expr& load) const {
  Expr element = load;
  element.name = name;
  for (size_t d = 0; d < origin.size(); ++d) element.operands[d] = shifted(load[d], -origin[d]);
  return element;
}

MemoryPlan::Copy MemoryPlan::addCopy(const std::string& buffer) {
  const Box box = hullOf(footprintOf(*schedule_.model, buffer));
  Copy copy{freshName(buffer + "_own")};
  std::vector<Affine> extents;
  for (size_t d = 0; d < box.first.size(); ++d) {
    copy.origin.push_back(define(fmt::format("{}_first{}", copy.name, d), box.first[d]));
    extents.push_back(define(fmt::format("{}_extent{}", copy.name, d), extentOf(box, d)));
  }
  addStorage(copy.name, schedule_.model->buffers.at(buffer).element, extents, true);
  program_.storage.at(copy.name).place = Storage::Place::Heap;  // It outlives its thread's loop.
  return copy;
}

void MemoryPlan::addTemporary(const std::string& name, const Buffer& buffer) {
  const Lifetime lifetime = lifetimeOf(schedule_, name);
  std::vector<Window>& windows = windows_[name];
  std::vector<Affine> extents(buffer.extents.begin(), buffer.extents.end());
  windows.resize(extents.size());
  for (size_t d = extents.size(); d < lifetime.confinedBy.size(); ++d) {
    if (const Node* loop = lifetime.confinedBy[d]) {
      windows.push_back({Affine::of(variableFor(loop->name)) * loop->tile, loop->tile == 1});
      extents.emplace_back(loop->tile);
      continue;
    }
    const Box box = hullOf(footprintOf(*schedule_.model, name));
    windows.push_back({define(fmt::format("{}_first{}", name, d), box.first[d])});
    extents.push_back(define(fmt::format("{}_extent{}", name, d), extentOf(box, d)));
  }
  addStorage(name, buffer.element, extents, std::ranges::any_of(lifetime.loops, &Node::isThreaded));
  if (!lifetime.loops.empty())
    program_.storage.at(name).livesIn = variableFor(lifetime.loops.back()->name);
}

void MemoryPlan::addStorage(const std::string& name, Type element,
                            const std::vector<Affine>& extents, bool perThread) {
  Storage storage{.element = element, .size = 1, .perThread = perThread};
  storage.layout.strides.resize(extents.size());
  for (size_t d = extents.size(); d-- > 0;) {
    storage.layout.strides[d] = storage.size;
    const Affine& extent = extents[d];
    if (storage.size == 1)
      storage.size = extent;
    else if (storage.size.isConstant() && extent.isConstant())
      storage.size = storage.size * extent.constant;
    else
      storage.size = define(
          name + "_size", call("lw_product", Type::I64, {indexOf(storage.size), indexOf(extent)}));
  }
  const bool isSmall =
      storage.size.isConstant() && storage.size.constant <= kMostBytesOnStack / bytesOf(element);
  storage.place = isSmall ? Storage::Place::Stack : Storage::Place::Heap;
  program_.storage[name] = std::move(storage);
}

std::string MemoryPlan::freshName(std::string base) {
  if (base.starts_with("lw_")) base.insert(0, "v_");
  std::string name = base;
  for (int n = 2; !taken_.insert(name).second; ++n) name = fmt::format("{}{}", base, n);
  return name;
}

Affine MemoryPlan::define(const std::string& name, const Expr& value) {
  if (value.op == Op::Index) return value.index;
  program_.definitions.push_back({freshName(name), value});
  return Affine::of(program_.definitions.back().name);
}

}  // namespace lw
