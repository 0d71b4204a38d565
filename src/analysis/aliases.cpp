#include "analysis/aliases.h"

#include <algorithm>

#include "analysis/subscripts.h"

namespace lw {
namespace {

bool isUnbounded(const Expr& access) {
  return std::ranges::any_of(access.operands, [](const Expr& e) { return !boundsOf(e); });
}

bool anyAccess(const Model& model, const std::function<bool(const Expr&)>& test) {
  return std::ranges::any_of(model.statements, [&](const Statement& statement) {
    return std::ranges::any_of(accessesOf(statement), test);
  });
}

/// The subscripts with which all statements name the array, if each instance has its own element.
std::optional<std::vector<Expr>> soleSubscriptsOf(const Model& model, const std::string& array) {
  std::optional<std::vector<Expr>> sole;
  for (const Statement& statement : model.statements) {
    for (const Expr& access : accessesOf(statement)) {
      if (access.name != array) continue;
      const auto isUsed = [&](const std::string& name) { return usesIndex(access, name); };
      if (isIndirect(access) || access.operands.size() < statement.iterators.size() ||
          !std::ranges::all_of(statement.iterators, isUsed) || (sole && sole != access.operands))
        return std::nullopt;
      sole = access.operands;
    }
  }
  return sole;
}

}  // namespace

bool roams(const Model& model, const Expr& access) {
  const auto isBoundedBy = [&](const Scan& scan) {
    return scan.forCaptures && std::ranges::any_of(access.operands, [&](const Expr& subscript) {
             const Span span = *boundsOf(subscript);
             return span.least.uses(scan.least) || span.least.uses(scan.most) ||
                    span.most.uses(scan.least) || span.most.uses(scan.most);
           });
  };
  return isIndirect(access) &&
         (isUnbounded(access) || std::ranges::any_of(model.scans, isBoundedBy));
}

Overlap overlapOf(const Model& model, const Expr& target, const Expr& access) {
  if (model.buffers.at(target.name).kind == Buffer::Kind::Array && roams(model, access)) {
    const bool areApart = target.name != access.name &&
                          findArray(model.region, target.name)->restricted &&
                          findArray(model.region, access.name)->restricted;
    return areApart ? Overlap::None : Overlap::Any;
  }
  const bool isSame =
      target.name == access.name || model.twins.contains({target.name, access.name});
  return isSame ? Overlap::Aligned : Overlap::None;
}

bool mayChange(const Model& model, const Expr& load) {
  return std::ranges::any_of(model.statements, [&](const Statement& statement) {
    return overlapOf(model, statement.target, load) != Overlap::None;
  });
}

bool isExclusive(const Model& model, const std::string& buffer) {
  return !anyAccess(model, [&](const Expr& access) {
    return std::ranges::any_of(model.statements, [&](const Statement& statement) {
      const Expr& target = statement.target;
      return (target.name == buffer) != (access.name == buffer) &&
             overlapOf(model, target, access) != Overlap::None;
    });
  });
}

void findTwins(Model& model, const std::set<std::string>& trusted) {
  for (const Array& output : model.region.arrays) {
    if (output.rowPointers || !isWritten(model, output.name)) continue;
    const auto subscripts = soleSubscriptsOf(model, output.name);
    if (!subscripts || subscripts->empty()) continue;
    for (const Array& input : model.region.arrays) {
      if (input.element != output.element || input.rowPointers || trusted.contains(input.name) ||
          (input.restricted && output.restricted) || isWritten(model, input.name) ||
          soleSubscriptsOf(model, input.name) != subscripts)
        continue;
      if (model.buffers.at(input.name).strides == model.buffers.at(output.name).strides)
        model.twins.emplace(output.name, input.name);
    }
  }
}

bool isReplayable(const Model& model) { return !anyAccess(model, isUnbounded); }

}  // namespace lw
