#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "frontend/marked_source.h"

namespace lw {

/// One level of subscripting.
struct Dimension {
  std::optional<Expr> subscript;  ///< Absent in `*p` and `p->x`.
  std::string text;               ///< The first element at this level, in C.
  int64_t bytes = 0;              ///< Its size; 0 if known only at run time.
  bool isRecord = false;
};

/// A piece of the surrounding program's memory that an lvalue denotes, or a pointer points to.
struct Place {
  std::string text;     ///< In C, with every subscript zero: "w[0].p[0].x".
  std::string path;     ///< Its names alone: "w.p.x".
  std::string pointer;  ///< In C, the last pointer followed on the way, unless it cannot be null.
  std::vector<Dimension> dimensions;
  bool endsInDimension = false;  ///< Whether pointer arithmetic moves the last dimension.

  std::string rowTable;  ///< In C, the first row pointer, if the first dimension picks one.
  std::string record;    ///< In C, the element of an array of structs that it is a member of.
  bool isVariable = false, isRegister = false, isMember = false, inUnion = false;
  bool restricted = false;
  bool reachable = true;  ///< Whether a pointer might be used to change it.

  bool hasSubscripts() const;
};

/// What a region uses of the program around it, and the names that it uses for everything.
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
  /// The pointer in that place will be read once, before the loops.
  void hoistPointer(const Place& place);

  /// A name for a local that hides nothing, and is in use until its scope is closed.
  std::string declare(const std::string& wanted);
  size_t openScope() const { return visibleLocals_.size(); }
  void closeScope(size_t scope) { visibleLocals_.resize(scope); }

  BoundRegion bind(Block body);

 private:
  struct Object {
    std::string name;
    Place place;
    Type type;
    std::vector<bool> subscripted;  ///< For each dimension, whether any access moves it.
    bool written = false, isCounter = false, inIndex = false;
    Afterlife afterlife;

    bool isScalar() const;
  };

  Object* find(const std::string& name);
  std::string outerName(const std::string& wanted);
  void noteIndexUses(const Block& body);
  void restrictSiblings();
  void checkFollowed(const std::set<std::string>& certain) const;
  Expr settle(const Expr& expr);
  void addScalar(const Object& object, BoundRegion& bound);
  Array arrayOf(const Object& object, BoundRegion& bound);
  void addCell(const Place& place, Cell cell);
  void require(const std::string& condition);

  std::vector<Object> objects_;
  std::vector<std::pair<std::string, Cell>> cells_;   ///< With their addresses in C.
  std::vector<std::string> conditions_;               ///< Each may rely on those before it.
  std::map<std::string, std::string> followedEarly_;  ///< Pointers, and a path through each.
  std::set<std::string> outerNames_, localNames_;
  std::vector<std::string> visibleLocals_;
};

}  // namespace lw
