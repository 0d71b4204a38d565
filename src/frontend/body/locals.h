#pragma once

#include <map>
#include <set>

#include "frontend/body/emitter.h"
#include "frontend/body/place.h"

namespace lw {

/// Adds what `lower` adds for each place, under the condition of its choice.
void forEachChoice(Emitter& emitter, std::span<const Choice> target,
                   const std::function<void(const Place&)>& lower);

/// The objects that a region makes itself: its variables and temporaries, and those of the
/// functions that it calls.
///
/// Each number in an object is a variable of its own, or an array if it lies in one. A pointer or a
/// reference is no value at all: the places that it may lead to are known while lowering, and
/// variables hold only which of them it is, and the subscripts.
class Locals {
 public:
  using Key = std::pair<size_t, std::string>;

  /// Thrown on finding that a pointer must keep its subscripts in the same variables throughout, as
  /// one that a loop advances does. Lowering then starts again, and knows that from the start.
  struct PointerMoves {
    Key pointer;
  };

  Locals(Emitter& emitter, const std::set<Key>& moving) : emitter_(emitter), moving_(moving) {}

  /// A new object. It lasts to the end of the block that is open now, or was at `home`.
  Place create(const std::string& name, bool isIncidental = true,
               std::optional<Emitter::Time> home = std::nullopt);

  /// The Variable or Load for a number.
  Expr number(const Place& place, Type type);

  void setPointer(const Place& pointer, const Target& target);
  Target follow(const Place& pointer);

 private:
  struct Object {
    Emitter::Time home;
    bool isIncidental;
  };
  using Candidates = std::set<size_t>;
  struct Pointer {
    struct Store {
      Candidates candidates;
      Emitter::Time time, certainWithin;
    };
    std::vector<Place> candidates;
    Expr which;
    std::vector<Store> stores;
    /// Reads that a later store in the same loop would reach, and what they took into account.
    std::vector<std::pair<Emitter::Time, Candidates>> readsInLoops;
  };

  Expr declare(const Place& owner, const std::string& suffix, Type type);
  Pointer& pointerAt(const Place& place);
  size_t storeCandidate(const Place& holder, const Place& place);

  Emitter& emitter_;
  const std::set<Key>& moving_;
  std::vector<Object> objects_;
  std::map<Key, std::string> numbers_;
  std::map<Key, Pointer> pointers_;
};

}  // namespace lw
