#include "frontend/body/locals.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "frontend/body/simplify.h"

namespace lw {
namespace {

constexpr size_t kMostChoices = 4;

Locals::Key keyOf(const Place& place) { return {*place.local, place.key}; }

bool hasSafeSubscripts(const Choice& choice) {
  return std::ranges::none_of(choice.place.dimensions, [](const Dimension& dimension) {
    return dimension.subscript && mayFail(*dimension.subscript);
  });
}

bool hasSameShape(const Place& a, const Place& b) {
  const auto isSubscripted = [](const Dimension& d) { return d.subscript.has_value(); };
  return a.hasSameBase(b) &&
         std::ranges::equal(a.dimensions, b.dimensions, {}, isSubscripted, isSubscripted);
}

}  // namespace

void forEachChoice(Emitter& emitter, std::span<const Choice> target,
                   const std::function<void(const Place&)>& lower) {
  if (target.size() == 1) return lower(target[0].place);
  emitter.add(If{target[0].condition, emitter.conditional([&] { lower(target[0].place); }),
                 emitter.conditional([&] { forEachChoice(emitter, target.subspan(1), lower); })});
}

Place Locals::create(const std::string& name, bool isIncidental,
                     std::optional<Emitter::Time> home) {
  objects_.push_back({home.value_or(emitter_.now()), isIncidental});
  return {.path = name, .local = objects_.size() - 1};
}

Expr Locals::number(const Place& place, Type type) {
  // Arrays are flat, so that a pointer may run from one row into the next.
  int64_t extent = 1;
  Expr subscript = integer(0);
  for (const Dimension& dimension : place.dimensions) {
    extent = checkedMultiply(extent, dimension.extent);
    subscript = wide(Op::Add, wide(Op::Multiply, subscript, integer(dimension.extent)),
                     dimension.subscript.value_or(integer(0)));
  }
  std::string& name = numbers_[keyOf(place)];
  if (name.empty()) {
    const Object& object = objects_[*place.local];
    Declare declare{place.path, type};
    if (!place.dimensions.empty()) declare.extents = {extent};
    name = emitter_.declare(declare, object.home, object.isIncidental);
  }
  return place.dimensions.empty() ? variable(name, type) : load(name, type, {subscript});
}

Expr Locals::declare(const Place& owner, const std::string& suffix, Type type) {
  return variable(emitter_.declare({owner.path + suffix, type}, objects_[*owner.local].home), type);
}

Locals::Pointer& Locals::pointerAt(const Place& place) {
  if (!place.dimensions.empty())
    throw emitter_.refusal(fmt::format("the local array '{}' holds pointers", place.path),
                           "use a separate variable for each pointer");
  const auto [found, isNew] = pointers_.try_emplace(keyOf(place));
  if (isNew) found->second.which = declare(place, "_choice", Type::I32);
  return found->second;
}

size_t Locals::storeCandidate(const Place& holder, const Place& given) {
  Pointer& pointer = pointerAt(holder);
  const bool moves = moving_.contains(keyOf(holder));
  Place place = given;
  if (moves && place.endsInDimension && !place.dimensions.back().subscript)
    place.dimensions.back().subscript = integer(0);

  const size_t index = std::ranges::find_if(pointer.candidates,
                                            [&](const Place& known) {
                                              return moves && hasSameShape(known, place);
                                            }) -
                       pointer.candidates.begin();
  if (index == pointer.candidates.size())
    for (Dimension& dimension : pointer.candidates.emplace_back(place).dimensions)
      if (dimension.subscript && (moves || dimension.subscript->op != Op::Constant))
        dimension.subscript = declare(holder, "_offset", Type::I64);

  std::vector<Assign> stores;
  for (size_t d = 0; d < place.dimensions.size(); ++d) {
    const std::optional<Expr>& kept = pointer.candidates[index].dimensions[d].subscript;
    if (kept != place.dimensions[d].subscript)
      stores.push_back({*kept, simplify(cast(Type::I64, *place.dimensions[d].subscript))});
  }
  // One subscript's new value may depend on another's old one.
  if (moves && stores.size() > 1)
    for (Assign& store : stores) store.value = emitter_.keep("offset", store.value);
  for (Assign& store : stores) emitter_.add(std::move(store));

  return index;
}

void Locals::setPointer(const Place& holder, const Target& target) {
  Pointer& pointer = pointerAt(holder);
  Candidates stored;
  const auto store = [&](const Place& place) {
    const size_t index = storeCandidate(holder, place);
    stored.insert(index);
    return integer(static_cast<int64_t>(index), Type::I32);
  };
  // Subscripts that are set under no condition stay affine.
  if (!moving_.contains(keyOf(holder)) && std::ranges::all_of(target, hasSafeSubscripts)) {
    Expr which = chosen(target, store);
    emitter_.add(Assign{pointer.which, simplify(which)});
  } else {
    forEachChoice(emitter_, target,
                  [&](const Place& place) { emitter_.add(Assign{pointer.which, store(place)}); });
  }
  for (const auto& [loop, known] : pointer.readsInLoops) {
    if (!emitter_.isOpen(loop) || std::ranges::includes(known, stored)) continue;
    if (!moving_.contains(keyOf(holder))) throw PointerMoves{keyOf(holder)};
    throw emitter_.refusal(
        fmt::format("a loop moves the pointer '{}' from one array to another", holder.path),
        "mark a loop inside the one that swaps the pointers");
  }
  pointer.stores.push_back({std::move(stored), emitter_.now(), emitter_.certainWithin()});
}

Target Locals::follow(const Place& holder) {
  Pointer& pointer = pointerAt(holder);
  Candidates reaching;
  Emitter::Time since = objects_[*holder.local].home;
  for (const Pointer::Store& store : std::views::reverse(pointer.stores)) {
    reaching.insert(store.candidates.begin(), store.candidates.end());
    if (!emitter_.isOpen(store.certainWithin)) continue;
    since = store.time;
    break;
  }
  if (reaching.empty())
    throw emitter_.refusal(fmt::format("the pointer '{}' is used before it is set", holder.path),
                           "give the pointer a value where it is declared");
  if (reaching.size() > kMostChoices && !moving_.contains(keyOf(holder)))
    throw PointerMoves{keyOf(holder)};
  if (reaching.size() > kMostChoices)
    throw emitter_.refusal(fmt::format("'{}' may point into too many arrays", holder.path),
                           "choose the array before the nest");
  if (const auto loop = emitter_.loopSince(since))
    pointer.readsInLoops.emplace_back(*loop, reaching);

  Target target;
  target.reserve(reaching.size());
  for (const size_t index : reaching)
    target.push_back(
        {pointer.candidates[index],
         make(Op::Equal, {pointer.which, integer(static_cast<int64_t>(index), Type::I32)})});
  target.back().condition = truthValue(true);
  return target;
}

}  // namespace lw
