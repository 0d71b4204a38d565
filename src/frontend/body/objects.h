#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "frontend/body/bound_region.h"
#include "frontend/body/place.h"
#include "support/error.h"

namespace lw {

/// What a region uses of the program around it.
///
/// Whether an object becomes a scalar or an array depends on all its uses. So each starts out as
/// an array with every dimension that the way to it has, and bind() settles the matter.
class ObjectTable {
 public:
  /// How the program around the region uses a variable that the region writes.
  struct Afterlife {
    bool isRead = true;
    bool isShared = false;  ///< Another thread may use it meanwhile.
  };

  /// A Load of the place. Throws Refusal if no array can describe it.
  Expr access(const Place& place, Type type, int line);
  void noteStore(const Expr& target, Afterlife afterlife);
  void noteCounter(const Expr& counter);

  /// A Load of a number that the call site works out from the addresses of `places`. The region
  /// is called only if the C `condition` holds.
  Expr derive(const std::string& name, Type type, const std::string& formula,
              std::vector<Place> places, const std::string& condition = "");
  /// The region is called only if the two places have different bases.
  void requireApart(const Place& a, const Place& b) { apart_.emplace_back(a, b); }

  /// Takes the statements that an Emitter has collected.
  BoundRegion bind(Block body);

 private:
  /// How early the loops need a value.
  enum class Need { Late, Condition, Index };

  struct Object {
    std::string name;
    Type type;
    Place place;
    std::vector<bool> subscripted;  ///< For each dimension, whether any access moves it.
    bool written = false, isCounter = false;
    Need need = Need::Late;
    Afterlife afterlife;

    std::string formula, condition;  ///< Of a derived number, which has no place.
    std::vector<Place> sources;
  };

  Object* find(const std::string& name);
  std::string freeName(const std::string& wanted);
  void keepUsed(Block& body);
  void noteNeeds(Block& body);
  void noteCertain(const Block& block);
  void noteCertain(const Expr& expr);
  void restrictSiblings();
  bool isScalar(const Object& object) const;
  Expr settle(const Expr& expr);
  void addScalar(const Object& object, BoundRegion& bound);
  Array arrayOf(const Object& object, BoundRegion& bound);
  void hoistPointers(const Place& place);
  void followEarly(const HoistedPointer* pointer, const std::string& path);
  void addCell(const std::string& key, const Spelling& spelling, Cell cell);
  void require(const std::string& condition);

  std::vector<Object> objects_;
  std::vector<std::pair<Place, Place>> apart_;
  std::set<std::string> names_;
  /// The keys of the pointers that are followed under no `if`, `?:`, `&&` or `||`.
  std::set<std::string> certain_;
  std::set<std::string> cellKeys_;
  std::vector<std::pair<std::string, Cell>> cells_;  ///< With their addresses in C.
  std::vector<std::string> conditions_;              ///< Each may rely on those before it.
};

}  // namespace lw
