#include <fmt/format.h>

#include "openscop/scop.h"

namespace lw {
namespace {

std::string textOf(const ScopRelation& relation) {
  std::string text = relation.kind + "\n";
  if (relation.parts.size() > 1) text += fmt::format("{}\n", relation.parts.size());
  for (const ScopPart& part : relation.parts) {
    text += fmt::format("{} {} {} {} {} {}\n", part.rows.size(), part.columns(), part.outputs,
                        part.inputs, part.locals, part.parameters);
    for (const auto& row : part.rows) text += fmt::format("{:4}\n", fmt::join(row, " "));
  }
  return text + "\n";
}

std::string textOf(const std::vector<ScopExtension>& extensions) {
  std::string text;
  for (const auto& [name, content] : extensions)
    text += fmt::format("<{0}>\n{1}{2}</{0}>\n\n", name, content, content.empty() ? "" : "\n");
  return text;
}

std::string textOf(const Scop& scop) {
  std::string text =
      fmt::format("<OpenScop>\n\n# Language\n{}\n\n{}", scop.language, textOf(scop.context));
  text += fmt::format("# Whether the parameters are named\n{:d}\n", !scop.parameters.empty());
  if (!scop.parameters.empty())
    text += fmt::format("<strings>\n{}\n</strings>\n", fmt::join(scop.parameters, " "));
  text += fmt::format("\n# Statements\n{}\n\n", scop.statements.size());
  for (const ScopStatement& statement : scop.statements) {
    text += fmt::format("# {:=<40}\n# Relations of statement {}\n{}\n\n", "",
                        &statement - scop.statements.data() + 1, statement.relations.size());
    for (const ScopRelation& relation : statement.relations) text += textOf(relation);
    text += fmt::format("# Its extensions\n{}\n{}", statement.extensions.size(),
                        textOf(statement.extensions));
  }
  return text + textOf(scop.extensions) + "</OpenScop>\n";
}

}  // namespace

std::string toString(const std::vector<Scop>& scops) {
  std::string text =
      "# A relation's size: rows, columns, outputs, inputs, locals, parameters.\n"
      "# A row: 0 for \"= 0\" or 1 for \">= 0\", a factor for each of those, and a constant.\n";
  for (const Scop& scop : scops) text += "\n" + textOf(scop);
  return text;
}

}  // namespace lw
