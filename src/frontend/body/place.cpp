#include "frontend/body/place.h"

#include <fmt/core.h>

#include <algorithm>

#include "frontend/body/simplify.h"

namespace lw {

std::string Spelling::address() const {
  return isNamed ? "&" + text : offset == 0 ? text : fmt::format("({} + {})", text, offset);
}

// The runtime's lw_any types may alias anything.
std::string Spelling::number(Type type) const {
  return isNamed ? text : fmt::format("(*(lw_any_{} *){})", toString(type), address());
}

std::string Spelling::pointer() const {
  return isNamed ? text : fmt::format("(*(lw_any_pointer *){})", address());
}

bool Place::hasSubscripts() const {
  return std::ranges::any_of(dimensions,
                             [](const Dimension& d) { return d.subscript.has_value(); });
}

bool Place::hasSameBase(const Place& other) const {
  return key == other.key && local == other.local && isNull == other.isNull &&
         rowTable.empty() == other.rowTable.empty();
}

const HoistedPointer* Place::nullablePointer() const {
  return !pointers.empty() && pointers.back().mayBeNull ? &pointers.back() : nullptr;
}

std::string Place::base() const {
  if (!rowTable.empty()) return rowTable;
  const HoistedPointer* pointer = nullablePointer();
  if (!pointer || !isMember) return spelling.address();
  // To take the address of a member of `*p` is an error if `p` is null, as it may be for no
  // elements.
  return fmt::format("{} ? {} : 0", pointer->spelling.pointer(), spelling.address());
}

Place Place::member(const Member& member) const {
  Place result = *this;
  if (record.empty() && hasSubscripts()) result.record = key;
  result.key += "." + member.name;
  if (!member.label.empty()) result.path += path.empty() ? member.label : "." + member.label;

  const int64_t bytes = spelling.bytes != 0 ? spelling.bytes : member.recordBytes;
  const int64_t offset = spelling.offset + member.offset;
  if (!spelling.isNamed) {
    result.spelling.offset = offset;
  } else if (!member.isNameable) {
    result.layout.push_back(fmt::format("sizeof({}) == {}", spelling.text, bytes));
    result.spelling = {fmt::format("(char *)__builtin_addressof({})", spelling.text), false,
                       offset};
  } else if (member.isAnonymous) {
    result.spelling = {spelling.text, true, offset, bytes};
  } else {
    result.spelling = {spelling.text + "." + member.name};
  }

  result.inUnion |= member.inUnion;
  result.restricted &= !result.inUnion;
  result.isMember = result.reachable = true;
  result.isVariable = result.endsInDimension = false;
  return result;
}

Place Place::firstElement(Dimension dimension) const {
  Place result = *this;
  result.key += "[0]";
  if (spelling.isNamed) dimension.text = result.spelling.text += "[0]";
  result.dimensions.push_back(std::move(dimension));
  result.endsInDimension = result.reachable = true;
  result.isVariable = result.isMember = false;
  return result;
}

Place Place::hoisted(bool mayBeNull) const {
  Place result{.key = key,
               .path = path,
               .spelling = {spelling.pointer(), spelling.isNamed},
               .pointers = pointers,
               .layout = layout};
  result.pointers.push_back({key, path, spelling, reachable, mayBeNull});
  return result;
}

Place Place::rows() const {
  Place result = hoisted(true);
  result.pointers.pop_back();
  result.rowTable = base();
  result.dimensions = {dimensions.back()};
  return result;
}

Target flatMap(const Target& target, const std::function<Target(const Place&)>& next) {
  Target result;
  for (const Choice& outer : target) {
    Target inner = next(outer.place);
    inner.back().condition = truthValue(true);
    for (Choice& choice : inner) {
      if (&outer != &target.back())
        choice.condition = simplify(make(Op::And, {outer.condition, choice.condition}));
      result.push_back(std::move(choice));
    }
  }
  return result;
}

Expr chosen(const Target& target, const std::function<Expr(const Place&)>& value) {
  Expr result = value(target.back().place);
  for (auto choice = target.rbegin() + 1; choice != target.rend(); ++choice)
    result = make(Op::Select, {choice->condition, value(choice->place), std::move(result)});
  return result;
}

std::vector<Expr*> exprsIn(Target& target) {
  std::vector<Expr*> exprs;
  for (Choice& choice : target) {
    exprs.push_back(&choice.condition);
    for (Dimension& dimension : choice.place.dimensions)
      if (dimension.subscript) exprs.push_back(&*dimension.subscript);
  }
  return exprs;
}

}  // namespace lw
