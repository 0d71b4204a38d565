#include "frontend/body/objects.h"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/body/emitter.h"
#include "frontend/body/tidy.h"
#include "ir/certain.h"

namespace lw {
namespace {

/// Adds the objects that an expression loads, in the order in which it names them to the end.
void addLoads(const Expr& expr, std::vector<std::string>& names) {
  for (const Expr& operand : expr.operands) addLoads(operand, names);
  if (isLoad(expr) && std::ranges::count(names, expr.name) == 0) names.push_back(expr.name);
}

}  // namespace

std::vector<std::string> BoundRegion::namesUnder(const std::string& path) const {
  std::vector<std::string> names;
  for (const auto& [name, own] : paths)
    if (own == path || own.starts_with(path + ".")) names.push_back(name);
  return names;
}

Expr ObjectTable::access(const Place& place, Type type, int line) {
  auto object = std::ranges::find_if(objects_, [&](const Object& known) {
    return known.formula.empty() && known.place.hasSameBase(place);
  });
  if (object == objects_.end()) {
    objects_.push_back(
        {freeName(place.path), type, place, std::vector(place.dimensions.size(), false)});
    object = std::prev(objects_.end());
  }
  if (object->place.record.empty()) object->place.record = place.record;

  std::vector<Expr> subscripts;
  for (const Dimension& dimension : place.dimensions) {
    if (dimension.subscript) {
      if (dimension.bytes % bytesOf(type) != 0)
        throw Refusal(line, fmt::format("the elements of '{}' are not aligned", place.path),
                      "copy the data into an aligned array before the nest");
      object->subscripted[subscripts.size()] = true;
    }
    subscripts.push_back(dimension.subscript.value_or(integer(0)));
  }
  return load(object->name, type, std::move(subscripts));
}

Expr ObjectTable::derive(const std::string& name, Type type, const std::string& formula,
                         std::vector<Place> places, const std::string& condition) {
  const auto known = std::ranges::find(objects_, formula, &Object::formula);
  if (known != objects_.end()) return load(known->name, type, {});
  objects_.push_back({.name = freeName(name),
                      .type = type,
                      .formula = formula,
                      .condition = condition,
                      .sources = std::move(places)});
  return load(objects_.back().name, type, {});
}

void ObjectTable::noteStore(const Expr& target, Afterlife afterlife) {
  if (Object* object = find(target.name)) {
    object->written = true;
    object->afterlife = afterlife;
  }
}

void ObjectTable::noteCounter(const Expr& counter) {
  if (Object* object = find(counter.name)) object->isCounter = true;
}

BoundRegion ObjectTable::bind(Block body) {
  removeUnread(body);
  keepUsed(body);
  noteNeeds(body);
  noteCertain(body);
  restrictSiblings();
  forEachExpr(body, [&](Expr& expr) { expr = settle(expr); });

  for (const Object& object : objects_) {
    hoistPointers(object.place);
    for (const Place& source : object.sources) hoistPointers(source);
  }
  BoundRegion bound{.region = {.body = std::move(body)}};
  std::vector<std::string> bases;
  for (const Object& object : objects_) {
    const Place& place = object.place;
    if (object.formula.empty()) bound.paths[object.name] = place.path;
    if (isScalar(object)) {
      addScalar(object, bound);
    } else {
      if (place.isRegister)
        throw Refusal(0,
                      fmt::format("'{}' is a register variable that threads may share", place.path),
                      "drop the word `register`");
      bound.region.arrays.push_back(arrayOf(object, bound));
      bases.push_back(place.base());
    }
  }
  for (const auto& [a, b] : apart_) {
    hoistPointers(a);
    hoistPointers(b);
    require(fmt::format("(long){} != (long){}", a.spelling.address(), b.spelling.address()));
  }
  bound.arguments.insert(bound.arguments.end(), bases.begin(), bases.end());
  for (const auto& [address, cell] : cells_) {
    bound.region.cells.push_back(cell);
    bound.arguments.push_back(address);
  }
  bound.precondition = fmt::to_string(fmt::join(conditions_, " && "));

  return bound;
}

ObjectTable::Object* ObjectTable::find(const std::string& name) {
  const auto found = std::ranges::find(objects_, name, &Object::name);
  return found == objects_.end() ? nullptr : &*found;
}

std::string ObjectTable::freeName(const std::string& wanted) {
  return *names_.insert(firstFreeName(wanted.empty() ? "self" : wanted, names_)).first;
}

/// Leaves the objects in the order of their first uses.
void ObjectTable::keepUsed(Block& body) {
  std::vector<std::string> names;
  forEachExpr(body, [&](const Expr& expr) { addLoads(expr, names); });
  std::vector<Object> used;
  for (const std::string& name : names)
    if (const Object* object = find(name)) used.push_back(*object);
  objects_ = std::move(used);
}

void ObjectTable::noteNeeds(Block& body) {
  std::set<std::string> inIndex, steering;
  forEachExpr(body, [&](const Expr& expr) {
    forEach(expr, [&](const Expr& e) {
      if (e.op == Op::Select) addNames(e[0], steering);
      if (isLoad(e))
        for (const Expr& subscript : e.operands) addNames(subscript, inIndex);
    });
  });
  std::vector<const Assign*> assignments;
  forEachStmt(body, [&](const Stmt& stmt) {
    if (const auto* loop = std::get_if<For>(&stmt.node)) addNames(loop->condition, inIndex);
    if (const auto* branch = std::get_if<If>(&stmt.node)) addNames(branch->condition, steering);
    if (const auto* assign = std::get_if<Assign>(&stmt.node)) assignments.push_back(assign);
  });
  steering.insert(inIndex.begin(), inIndex.end());
  for (size_t known = 0; known != steering.size();) {
    known = steering.size();
    for (const auto* assign : assignments)
      if (assign->target.operands.empty() && steering.contains(assign->target.name))
        addNames(assign->value, steering);
  }
  for (Object& object : objects_) {
    if (steering.contains(object.name) && !isFloat(object.type)) object.need = Need::Condition;
    if (inIndex.contains(object.name)) object.need = Need::Index;
  }
}

void ObjectTable::noteCertain(const Expr& expr) {
  forEachCertain(expr, [&](const Expr& e) {
    const Object* object = isLoad(e) ? find(e.name) : nullptr;
    if (!object) return;
    for (const HoistedPointer& pointer : object->place.pointers) certain_.insert(pointer.key);
    for (const Place& source : object->sources)
      for (size_t i = 0; i + 1 < source.pointers.size(); ++i)
        certain_.insert(source.pointers[i].key);
  });
}

void ObjectTable::noteCertain(const Block& block) {
  for (const Stmt& stmt : block) {
    if (const auto* assign = std::get_if<Assign>(&stmt.node)) {
      for (const Expr* expr : {&assign->target, &assign->value}) noteCertain(*expr);
    } else if (const auto* loop = std::get_if<For>(&stmt.node)) {
      // A loop that is left early tests first whether it has been, which at first it has not.
      const Expr* test = &loop->condition;
      while (test->op == Op::And && Emitter::isJumpTest((*test)[0])) test = &(*test)[1];
      noteCertain(*test);
      noteCertain(loop->body);
    } else if (const auto* branch = std::get_if<If>(&stmt.node)) {
      noteCertain(branch->condition);
    }
  }
}

/// `p[i].x` and `p[i].y` never share an element, but they interleave, so a test of their ranges
/// would always fail. A region has one set of restricted arrays; if it is free, they take it.
void ObjectTable::restrictSiblings() {
  if (std::ranges::any_of(objects_, [](const Object& o) { return o.place.restricted; })) return;
  const auto written = std::ranges::find_if(
      objects_, [](const Object& o) { return o.written && !o.place.record.empty(); });
  if (written == objects_.end()) return;
  for (Object& object : objects_)
    object.place.restricted = object.place.record == written->place.record && !object.place.inUnion;
}

bool ObjectTable::isScalar(const Object& object) const {
  const Place& place = object.place;
  if (std::ranges::count(object.subscripted, true) > 0) return false;
  if (object.isCounter || !object.formula.empty()) return true;
  // A written scalar is stored back even if the loops made no store, which others could notice.
  if (object.written)
    return place.isVariable && !place.reachable &&
           !(object.afterlife.isShared && object.afterlife.isRead);
  // `p` may point nowhere unless the loops use it, so `*p` and `p->x` are read early only if that
  // helps to tell which elements the loops touch.
  const HoistedPointer* pointer = place.nullablePointer();
  if (!pointer) return place.isVariable || place.isMember || object.need != Need::Late;
  return certain_.contains(pointer->key) &&
         object.need >= (place.isMember ? Need::Condition : Need::Index);
}

Expr ObjectTable::settle(const Expr& expr) {
  return rewrite(expr, [&](const Expr& part) -> std::optional<Expr> {
    const Object* object = isLoad(part) ? find(part.name) : nullptr;
    if (!object) return std::nullopt;
    if (isScalar(*object)) return variable(part.name, part.type);
    std::vector<Expr> subscripts;
    for (size_t i = 0; i < part.operands.size(); ++i)
      if (object->subscripted[i]) subscripts.push_back(settle(part[i]));
    return load(part.name, part.type, std::move(subscripts));
  });
}

void ObjectTable::addScalar(const Object& object, BoundRegion& bound) {
  const Place& place = object.place;
  bound.region.scalars.push_back(
      {object.name, object.type, object.written, object.written && object.afterlife.isRead});
  if (!object.formula.empty()) {
    if (!object.condition.empty()) require(object.condition);
    return bound.arguments.push_back(object.formula);
  }
  bound.arguments.push_back(place.spelling.number(object.type));
  followEarly(place.nullablePointer(), place.path);
  if (place.reachable) addCell(place.key, place.spelling, {bytesOf(object.type), object.written});
}

Array ObjectTable::arrayOf(const Object& object, BoundRegion& bound) {
  const Place& place = object.place;
  Array array{object.name, object.type, {}, !place.rowTable.empty(), place.restricted};
  for (size_t i = 0; i < place.dimensions.size(); ++i) {
    if (!object.subscripted[i]) continue;
    const Dimension& dimension = place.dimensions[i];
    if (dimension.bytes != 0) {
      const int64_t unit = array.rowPointers && i == 0 ? kPointerBytes : bytesOf(object.type);
      array.strides.push_back(integer(dimension.bytes / unit));
      // The user's compiler has the last word on a struct's layout.
      if (dimension.isRecord && !dimension.text.empty())
        require(fmt::format("sizeof({}) == {}", dimension.text, dimension.bytes));
    } else {
      // The type keeps the extent that it was declared with; the variable may have changed since.
      const std::string name = freeName(object.name + "_stride");
      bound.region.scalars.push_back({name, Type::I64});
      bound.arguments.push_back(fmt::format(
          "(sizeof({}) / (sizeof({})))", dimension.text,
          place.spelling.isNamed ? place.spelling.text : std::string(cName(object.type))));
      array.strides.push_back(variable(name, Type::I64));
    }
  }
  return array;
}

/// Lets the call site read the pointers that lead to a place.
void ObjectTable::hoistPointers(const Place& place) {
  for (const std::string& condition : place.layout) require(condition);
  const HoistedPointer* previous = nullptr;
  for (const HoistedPointer& pointer : place.pointers) {
    followEarly(previous, pointer.path);
    if (pointer.reachable) addCell(pointer.key, pointer.spelling, {kPointerBytes});
    previous = pointer.mayBeNull ? &pointer : nullptr;
  }
}

void ObjectTable::followEarly(const HoistedPointer* pointer, const std::string& path) {
  if (!pointer) return;
  if (!certain_.contains(pointer->key))
    throw Refusal(
        0, fmt::format("the pointer that leads to '{}' is followed only under a condition", path),
        "read the pointer into a local variable before the nest");
  require(pointer->spelling.pointer());
}

void ObjectTable::addCell(const std::string& key, const Spelling& spelling, Cell cell) {
  if (cellKeys_.insert(key).second) cells_.emplace_back(spelling.address(), cell);
}

void ObjectTable::require(const std::string& condition) {
  if (std::ranges::count(conditions_, condition) == 0) conditions_.push_back(condition);
}

}  // namespace lw
