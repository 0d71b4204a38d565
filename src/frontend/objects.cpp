#include "frontend/objects.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/certain.h"

namespace lw {
namespace {

constexpr int64_t kPointerBytes = 8;

/// Visits the outermost expressions of every statement.
void forEachExpr(Block& block, const std::function<void(Expr&)>& visit) {
  for (Stmt& stmt : block) {
    if (auto* assign = std::get_if<Assign>(&stmt.node)) {
      visit(assign->target);
      visit(assign->value);
    } else if (auto* loop = std::get_if<For>(&stmt.node)) {
      for (Expr* expr : {&loop->counter, &loop->first, &loop->condition}) visit(*expr);
      forEachExpr(loop->body, visit);
    } else if (auto* branch = std::get_if<If>(&stmt.node)) {
      visit(branch->condition);
      forEachExpr(branch->then, visit);
      forEachExpr(branch->otherwise, visit);
    }
  }
}

void addCertainLoads(const Expr& expr, std::set<std::string>& names) {
  forEachCertain(expr, [&](const Expr& e) {
    if (e.op == Op::Load) names.insert(e.name);
  });
}

/// The objects that are used under no `if`, `?:`, `&&` or `||`.
void addCertainLoads(const Block& block, std::set<std::string>& names) {
  for (const Stmt& stmt : block) {
    if (const auto* assign = std::get_if<Assign>(&stmt.node)) {
      for (const Expr* expr : {&assign->target, &assign->value}) addCertainLoads(*expr, names);
    } else if (const auto* loop = std::get_if<For>(&stmt.node)) {
      for (const Expr* expr : {&loop->first, &loop->condition}) addCertainLoads(*expr, names);
      addCertainLoads(loop->body, names);
    } else if (const auto* branch = std::get_if<If>(&stmt.node)) {
      addCertainLoads(branch->condition, names);
    }
  }
}

std::string firstFreeName(std::string wanted,
                          const std::function<bool(const std::string&)>& isTaken) {
  std::ranges::replace(wanted, '.', '_');
  if (wanted.starts_with("lw_")) wanted.insert(0, "user_");
  std::string name = wanted;
  for (int copy = 2; isTaken(name); ++copy) name = fmt::format("{}_{}", wanted, copy);
  return name;
}

}  // namespace

std::vector<std::string> BoundRegion::namesUnder(const std::string& path) const {
  std::vector<std::string> names;
  for (const auto& [name, own] : paths)
    if (own == path || own.starts_with(path + ".")) names.push_back(name);
  return names;
}

bool Place::hasSubscripts() const {
  return std::ranges::any_of(dimensions,
                             [](const Dimension& d) { return d.subscript.has_value(); });
}

bool ObjectTable::Object::isScalar() const {
  if (std::ranges::count(subscripted, true) > 0) return false;
  if (isCounter) return true;
  // A written scalar is stored back even if the loops made no store, which others could notice.
  if (written)
    return place.isVariable && !place.reachable && !(afterlife.isShared && afterlife.isRead);
  // `p` may point nowhere unless the loops use it, so `*p` and `p->x` are read early only if they
  // must be.
  return place.isVariable || (place.isMember && place.pointer.empty()) || inIndex;
}

Expr ObjectTable::access(const Place& place, Type type, int line) {
  auto object = std::ranges::find_if(objects_, [&](const Object& known) {
    return known.place.text == place.text && known.place.rowTable == place.rowTable;
  });
  if (object == objects_.end()) {
    objects_.push_back(
        {outerName(place.path), place, type, std::vector(place.dimensions.size(), false)});
    object = std::prev(objects_.end());
  }
  if (object->place.record.empty()) object->place.record = place.record;

  std::vector<Expr> subscripts;
  for (const Dimension& dimension : place.dimensions) {
    if (dimension.subscript) {
      if (dimension.bytes % bytesOf(type) != 0)
        throw Refusal(line, fmt::format("the elements of '{}' are not aligned", place.path));
      object->subscripted[subscripts.size()] = true;
    }
    subscripts.push_back(dimension.subscript.value_or(integer(0)));
  }
  return load(object->name, type, std::move(subscripts));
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

void ObjectTable::hoistPointer(const Place& place) { addCell(place, {kPointerBytes}); }

std::string ObjectTable::declare(const std::string& wanted) {
  std::string name = firstFreeName(wanted, [&](const std::string& candidate) {
    return outerNames_.contains(candidate) || std::ranges::count(visibleLocals_, candidate) > 0;
  });
  localNames_.insert(name);
  visibleLocals_.push_back(name);
  return name;
}

BoundRegion ObjectTable::bind(Block body) {
  noteIndexUses(body);
  restrictSiblings();
  std::set<std::string> certain;
  addCertainLoads(body, certain);
  forEachExpr(body, [&](Expr& expr) { expr = settle(expr); });

  BoundRegion bound{.region = {.body = std::move(body)}};
  std::vector<std::string> bases;
  for (const Object& object : objects_) {
    bound.paths[object.name] = object.place.path;
    if (object.isScalar()) {
      addScalar(object, bound);
    } else {
      const Place& place = object.place;
      if (place.isRegister)
        throw Refusal(
            0, fmt::format("'{}' is a register variable that threads may share", place.path));
      bound.region.arrays.push_back(arrayOf(object, bound));
      bases.push_back("&" + (place.rowTable.empty() ? place.text : place.rowTable));
    }
  }
  checkFollowed(certain);
  bound.arguments.insert(bound.arguments.end(), bases.begin(), bases.end());
  for (const auto& [address, cell] : cells_) {
    bound.region.cells.push_back(cell);
    bound.arguments.push_back(address);
  }
  bound.precondition = fmt::to_string(fmt::join(conditions_, " && "));
  return bound;
}

void ObjectTable::checkFollowed(const std::set<std::string>& certain) const {
  for (const auto& [pointer, path] : followedEarly_) {
    const std::string pointee = pointer + "[0]";
    if (std::ranges::none_of(objects_, [&](const Object& object) {
          return certain.contains(object.name) && object.place.text.starts_with(pointee);
        }))
      throw Refusal(
          0,
          fmt::format("the pointer that leads to '{}' is followed only under a condition", path));
  }
}

ObjectTable::Object* ObjectTable::find(const std::string& name) {
  const auto found = std::ranges::find(objects_, name, &Object::name);
  return found == objects_.end() ? nullptr : &*found;
}

std::string ObjectTable::outerName(const std::string& wanted) {
  std::string name = firstFreeName(wanted, [&](const std::string& candidate) {
    return outerNames_.contains(candidate) || localNames_.contains(candidate);
  });
  outerNames_.insert(name);
  return name;
}

void ObjectTable::noteIndexUses(const Block& body) {
  const auto noteAll = [&](const Expr& index) {
    forEach(index, [&](const Expr& part) {
      if (Object* object = part.op == Op::Load ? find(part.name) : nullptr) object->inIndex = true;
    });
  };
  const auto noteSubscripts = [&](const Expr& expr) {
    if (expr.op == Op::Load) std::ranges::for_each(expr.operands, noteAll);
  };
  forEach(body, [&](const Stmt& stmt) {
    if (const auto* loop = std::get_if<For>(&stmt.node)) {
      noteAll(loop->first);
      noteAll(loop->condition);
    } else if (const auto* assign = std::get_if<Assign>(&stmt.node)) {
      forEach(assign->target, noteSubscripts);
      forEach(assign->value, noteSubscripts);
    }
  });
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

Expr ObjectTable::settle(const Expr& expr) {
  return rewrite(expr, [&](const Expr& part) -> std::optional<Expr> {
    if (part.op != Op::Load) return std::nullopt;
    const Object& object = *find(part.name);
    if (object.isScalar()) return variable(part.name, part.type);
    std::vector<Expr> subscripts;
    for (size_t i = 0; i < part.operands.size(); ++i)
      if (object.subscripted[i]) subscripts.push_back(settle(part[i]));
    return load(part.name, part.type, std::move(subscripts));
  });
}

void ObjectTable::addScalar(const Object& object, BoundRegion& bound) {
  bound.region.scalars.push_back(
      {object.name, object.type, object.written, object.written && object.afterlife.isRead});
  bound.arguments.push_back(object.place.text);
  addCell(object.place, {bytesOf(object.type), object.written});
}

Array ObjectTable::arrayOf(const Object& object, BoundRegion& bound) {
  const Place& place = object.place;
  Array array{object.name, object.type, {}, !place.rowTable.empty(), place.restricted};
  for (size_t i = 0; i < place.dimensions.size(); ++i) {
    if (!object.subscripted[i]) continue;
    const Dimension& dimension = place.dimensions[i];
    if (array.rowPointers && i == 0) {
      array.strides.push_back(integer(1));
    } else if (dimension.bytes != 0) {
      array.strides.push_back(integer(dimension.bytes / bytesOf(object.type)));
      // The user's compiler has the last word on a struct's layout.
      if (dimension.isRecord)
        require(fmt::format("sizeof({}) == {}", dimension.text, dimension.bytes));
    } else {
      // The type keeps the extent that it was declared with; the variable may have changed since.
      const std::string name = outerName(object.name + "_stride");
      bound.region.scalars.push_back({name, Type::I64});
      bound.arguments.push_back(
          fmt::format("(sizeof({}) / (sizeof({})))", dimension.text, place.text));
      array.strides.push_back(variable(name, Type::I64));
    }
  }
  return array;
}

void ObjectTable::addCell(const Place& place, Cell cell) {
  if (!place.pointer.empty()) {
    require(place.pointer);
    followedEarly_.emplace(place.pointer, place.path);
  }
  const std::string address = "&" + place.text;
  const auto isSame = [&](const auto& known) { return known.first == address; };
  if (place.reachable && std::ranges::none_of(cells_, isSame)) cells_.emplace_back(address, cell);
}

void ObjectTable::require(const std::string& condition) {
  if (std::ranges::count(conditions_, condition) == 0) conditions_.push_back(condition);
}

}  // namespace lw
