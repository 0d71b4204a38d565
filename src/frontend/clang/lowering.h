#pragma once

#include <clang/AST/ExprCXX.h>

#include <deque>
#include <map>
#include <set>

#include "frontend/body/addresses.h"
#include "frontend/body/locals.h"
#include "frontend/body/simplify.h"
#include "frontend/clang/private_variables.h"
#include "frontend/clang/statements.h"
#include "frontend/clang/syntax.h"
#include "frontend/clang/variable_uses.h"

namespace lw {

/// What earlier attempts to lower a region have found out.
struct Lessons {
  std::set<Locals::Key> movingPointers;
  /// The function's own pointer variables that the region stores to.
  std::vector<const clang::VarDecl*> changedPointers;
};

/// Thrown, to start again, on finding one more of Lessons::changedPointers.
struct PointerChanges {
  const clang::VarDecl* variable;
};

/// One attempt to lower a region. It walks the tree in the order of evaluation, into the functions
/// that are called, and hands statements to the Emitter as it meets side effects. What the methods
/// return has none, and is to be evaluated after those statements. They all throw Refusal.
class Lowering {
 public:
  using Statements = llvm::ArrayRef<const clang::Stmt*>;

  Lowering(Statements region, const Syntax& syntax, const VariableUses& uses,
           const EnclosingOpenMp& around, const PrivateVariables& privates, const Lessons& lessons)
      : region_(region),
        syntax_(syntax),
        uses_(uses),
        around_(around),
        privates_(privates),
        lessons_(lessons) {}

  BoundRegion run() &&;

 private:
  /// A call that is being inlined; the first stands for the region's own function.
  struct Frame {
    const clang::FunctionDecl* function = nullptr;
    Target self, result;
    std::map<const clang::VarDecl*, Place> variables;
    std::optional<Emitter::Label> onReturn, onBreak, onContinue;
    int nesting = 0;  ///< Of its body, with that of its callers.
  };

  struct Loop {
    const clang::Expr* condition = nullptr;
    const clang::DeclStmt *conditionVariable = nullptr, *element = nullptr;
    const clang::Stmt* body = nullptr;
    const clang::Expr* step = nullptr;
    bool testsLast = false;
    const Privates* privates = nullptr;
    std::set<std::string> ownVariables;  ///< Those that its first clause declares.
  };

  /// Operands that the language evaluates in no particular order.
  class Unsequenced {
   public:
    explicit Unsequenced(Emitter& emitter) : emitter_(emitter), position_(emitter.position()) {}
    /// Ends an operand with that result. Refuses if the order would matter.
    void next(const std::vector<Expr*>& result = {});

   private:
    Emitter& emitter_;
    size_t position_;
    std::set<std::string> stored_, used_;
  };

  using Leaf = std::function<void(clang::QualType, const std::vector<Target>&)>;

  // statements.cpp
  void statement(const clang::Stmt* stmt);
  void sequence(Statements statements);
  void declare(const clang::Decl* declaration);
  /// Has the name stand for a new local, with no value yet.
  Place bindLocal(const clang::VarDecl* variable);
  void ifStatement(const clang::IfStmt* branch);
  void switchStatement(const clang::SwitchStmt* choice);
  void forStatement(const clang::ForStmt* stmt);
  void loop(const Loop& parts);
  void jump(const std::optional<Emitter::Label>& label, const char* word);
  void storeBack(const clang::VarDecl* pointer);

  // expressions.cpp
  Type storedType(clang::QualType type) const;
  Type valueType(clang::QualType type) const;
  Op operatorOf(clang::BinaryOperatorKind kind) const;
  std::optional<Expr> constant(const clang::Expr* expr) const;
  const clang::Expr* bare(const clang::Expr* expr) const;
  /// The value of an arithmetic expression.
  Expr value(const clang::Expr* expr);
  /// The same of a condition, which in C may be a pointer.
  Expr condition(const clang::Expr* expr);
  Expr unfoldedValue(const clang::Expr* expr);
  Expr converted(const clang::CastExpr* conversion);
  Expr unary(const clang::UnaryOperator* operation);
  Expr binary(const clang::BinaryOperator* operation);
  Expr pointerOperation(const clang::BinaryOperator* operation);
  Expr conditional(Expr test, const std::function<Expr()>& then,
                   const std::function<Expr()>& otherwise, Op op);

  // assignments.cpp
  /// Evaluates an expression of any type for its side effects.
  void discard(const clang::Expr* expr);
  /// Returns the object assigned to, if `isUsed`. `stored` gets the number that it was given.
  Target assignment(const clang::BinaryOperator* assign, bool isUsed, Expr* stored = nullptr);
  Target destination(const clang::Expr* lvalue);
  void increment(const Target& target, const clang::UnaryOperator* step);
  Expr element(const Place& place, clang::QualType type);
  Expr read(const Target& target, clang::QualType type);
  void write(const Target& target, clang::QualType type, const Expr& value);
  void writePointer(const Target& holder, const Target& target);
  /// The same places, whatever happens to the operands of their subscripts.
  Target fixed(Target target);

  // places.cpp
  /// What an lvalue denotes; for a struct that is not one, a temporary.
  Target place(const clang::Expr* lvalue);
  /// What a pointer points to.
  Target pointee(const clang::Expr* pointer);
  Target convertedPointer(const clang::CastExpr* conversion);
  Target dereference(Target pointer) const;
  Target temporary(const clang::Expr* expr);
  Target either(const clang::ConditionalOperator* choice);
  If onEitherSide(const clang::ConditionalOperator* choice,
                  const std::function<void(const clang::Expr*)>& lower);
  Target advanced(const clang::Expr* pointer, Op direction, const clang::Expr* offset);
  Target advanced(Target target, Op direction, const Expr& offset) const;
  /// Where the pointer or reference of that type leads.
  Target follow(const Target& holder, clang::QualType type);
  Target followOuter(const Place& holder, clang::QualType type);
  Target firstElement(Target array, clang::QualType type) const;
  Dimension dimensionOf(clang::QualType element) const;
  Target member(const Target& object, const clang::FieldDecl* field, bool isNameable = false);
  Target base(const Target& object, const clang::CXXRecordDecl* derived,
              const clang::CXXBaseSpecifier& specifier);
  Target bases(Target object, const clang::CastExpr* conversion);
  Target into(Target object, Member member, const clang::RecordDecl* record);

  // variables.cpp
  Target variable(const clang::DeclRefExpr* name);
  Target variableFromAfar(const clang::VarDecl* variable);
  Target self();
  Target outerSelf() const;
  std::optional<Target> captured(const clang::VarDecl* variable);
  Target capturedOutside(const clang::LambdaCapture& capture);
  Place outerVariable(const clang::VarDecl* variable, const std::string& spelling);
  std::optional<std::string> spellingFromAfar(const clang::VarDecl* variable) const;
  Place constantCopy(const clang::VarDecl* variable);
  Place newLocal(const clang::VarDecl* variable, bool isIncidental = true);
  bool isInRegion(clang::SourceLocation location) const;
  bool isBeforeRegion(clang::SourceLocation location) const;

  // initialisers.cpp
  void initialise(const Target& object, clang::QualType type, const clang::Expr* init);
  void initialiseAggregate(const Target& object, clang::QualType type, const clang::Expr* init);
  void initialiseArray(const Target& array, clang::QualType type, const clang::InitListExpr* list);
  void initialiseRecord(const Target& object, const clang::RecordDecl* record,
                        const clang::InitListExpr* list);
  void construct(const Target& object, clang::QualType type,
                 const clang::CXXConstructExpr* construction);
  /// Visits the numbers, pointers and references of several objects of one type, in step.
  void forEachLeaf(clang::QualType type, const std::vector<Target>& objects, const Leaf& visit);
  void zero(const Target& object, clang::QualType type);
  void copy(const Target& to, const Target& from, clang::QualType type);
  void checkLifetime(clang::QualType type) const;

  // calls.cpp
  /// Inlines the call. Its result initialises `result`.
  void inlineCall(const clang::CallExpr* invocation, const Target& result);
  /// The same into a new object.
  Target resultOf(const clang::CallExpr* invocation);
  void inlineBody(const clang::FunctionDecl* function, const std::function<Target()>& object,
                  llvm::ArrayRef<const clang::Expr*> arguments, const Target& result);
  void initialiseMembers(const clang::CXXConstructorDecl* constructor);
  void checkPragmasIn(const clang::Stmt* body) const;
  void checkInlinable(const clang::FunctionDecl* function) const;

  // library.cpp; each returns nothing if the function is not one that it knows.
  std::optional<Expr> libraryValue(const clang::CallExpr* invocation);
  Expr extremeOf(const clang::InitListExpr* candidates, bool isLargest);
  std::optional<Target> libraryTarget(const clang::CallExpr* invocation);
  bool libraryEffect(const clang::CallExpr* invocation);
  void setBytes(const clang::CallExpr* invocation);
  void copyBytes(const clang::CallExpr* invocation, bool mayOverlap);
  Expr elementCount(const clang::CallExpr* invocation, clang::QualType element);

  Frame& frame() { return frames_.back(); }
  Refusal refusal(const std::string& reason, const std::string& advice = "") const {
    return emitter_.refusal(reason, advice);
  }
  /// Code that is inlined takes the line of its call.
  void noteLine(const clang::Stmt* stmt) {
    if (frames_.size() == 1 && isInRegion(stmt->getBeginLoc()))
      emitter_.line = syntax_.lineOf(stmt);
  }
  int64_t bytesIn(clang::QualType type) const {
    return type->isIncompleteType() || !type->isConstantSizeType()
               ? 0
               : syntax_.ast.getTypeSizeInChars(type).getQuantity();
  }
  Addresses addresses() { return {objects_, emitter_.line}; }

  Statements region_;
  const Syntax& syntax_;
  const VariableUses& uses_;
  const EnclosingOpenMp& around_;
  const PrivateVariables& privates_;
  const Lessons& lessons_;
  TokenRange tokens_{syntax_.tokensOf(region_.front()).begin, syntax_.tokensOf(region_.back()).end};

  Emitter emitter_;
  ObjectTable objects_;
  Locals locals_{emitter_, lessons_.movingPointers};
  std::deque<Frame> frames_{1};
  std::map<const clang::VarDecl*, Place> outerPlaces_, constantCopies_;
  std::map<std::string, const clang::VarDecl*> outerVariables_;  ///< By the keys of their places.
  std::map<const clang::VarDecl*, bool> isReadAfter_;
};

inline std::string inQuotes(llvm::StringRef name) { return "'" + name.str() + "'"; }

inline bool isPointer(clang::QualType type) {
  return type->isPointerType() || type->isNullPtrType();
}
inline bool isAggregate(clang::QualType type) {
  return type->isRecordType() || type->isArrayType();
}

}  // namespace lw
