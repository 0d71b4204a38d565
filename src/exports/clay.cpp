#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "exports/exports.h"
#include "exports/obstacles.h"
#include "schedule/primitives.h"
#include "schedule/quotients.h"
#include "schedule/step_site.h"
#include "schedule/sum_text.h"

namespace lw {
namespace {

using Beta = std::vector<size_t>;
using Statements = std::vector<size_t>;

std::string textOf(const Beta& beta) { return fmt::format("[{}]", fmt::join(beta, ",")); }

/// The largest subtrees that hold only these statements, and whose β is at least that long.
void cover(const std::vector<Node>& nodes, const Statements& statements, size_t least, Beta& beta,
           std::vector<Beta>& out) {
  const auto isListed = [&](size_t s) { return std::ranges::count(statements, s) > 0; };
  for (size_t place = 0; place < nodes.size(); ++place) {
    beta.push_back(place);
    if (beta.size() >= least && std::ranges::all_of(statementsIn(nodes[place]), isListed))
      out.push_back(beta);
    else
      cover(nodes[place].children, statements, least, beta, out);
    beta.pop_back();
  }
}

/// Follows the script on a schedule of its own. Clay counts depths from 1, and subtracts where our
/// steps add. What it cannot do is a Refusal.
class ClayWriter {
 public:
  ClayWriter(Schedule schedule, const Names& parameters)
      : schedule_(std::move(schedule)), parameters_(parameters) {
    forEachLoop(schedule_, [&](const Path& path) {
      for (const auto& [s, row] : path.back()->rows) embedded_[s] += row.isConstant() ? 1 : 0;
    });
  }

  /// Returns false if Clay has nothing like that primitive.
  bool write(const Step& step) {
    static const std::map<std::string, void (ClayWriter::*)(const StepSite&, Arguments)> kWriters =
        {{"split", &ClayWriter::split},         {"distribute", &ClayWriter::split},
         {"fuse", &ClayWriter::fuse},           {"reorder", &ClayWriter::reorder},
         {"embed", &ClayWriter::embed},         {"unembed", &ClayWriter::unembed},
         {"reverse", &ClayWriter::reverse},     {"grain", &ClayWriter::grain},
         {"densify", &ClayWriter::densify},     {"shift", &ClayWriter::shift},
         {"skew", &ClayWriter::skew},           {"reshape", &ClayWriter::reshape},
         {"tile", &ClayWriter::tile},           {"stripmine", &ClayWriter::tile},
         {"linearize", &ClayWriter::linearize}, {"interchange", &ClayWriter::interchange}};
    const auto writer = kWriters.find(step.primitive);
    if (writer == kWriters.end()) return false;
    text_ += fmt::format("# {}\n", toString(step));
    (this->*writer->second)(StepSite(schedule_, step.arguments[0]),
                            Arguments(step.arguments).subspan(1));
    return true;
  }

  Schedule& schedule() { return schedule_; }
  const std::string& text() const { return text_; }

 private:
  template <class... Values>
  void command(std::string_view name, const Beta& beta, const Values&... values) {
    text_ += fmt::format("{}({}", name, textOf(beta));
    ((text_ += fmt::format(", {}", values)), ...);
    text_ += ");\n";
  }

  /// The first `length` places of the statement's β.
  Beta betaOf(size_t s, size_t length = SIZE_MAX) {
    const StepSite site(schedule_, s);
    Beta beta;
    for (size_t depth = 0; depth <= site.loops.size() && depth < length; ++depth)
      beta.push_back(site.placeAt(depth) - site.siblingsAt(depth).begin());
    return beta;
  }

  std::vector<Beta> subtrees(const Statements& statements, size_t leastLength) const {
    Beta beta;
    std::vector<Beta> betas;
    cover(schedule_.roots, statements, leastLength, beta, betas);
    return betas;
  }

  Affine counterAt(size_t s, size_t depth) {
    return counterOf(*loopsAround(schedule_, s)[depth], s, schedule_.quotients);
  }

  void split(const StepSite& site, Arguments arguments) {
    const Statements order = statementsIn(schedule_);
    command("split", betaOf(std::ranges::find(order, site.statement)[-1]),
            site.depthOf(arguments[0]) + 1);
  }

  void fuse(const StepSite& site, Arguments arguments) {
    for (const std::string& loop : arguments)
      command("fuse", betaOf(site.statement, site.depthOf(loop) + 1));
  }

  void reorder(const StepSite& site, Arguments arguments) {
    std::vector<Beta> named = {betaOf(site.statement)};
    for (const std::string& name : arguments)
      named.push_back(betaOf(statementNamed(*schedule_.model, name)));
    Beta parent = named[0];
    for (const Beta& beta : named)
      parent.erase(std::ranges::mismatch(parent, beta).in1, parent.end());
    Beta held, places(site.siblingsAt(parent.size()).size());
    for (const Beta& beta : named) held.push_back(beta[parent.size()]);
    std::ranges::sort(held);
    std::iota(places.begin(), places.end(), 0);
    for (size_t i = 0; i < named.size(); ++i) places[named[i][parent.size()]] = held[i];
    command("reorder", parent, textOf(places));
  }

  static Statements namedBy(const StepSite& site) {
    return site.listed.empty() ? Statements{site.statement} : site.listed;
  }

  void embed(const StepSite& site, Arguments /*none*/) {
    for (const size_t s : namedBy(site)) {
      ++embedded_[s];
      command("embed", betaOf(s));
    }
  }

  void unembed(const StepSite& site, Arguments /*none*/) {
    for (const size_t s : namedBy(site)) {
      if (--embedded_[s] < 0) throw Refusal(0, "it removes only a loop that was made by embedding");
      command("unembed", betaOf(s));
    }
  }

  void reverse(const StepSite& site, Arguments arguments) {
    const size_t depth = site.depthOf(arguments[0]);
    // Given the loop itself, Clay fails on any statement that is not that deep.
    const bool allAreDeep = std::ranges::all_of(statementsIn(schedule_), [&](size_t s) {
      return loopsAround(schedule_, s).size() > depth;
    });
    for (const Beta& beta : subtrees(site.scopeAt(depth), depth + (allAreDeep ? 1 : 2)))
      command("reverse", beta, depth + 1);
  }

  void requireNoQuotient(size_t s, size_t depth) {
    if (!quotientsIn(counterAt(s, depth), schedule_.quotients).empty())
      throw Refusal(0, "it cannot scale a loop that counts tiles");
  }

  void grain(const StepSite& site, Arguments arguments) {
    const size_t depth = site.depthOf(arguments[0]);
    for (const size_t s : site.scopeAt(depth)) requireNoQuotient(s, depth);
    for (const Beta& beta : subtrees(site.scopeAt(depth), depth + 1))
      command("grain", beta, depth + 1, arguments[1]);
  }

  /// Clay takes out the whole common factor, so a part of it may have to be put back.
  void densify(const StepSite& site, Arguments arguments) {
    const size_t depth = site.depthOf(arguments[0]);
    std::map<int64_t, Statements> byFactor;
    for (const size_t s : site.scopeAt(depth)) {
      requireNoQuotient(s, depth);
      const Affine row = counterAt(s, depth);
      if (row == 0) continue;
      if (embedded_[s] > 0) throw Refusal(0, "it cannot densify a statement that is embedded");
      int64_t common = row.constant;
      for (const auto& term : row.terms) common = std::gcd(common, term.second);
      byFactor[std::abs(common) / std::stoll(arguments[1])].push_back(s);
    }
    for (const auto& [factor, statements] : byFactor) {
      for (const Beta& beta : subtrees(statements, depth + 1)) {
        command("densify", beta, depth + 1);
        if (factor > 1) command("grain", beta, depth + 1, factor);
      }
    }
  }

  void shift(const StepSite& site, Arguments arguments) {
    const size_t depth = site.depthOf(arguments[0]);
    Affine amount =
        -parseSum(fmt::to_string(fmt::join(arguments.subspan(1), " ")), {*schedule_.model});
    std::vector<int64_t> factors;
    for (const std::string& parameter : parameters_) {
      factors.push_back(amount.coefficient(parameter));
      amount = amount.without(parameter);
    }
    if (!amount.isConstant())
      throw Refusal(0, fmt::format("the scop has no parameter {}", amount.terms.begin()->first));
    for (const Beta& beta : subtrees(site.scopeAt(depth), 1))
      command("shift", beta, depth + 1, fmt::format("[{}]", fmt::join(factors, ",")),
              amount.constant);
  }

  static int64_t factorIn(Arguments arguments) {
    return arguments.size() < 3 ? 1 : std::stoll(arguments[2]);
  }

  void skew(const StepSite& site, Arguments arguments) {
    const size_t depth = site.depthOf(arguments[0]), other = site.depthOf(arguments[1]);
    if (factorIn(arguments) == 0) return;
    for (const Beta& beta : subtrees(site.scopeAt(std::max(depth, other)), 1))
      command("skew", beta, depth + 1, other + 1, -factorIn(arguments));
  }

  void reshape(const StepSite& site, Arguments arguments) {
    const size_t depth = site.depthOf(arguments[0]);
    const Names& iterators = site.source().iterators;
    const size_t position = std::ranges::find(iterators, arguments[1]) - iterators.begin();
    if (position == iterators.size()) throw Refusal(0, "it reshapes only by iterators");
    if (factorIn(arguments) == 0) return;
    for (const Beta& beta : subtrees(site.scopeAt(depth), depth + 1))
      command("reshape", beta, depth + 1, position + 1, -factorIn(arguments));
  }

  void swap(const Statements& statements, size_t outer, size_t inner) {
    for (const Beta& beta : subtrees(statements, inner + 1))
      command("interchange", beta, outer + 1, inner + 1, 0);
  }

  void interchange(const StepSite& site, Arguments arguments) {
    std::vector<size_t> wanted;
    for (const std::string& loop : arguments) wanted.push_back(site.depthOf(loop));
    std::vector<size_t> places = wanted;
    std::ranges::sort(places);
    std::vector<size_t> now = places;
    for (size_t i = 0; i < now.size(); ++i) {
      const size_t other = std::ranges::find(now, wanted[i]) - now.begin();
      if (other != i) swap(site.scopeAt(places.back()), places[i], places[other]);
      std::swap(now[i], now[other]);
    }
  }

  void tile(const StepSite& site, Arguments arguments) {
    const size_t depth = site.depthOf(arguments[0]);
    for (const size_t s : site.oneOfEachLoopAt(depth)) {
      Beta beta = betaOf(s, depth + 1);
      if (arguments.size() == 4 && arguments[2] == "at") {
        command("tile", beta, depth + 1, site.depthOf(arguments[3]) + 1, arguments[1]);
        continue;
      }
      for (const std::string& size : arguments.subspan(1)) {
        command("stripmine", beta, beta.size(), size);
        beta.push_back(0);
      }
    }
  }

  /// Clay wants the tile loop directly around the one that it tiles.
  void linearize(const StepSite& site, Arguments arguments) {
    const size_t depth = site.depthOf(arguments[0]);
    for (const size_t s : site.oneOfEachLoopAt(depth)) {
      const Path loops = loopsAround(schedule_, s);
      const auto isTiledBy = [&](size_t inner) {
        return std::ranges::all_of(loops[depth]->rows, [&](const auto& entry) {
          const Affine tiles = counterAt(entry.first, depth), row = counterAt(entry.first, inner);
          const auto size = tileBehind(tiles, row, schedule_.quotients);
          return floorOf(row, size.value_or(loops[depth]->tile), schedule_.quotients) == tiles;
        });
      };
      size_t inner = depth + 1;
      while (holdsOneLoop(*loops[inner - 1]) && !isTiledBy(inner)) ++inner;
      if (!holdsOneLoop(*loops[inner - 1]))
        throw Refusal(
            0, "it removes a tile loop only from a perfect nest with the loop that it tiles");
      for (size_t d = depth; d + 1 < inner; ++d) swap(statementsIn(*loops[depth]), d, d + 1);
      command("linearize", betaOf(s, inner), inner);
    }
  }

  Schedule schedule_;
  const Names& parameters_;
  std::string text_;
  /// By statement, how many of its loops began as constants. Only those are inequalities to Clay.
  std::map<size_t, int> embedded_;
};

}  // namespace

std::string clayScript(const Schedule& source, const Script& script, const Names& parameters) {
  ClayWriter writer(source, parameters);
  ExportObstacles obstacles("Clay", script);
  for (size_t step = 0; step < script.size(); ++step) {
    if (script[step].primitive.empty()) continue;
    try {
      if (!writer.write(script[step])) obstacles.addUnknown(step);
    } catch (const Refusal& refusal) {
      obstacles.add(step, refusal.what());
    }
    applyStep(writer.schedule(), script[step]);
  }
  obstacles.throwIfAny();
  return writer.text();
}

}  // namespace lw
