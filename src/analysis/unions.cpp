#include "analysis/unions.h"

#include <isl/ast_build.h>
#include <isl/id.h>
#include <isl/map.h>
#include <isl/printer.h>
#include <isl/union_map.h>

#include <algorithm>
#include <cstdlib>

#include "analysis/isl.h"
#include "support/error.h"

namespace lw {
namespace {

using Statements = std::vector<TimedInstances>;

isl_set* toSet(const SetUnion& parts, const Names& parameters, const Names& dimensions) {
  isl_set* whole = isl_set_from_basic_set(isl::toBasicSet({-1}, parameters, dimensions));
  Names visible = dimensions;
  visible.insert(visible.end(), parameters.begin(), parameters.end());
  for (const Constraints& part : parts) {
    Names all = dimensions;
    std::ranges::copy(isl::namesOf(part, visible), std::back_inserter(all));
    isl_basic_set* shadow =
        isl_basic_set_project_out(isl::toBasicSet(part, parameters, all), isl_dim_set,
                                  dimensions.size(), all.size() - dimensions.size());
    whole = isl_set_union(whole, isl_set_from_basic_set(shadow));
  }
  return whole;
}

/// The statement's tuple is called S and its number.
isl_map* timeMapOf(const TimedInstances& statement, size_t number, const Names& parameters,
                   size_t width) {
  Names dimensions = statement.iterators;
  SetUnion graph = statement.points;
  for (size_t t = 0; t < width; ++t) {
    dimensions.push_back("#" + std::to_string(t));
    const Affine value = t < statement.time.size() ? statement.time[t] : 0;
    for (Constraints& part : graph)
      part = join(std::move(part), equal(Affine::of(dimensions.back()), value));
  }
  isl_map* map = isl_map_move_dims(isl_map_from_range(toSet(graph, parameters, dimensions)),
                                   isl_dim_in, 0, isl_dim_out, 0, statement.iterators.size());
  return isl_map_set_tuple_name(map, isl_dim_in, ("S" + std::to_string(number)).c_str());
}

isl_printer* newPrinter(isl_ctx* ctx) {
  isl_printer* printer = isl_printer_set_output_format(isl_printer_to_str(ctx), ISL_FORMAT_C);
  printer = isl_ast_expr_op_type_set_print_name(printer, isl_ast_expr_op_min, "lw_min");
  printer = isl_ast_expr_op_type_set_print_name(printer, isl_ast_expr_op_max, "lw_max");
  return isl_ast_expr_op_type_set_print_name(printer, isl_ast_expr_op_fdiv_q, "lw_floord");
}

std::string takeText(isl_printer* printer) {
  const std::unique_ptr<char, decltype(&std::free)> text(isl_printer_get_str(printer), std::free);
  isl_printer_free(printer);
  return text ? text.get() : "";
}

std::string textOf(isl_ast_expr* taken) {
  const isl::AstExpr expr(taken);
  return takeText(isl_printer_print_ast_expr(newPrinter(isl_ast_expr_get_ctx(taken)), taken));
}

isl_printer* printLine(isl_printer* printer, const std::string& line) {
  return isl_printer_end_line(isl_printer_print_str(isl_printer_start_line(printer), line.c_str()));
}

/// The callbacks through which isl prints statements and loops.
struct LoopPrinter {
  const Statements& statements;
  const Names& counters;

  static size_t numberOf(isl_ast_node* call) {
    return std::stoul(
        textOf(isl_ast_expr_op_get_arg(isl::AstExpr(isl_ast_node_user_get_expr(call)).get(), 0))
            .substr(1));
  }

  static isl_printer* statement(isl_printer* printer, isl_ast_print_options* options,
                                isl_ast_node* node, void* self) {
    isl_ast_print_options_free(options);
    const isl::AstExpr call(isl_ast_node_user_get_expr(node));
    Names values;
    for (int i = 1; i < isl_ast_expr_op_get_n_arg(call.get()); ++i)
      values.push_back(textOf(isl_ast_expr_op_get_arg(call.get(), i)));
    return printLine(printer,
                     static_cast<LoopPrinter*>(self)->statements[numberOf(node)].text(values));
  }

  static isl_printer* loop(isl_printer* printer, isl_ast_print_options* options, isl_ast_node* node,
                           void* self) {
    const auto& [statements, counters] = *static_cast<LoopPrinter*>(self);
    size_t inside = 0;
    const auto note = [](isl_ast_node* below, void* number) {
      if (isl_ast_node_get_type(below) == isl_ast_node_user)
        *static_cast<size_t*>(number) = numberOf(below);
      return isl_bool_true;
    };
    isl_ast_node_foreach_descendant_top_down(node, note, &inside);
    const size_t position =
        std::ranges::find(counters, textOf(isl_ast_node_for_get_iterator(node))) - counters.begin();
    if (std::ranges::count(statements[inside].parallel, position) > 0 &&
        isl_ast_node_for_is_degenerate(node) == isl_bool_false)
      printer = printLine(printer, "#pragma omp parallel for");
    return isl_ast_node_for_print(node, printer, options);
  }
};

/// Building loops is a command's whole work here, and gets far more than a question does.
isl_ast_node* buildLoops(isl_union_map* times, const Names& counters) {
  constexpr unsigned long kOperations = 200'000'000;
  isl_ctx* ctx = isl_union_map_get_ctx(times);
  isl_id_list* ids = isl_id_list_alloc(ctx, 0);
  for (const std::string& counter : counters)
    ids = isl_id_list_add(ids, isl_id_alloc(ctx, counter.c_str(), nullptr));
  const unsigned long usual = isl_ctx_get_max_operations(ctx);
  isl_ctx_set_max_operations(ctx, kOperations);
  isl_ast_build* build = isl_ast_build_set_iterators(isl_ast_build_alloc(ctx), ids);
  isl_ast_node* tree = isl_ast_build_node_from_schedule_map(build, times);
  isl_ast_build_free(build);
  isl_ctx_set_max_operations(ctx, usual);
  isl_ctx_reset_operations(ctx);
  return tree;
}

}  // namespace

bool isSubset(const SetUnion& a, const SetUnion& b, const Names& visible) {
  using Set = isl::Owned<isl_set, isl_set_free>;
  return isl::truth(
      isl_set_is_subset(Set(toSet(a, {}, visible)).get(), Set(toSet(b, {}, visible)).get()));
}

std::string scanningLoops(const Statements& statements, const Names& parameters,
                          const Names& counters) {
  if (statements.empty()) return "";
  isl_union_map* times =
      isl_union_map_from_map(timeMapOf(statements[0], 0, parameters, counters.size()));
  for (size_t s = 1; s < statements.size(); ++s)
    times = isl_union_map_add_map(times, timeMapOf(statements[s], s, parameters, counters.size()));
  if (!times) isl::overQuota();
  const isl::Owned<isl_ast_node, isl_ast_node_free> tree(buildLoops(times, counters));
  if (!tree) throw Refusal(0, "a loop has no first iteration, or the bounds are too intricate");

  isl_ctx* ctx = isl_ast_node_get_ctx(tree.get());
  isl_options_set_ast_always_print_block(ctx, 1);
  isl_options_set_ast_iterator_type(ctx, "int");
  LoopPrinter callbacks{statements, counters};
  isl_ast_print_options* options = isl_ast_print_options_alloc(ctx);
  options = isl_ast_print_options_set_print_user(options, LoopPrinter::statement, &callbacks);
  options = isl_ast_print_options_set_print_for(options, LoopPrinter::loop, &callbacks);
  isl_printer* printer = isl_ast_node_print_macros(tree.get(), newPrinter(ctx));
  std::string text = takeText(isl_ast_node_print(tree.get(), printer, options));
  if (text.empty()) isl::overQuota();
  return text;
}

}  // namespace lw
