#include "driver/script_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "exports/exports.h"
#include "schedule/apply.h"
#include "schedule/sum_text.h"
#include "schedule/times.h"
#include "support/edited_file.h"
#include "support/text.h"

namespace lw {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kJsonVersion = 1;

Script stepsInJson(const std::string& text, const std::string& path) {
  Script script;
  try {
    // The ordered kind copies its members as it grows, with a recursion as deep as they are.
    const auto json = nlohmann::json::parse(text);
    if (const auto& version = json.at("version"); version != kJsonVersion)
      throw InputError(fmt::format("{}: version {} is not known to this release", path,
                                   version.is_primitive() ? version.dump() : version.type_name()));
    const auto& regions = json.at("regions");
    for (size_t r = 0; r < regions.size(); ++r) {
      if (r > 0) script.push_back({"region", {std::to_string(r + 1)}});
      for (const auto& step : regions.at(r).at("steps"))
        script.push_back({step.at("primitive"), step.at("arguments")});
    }
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw InputError(fmt::format("{}: {}", path, cause.substr(cause.find(' ') + 1)));
  }
  return script;
}

/// On one line, so that it can stand in a comment.
std::string bodyOf(LoopInput& input, size_t part, const Statement& statement) {
  if (input.isC()) return toString(statement);
  const ScopProgram& program = input.program(part);
  const std::optional<ScopBody>& body = program.members[program.memberOf(statement)].body;
  std::string text = body ? body->text : "";
  std::ranges::replace_if(text, [](char c) { return c >= 0 && c < ' '; }, ' ');
  return text;
}

Json timesInJson(const Schedule& schedule) {
  Quotients quotients;
  const std::vector<Time> times = timesOf(schedule, quotients);
  Json json = Json::object();
  for (size_t s = 0; s < times.size(); ++s)
    for (const Affine& row : times[s].rows)
      json[schedule.model->statements[s].name].push_back(wordFor(row));
  return json;
}

Json partInJson(LoopInput& input, size_t part, const Script& script) {
  const Schedule& source = input.bareSchedule(part);
  Json statements = Json::array(), steps = Json::array();
  for (const Statement& statement : source.model->statements)
    statements.push_back({{"name", statement.name},
                          {"iterators", statement.iterators},
                          {"body", bodyOf(input, part, statement)}});
  for (const Step& step : script)
    if (!step.primitive.empty())
      steps.push_back({{"primitive", step.primitive}, {"arguments", step.arguments}});
  return {{"statements", statements},
          {"source", timesInJson(source)},
          {"steps", steps},
          {"target", timesInJson(applySteps(source, script))}};
}

/// The loops that the steps start from, which gives each name in them its meaning.
void addLegend(LoopInput& input, size_t part, const std::vector<Node>& nodes,
               const std::string& indent, std::string& out) {
  for (const Node& node : nodes) {
    if (node.isLoop()) {
      out += fmt::format("{}for {}\n", indent, node.name);
      addLegend(input, part, node.children, indent + "  ", out);
      continue;
    }
    const Statement& statement = input.bareSchedule(part).model->statements[*node.statement];
    const std::string body = bodyOf(input, part, statement);
    out += indent +
           (body.starts_with(statement.name + "(")
                ? body
                : statement.name + (body.empty() ? "" : ": ") + body) +
           "\n";
  }
}

std::string partInScript(LoopInput& input, size_t part, Script script) {
  std::string text = part > 0 ? fmt::format("\nregion {}\n", part + 1) : "";
  addLegend(input, part, input.bareSchedule(part).roots, "# ", text);
  std::erase(script, Step());
  return text + toString(script);
}

std::string exported(LoopInput& input, const Script& script, ScriptFormat format) {
  if (format == ScriptFormat::Clay)
    return clayScript(input.bareSchedule(0), script, input.program(0).parameters);
  if (format == ScriptFormat::Mlir) return mlirTransform(input.schedule(0), script);
  if (format == ScriptFormat::Halide) return halideSchedule(input.schedule(0), script);
  return tvmSchedule(input.schedule(0), script);
}

}  // namespace

std::vector<Script> readScripts(const std::string& path, const LoopInput& input) {
  constexpr size_t kMostMegabytes = 16;
  const std::string text = readEditedFile(path, "a script", kMostMegabytes);
  const size_t first = text.find_first_not_of(" \t\r\n");
  const Script all = first != std::string::npos && text[first] == '{' ? stepsInJson(text, path)
                                                                      : parseScript(text);
  std::vector<Script> scripts(input.size());
  for (size_t step = 0, part = 0; step < all.size(); ++step) {
    const bool isHeading = all[step].primitive == "region";
    for (size_t number = 1; isHeading && (part = number - 1) < scripts.size(); ++number)
      if (all[step].arguments == Words{std::to_string(number)}) break;
    if (part >= scripts.size())
      throw ScriptError(fmt::format("step {}, '{}': {} has {}", step + 1, toString(all[step]),
                                    input.path(), counted(std::ssize(scripts), "region")));
    if (isHeading) continue;
    scripts[part].resize(step);
    scripts[part].push_back(all[step]);
  }
  return scripts;
}

std::string printScripts(LoopInput& input, const std::vector<Script>& scripts,
                         ScriptFormat format) {
  if (format == ScriptFormat::Json) {
    Json json = {{"version", kJsonVersion}, {"regions", Json::array()}};
    for (size_t part = 0; part < scripts.size(); ++part)
      json["regions"].push_back(partInJson(input, part, scripts[part]));
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
  }
  if (format == ScriptFormat::Script) {
    std::string text;
    for (size_t part = 0; part < scripts.size(); ++part)
      text += partInScript(input, part, scripts[part]);
    return text;
  }
  if (scripts.size() != 1)
    throw InputError(
        fmt::format("{} has {} regions, and this format holds one", input.path(), scripts.size()));
  return exported(input, scripts[0], format);
}

}  // namespace lw
