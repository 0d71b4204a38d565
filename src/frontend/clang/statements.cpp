#include "frontend/clang/statements.h"

#include <clang/AST/StmtCXX.h>
#include <llvm/Support/SaveAndRestore.h>

#include "frontend/body/checks.h"
#include "frontend/body/tidy.h"
#include "frontend/clang/error_paths.h"
#include "frontend/clang/lowering.h"
#include "frontend/clang/nesting.h"

namespace lw {
namespace {

using llvm::dyn_cast;
using llvm::isa;

const char* reasonAgainst(const clang::Stmt* stmt) {
  if (isa<clang::GotoStmt, clang::IndirectGotoStmt>(stmt)) return "it uses 'goto'";
  if (isa<clang::LabelStmt, clang::SwitchCase>(stmt)) return "it has a label";
  if (isa<clang::CXXTryStmt>(stmt)) return "it catches exceptions";
  if (isa<clang::AsmStmt>(stmt)) return "it has assembler code";
  return "this kind of statement is not supported";
}

/// Whether code outside the statement could jump into it.
bool hasLabel(const clang::Stmt* stmt, bool countsCases = true) {
  if (!stmt) return false;
  if (isa<clang::LabelStmt>(stmt) || (countsCases && isa<clang::SwitchCase>(stmt))) return true;
  return llvm::any_of(stmt->children(), [&](const clang::Stmt* child) {
    return hasLabel(child, countsCases && !isa<clang::SwitchStmt>(stmt));
  });
}

/// The integer variable that a loop's third clause stores to, if it does just that.
const clang::Expr* steppedVariable(const clang::Expr* step) {
  if (step) step = step->IgnoreParens();
  const auto* unary = llvm::dyn_cast_or_null<clang::UnaryOperator>(step);
  const auto* binary = llvm::dyn_cast_or_null<clang::BinaryOperator>(step);
  const clang::Expr* stored = unary && unary->isIncrementDecrementOp() ? unary->getSubExpr()
                              : binary && binary->isAssignmentOp()     ? binary->getLHS()
                                                                       : nullptr;
  return stored && variableOf(stored) && stored->getType()->isIntegerType() ? stored : nullptr;
}

bool hasConstructor(clang::QualType type) {
  const auto* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  return record && !record->hasTrivialDefaultConstructor();
}

/// Whether nothing could tell if a loop's step ran once more after a `break`.
bool isHarmless(Block& step, std::set<std::string> ownVariables) {
  ownVariables.merge(namesDeclared(step));
  return std::ranges::includes(ownVariables, namesStored(step)) && countParts(step, mayFail) == 0;
}

/// The labels that stand together in a switch, and where their statements begin.
struct Entry {
  std::vector<const clang::CaseStmt*> cases;
  bool isDefault = false;
  size_t first = 0;
};

std::vector<Entry> entriesOf(const clang::Stmt* body, std::vector<const clang::Stmt*>& statements) {
  const auto* block = dyn_cast<clang::CompoundStmt>(body);
  statements = block ? std::vector<const clang::Stmt*>(block->body_begin(), block->body_end())
                     : std::vector{body};
  std::vector<Entry> entries;
  for (size_t i = 0; i < statements.size(); ++i) {
    if (isa<clang::SwitchCase>(statements[i])) entries.push_back({.first = i});
    while (const auto* label = dyn_cast<clang::SwitchCase>(statements[i])) {
      if (const auto* match = dyn_cast<clang::CaseStmt>(label))
        entries.back().cases.push_back(match);
      else
        entries.back().isDefault = true;
      statements[i] = label->getSubStmt();
    }
  }
  std::ranges::stable_partition(entries, [](const Entry& entry) { return !entry.isDefault; });
  return entries;
}

}  // namespace

BoundRegion lowerStatements(const std::vector<const clang::Stmt*>& statements, const Syntax& syntax,
                            const VariableUses& uses, const EnclosingOpenMp& around,
                            const PrivateVariables& privates) {
  for (Lessons lessons;;) {
    try {
      return Lowering(statements, syntax, uses, around, privates, lessons).run();
    } catch (const Locals::PointerMoves& lesson) {
      lessons.movingPointers.insert(lesson.pointer);
    } catch (const PointerChanges& lesson) {
      lessons.changedPointers.push_back(lesson.variable);
      lessons.movingPointers.clear();  // The locals will be numbered differently.
    }
  }
}

BoundRegion Lowering::run() && {
  noteLine(region_.front());
  for (const clang::Stmt* stmt : region_)
    frame().nesting = std::max(frame().nesting, checkedNesting(stmt, 0));
  // The region works on its own copy of each pointer that it changes.
  for (const clang::VarDecl* pointer : lessons_.changedPointers) {
    const Place outer = outerVariable(pointer, pointer->getNameAsString());
    locals_.setPointer(bindLocal(pointer), followOuter(outer, pointer->getType()));
  }
  for (const clang::Stmt* stmt : region_) statement(stmt);
  for (const clang::VarDecl* pointer : lessons_.changedPointers) storeBack(pointer);
  Block body = std::move(emitter_).finish();
  separateChecks(body);
  BoundRegion bound = objects_.bind(std::move(body));
  bound.region.signedWraps = syntax_.ast.getLangOpts().isSignedOverflowDefined();
  tidy(bound);
  return bound;
}

/// The call site converts a written scalar to its variable's type, so an address will do.
void Lowering::storeBack(const clang::VarDecl* pointer) {
  if (!uses_.isReadAfter(pointer, region_.back())) return;
  if (around_.inParallel)
    throw refusal(
        "it changes the pointer " + inQuotes(pointer->getName()) + ", which threads may share",
        "work on a local copy of the pointer, or index it with the counter");
  const Expr variable = objects_.access(outerPlaces_.at(pointer), Type::I64, emitter_.line);
  objects_.noteStore(variable, {});
  emitter_.add(
      Assign{variable, addresses().numberOf(locals_.follow(frame().variables.at(pointer)))});
}

void Lowering::statement(const clang::Stmt* stmt) {
  if (!stmt || isa<clang::NullStmt>(stmt)) return;
  stmt = syntax_.unwrap(stmt);
  noteLine(stmt);
  if (const auto* group = dyn_cast<clang::CompoundStmt>(stmt)) {
    sequence({group->body_begin(), group->body_end()});
  } else if (const auto* attributed = dyn_cast<clang::AttributedStmt>(stmt)) {
    statement(attributed->getSubStmt());
  } else if (const auto* declarations = dyn_cast<clang::DeclStmt>(stmt)) {
    for (const clang::Decl* declaration : declarations->decls()) declare(declaration);
  } else if (const auto* expr = dyn_cast<clang::Expr>(stmt)) {
    discard(expr);
  } else if (const auto* branch = dyn_cast<clang::IfStmt>(stmt)) {
    ifStatement(branch);
  } else if (const auto* choice = dyn_cast<clang::SwitchStmt>(stmt)) {
    switchStatement(choice);
  } else if (const auto* counted = dyn_cast<clang::ForStmt>(stmt)) {
    forStatement(counted);
  } else if (const auto* range = dyn_cast<clang::CXXForRangeStmt>(stmt)) {
    const size_t start = emitter_.position();
    statement(range->getInit());
    for (const auto* part : {range->getRangeStmt(), range->getBeginStmt(), range->getEndStmt()})
      statement(part);
    loop({.condition = range->getCond(),
          .element = range->getLoopVarStmt(),
          .body = range->getBody(),
          .step = range->getInc(),
          .ownVariables = namesDeclared(emitter_.since(start))});
  } else if (const auto* whileLoop = dyn_cast<clang::WhileStmt>(stmt)) {
    loop({.condition = whileLoop->getCond(),
          .conditionVariable = whileLoop->getConditionVariableDeclStmt(),
          .body = whileLoop->getBody()});
  } else if (const auto* doLoop = dyn_cast<clang::DoStmt>(stmt)) {
    loop({.condition = doLoop->getCond(), .body = doLoop->getBody(), .testsLast = true});
  } else if (isa<clang::BreakStmt>(stmt)) {
    jump(frame().onBreak, "break");
  } else if (isa<clang::ContinueStmt>(stmt)) {
    jump(frame().onContinue, "continue");
  } else if (const auto* exit = dyn_cast<clang::ReturnStmt>(stmt)) {
    const clang::VarDecl* named = exit->getNRVOCandidate();
    if (named && !named->getType().isTriviallyCopyableType(syntax_.ast))
      throw refusal("compilers may or may not copy " + inQuotes(named->getName()) +
                    " to return it");
    if (frame().onReturn && exit->getRetValue())
      initialise(frame().result, frame().function->getReturnType(), exit->getRetValue());
    jump(frame().onReturn, "return");
  } else {
    throw refusal(reasonAgainst(stmt),
                  "use `if`, `break` and `continue` for it, or mark a loop that does not hold it");
  }
}

void Lowering::sequence(Statements statements) {
  const std::optional<size_t> errorPath = findErrorPath(statements, syntax_.ast);
  for (const clang::Stmt* stmt : statements.take_front(errorPath.value_or(statements.size())))
    statement(stmt);
  if (errorPath) emitter_.add(Fail{});
}

void Lowering::jump(const std::optional<Emitter::Label>& label, const char* word) {
  if (!label)
    throw refusal("it leaves the marked code with " + inQuotes(word),
                  "set a flag and `break`, and leave after the nest");
  emitter_.jump(*label);
}

void Lowering::declare(const clang::Decl* declaration) {
  const auto* local = dyn_cast<clang::VarDecl>(declaration);
  if (!local) {
    // The call site repeats the region's names, where such a declaration would not be in force.
    const auto* alias = dyn_cast<clang::TypedefNameDecl>(declaration);
    const bool isInert = isa<clang::StaticAssertDecl>(declaration) ||
                         (!isInRegion(declaration->getLocation()) &&
                          !(alias && alias->getUnderlyingType()->isVariablyModifiedType()));
    if (!isInert)
      throw refusal("it declares something other than a variable",
                    "move the declaration before the nest");
    return;
  }
  if (!local->hasLocalStorage()) return void(constantCopy(local));

  const Place object = bindLocal(local);
  if (local->hasInit()) initialise({{object}}, local->getType(), local->getInit());
  if (const auto* decomposition = dyn_cast<clang::DecompositionDecl>(local))
    for (const clang::BindingDecl* binding : decomposition->bindings())
      if (binding->getHoldingVar()) declare(binding->getHoldingVar());
}

Place Lowering::bindLocal(const clang::VarDecl* variable) {
  const bool isNumber = variable->getType()->isArithmeticType();
  Place object = frame().variables[variable] = newLocal(variable, !isNumber || frames_.size() > 1);
  // A number is declared where the user declares it.
  if (isNumber) element(object, variable->getType());
  return object;
}

void Lowering::ifStatement(const clang::IfStmt* branch) {
  if (branch->isConsteval())
    throw refusal("it has an 'if consteval'",
                  "move that out of the nest, or mark a loop that does not hold it");
  statement(branch->getInit());
  statement(branch->getConditionVariableDeclStmt());
  Expr test = condition(branch->getCond());
  if (test.op == Op::Constant && !isFloat(test.type)) {
    const auto [taken, skipped] = test.bits != 0 ? std::pair(branch->getThen(), branch->getElse())
                                                 : std::pair(branch->getElse(), branch->getThen());
    if (branch->isConstexpr() || !hasLabel(skipped)) return statement(taken);
  }
  emitter_.add(If{std::move(test), emitter_.conditional([&] { statement(branch->getThen()); }),
                  emitter_.conditional([&] { statement(branch->getElse()); })});
}

/// A chain of `if`s. Statements that several labels fall through to are lowered for each.
void Lowering::switchStatement(const clang::SwitchStmt* choice) {
  statement(choice->getInit());
  statement(choice->getConditionVariableDeclStmt());
  const Expr given = value(choice->getCond());
  const Type type = bytesOf(given.type) < 4 ? Type::I32 : given.type;
  const Expr selector = emitter_.keep("selector", cast(type, given));
  std::vector<const clang::Stmt*> statements;
  const std::vector<Entry> entries = entriesOf(choice->getBody(), statements);
  for (const clang::Stmt* stmt : statements) {
    if (isa<clang::DeclStmt>(stmt))
      throw refusal("a 'switch' declares a variable outside the braces of a case",
                    "put braces around the case");
    if (hasLabel(stmt))
      throw refusal("a label lies inside a statement of a 'switch'",
                    "give each case its own statements");
  }

  const auto matches = [&](const clang::CaseStmt* label) {
    const auto is = [&](Op op, const clang::Expr* bound) {
      return make(op, {selector, simplify(cast(type, value(bound)))});
    };
    if (!label->getRHS()) return is(Op::Equal, label->getLHS());
    return make(Op::And,
                {is(Op::GreaterEqual, label->getLHS()), is(Op::LessEqual, label->getRHS())});
  };
  const std::function<void(size_t)> lowerFrom = [&](size_t index) {
    if (index == entries.size()) return;
    const Entry& entry = entries[index];
    const auto run = [&] {
      sequence(Statements(statements).drop_front(entry.first).take_until([](const auto* stmt) {
        return isa<clang::BreakStmt>(stmt);
      }));
    };
    if (entry.isDefault) return run();
    std::vector<Expr> tests(entry.cases.size());
    std::ranges::transform(entry.cases, tests.begin(), matches);
    emitter_.add(If{chain(Op::Or, tests), emitter_.conditional(run),
                    emitter_.conditional([&] { lowerFrom(index + 1); })});
  };
  emitter_.append(emitter_.upTo([&](const Emitter::Label& end) {
    const llvm::SaveAndRestore onBreak(frame().onBreak, std::optional(end));
    lowerFrom(0);
  }));
}

void Lowering::forStatement(const clang::ForStmt* stmt) {
  const clang::Expr* counter = steppedVariable(stmt->getInc());
  const auto found = privates_.find(stmt);
  const Privates* privates = found == privates_.end() ? nullptr : &found->second;
  const llvm::SaveAndRestore outside(frame().variables);
  if (privates) {
    if (!counter)
      throw refusal("a loop under OpenMP has no integer counter",
                    "count with an integer, and index with it");
    if (privates->counter) bindLocal(variableOf(counter));
    for (const clang::VarDecl* original : privates->variables)
      if (original->getType()->isReferenceType() || original->getType().isDestructedType() ||
          hasConstructor(original->getType()))
        throw refusal("the private copy of " + inQuotes(original->getName()) + " is not plain data",
                      "declare the variable in the loop, as a number or a plain struct");
  }
  const size_t start = emitter_.position();
  statement(stmt->getInit());
  std::set<std::string> ownVariables;
  if (llvm::isa_and_nonnull<clang::DeclStmt>(stmt->getInit()))
    ownVariables = namesDeclared(emitter_.since(start));
  noteLine(stmt);
  if (counter) {
    const Place stepped = place(counter).front().place;
    if (stepped.isVariable) objects_.noteCounter(element(stepped, counter->getType()));
  }
  loop({.condition = stmt->getCond(),
        .conditionVariable = stmt->getConditionVariableDeclStmt(),
        .body = stmt->getBody(),
        .step = stmt->getInc(),
        .privates = privates,
        .ownVariables = std::move(ownVariables)});
}

/// Every loop becomes one that counts its turns, with the step at the end of its body. Once
/// temporaries are gone, findCounters() gives it back its own counter.
void Lowering::loop(const Loop& parts) {
  const bool runsOnce = parts.testsLast && !isPointer(parts.condition->getType()) &&
                        constant(parts.condition) == truthValue(false);
  Block lastStep;
  Block lowered = emitter_.upTo([&](const Emitter::Label& end) {
    const auto body = [&] {
      emitter_.append(emitter_.upTo([&](const Emitter::Label& next) {
        const llvm::SaveAndRestore onBreak(frame().onBreak, std::optional(end));
        const llvm::SaveAndRestore onContinue(frame().onContinue, std::optional(next));
        if (parts.privates)
          for (const clang::VarDecl* original : parts.privates->variables) bindLocal(original);
        statement(parts.element);
        statement(parts.body);
      }));
    };
    if (runsOnce) return body();

    For result = emitter_.endlessLoop();
    if (parts.privates) result.sharing.emplace();
    const auto test = [&] {
      statement(parts.conditionVariable);
      Expr goesOn = condition(parts.condition);
      if (emitter_.position() == 0 && !parts.testsLast)
        result.condition = std::move(goesOn);
      else
        emitter_.add(If{make(Op::Not, {std::move(goesOn)}),
                        emitter_.conditional([&] { emitter_.jump(end); })});
    };
    result.body = emitter_.repeated([&] {
      if (parts.condition && !parts.testsLast) test();
      body();
      if (parts.testsLast) test();
      lastStep = emitter_.straight([&] { statement(parts.step); });
      if (!isHarmless(lastStep, parts.ownVariables)) emitter_.append(std::exchange(lastStep, {}));
    });
    emitter_.add(std::move(result));
  });
  for (Stmt& stmt : lastStep) std::get<For>(lowered.back().node).body.push_back(std::move(stmt));
  emitter_.append(std::move(lowered));
}

}  // namespace lw
