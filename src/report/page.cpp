#include "report/page.h"

#include <fmt/core.h>

#include <algorithm>

#include "report/charts.h"
#include "search/progress.h"
#include "support/text.h"

namespace lw {
namespace {

/// Noise, and code that saves some of the source's operations, account for this much.
constexpr double kFarAboveRoof = 1.25;

constexpr std::string_view kStyle =
#include "embedded/style.inc"
    ;

constexpr std::string_view kPage = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Tuning of {0}</title>
<style>{1}</style>
<h1>Tuning of <code>{0}</code></h1>
<p class="aside">{2}, in {3}</p>
<div class="wide"><table>
<tr><th>Region<th>Sizes<th>In the program<th>As written<th>Untuned<th>Tuned<th>Gain
{4}</table></div>
<p class="aside">“In the program” sums all calls; the other times are those of one call. ≈ marks an
estimate from a smaller call.</p>
{5}</html>
)";

constexpr std::string_view kSection = R"(<section id="search{}">
<h2>{}</h2>
<p class="aside">{}</p>
{}
<div class="pair">
<div><h3>Source</h3><pre class="source">{}</pre></div>
<div><h3>Script</h3><pre class="script">{}</pre></div>
<figure><h3>Search</h3>{}<figcaption>{}</figcaption></figure>
<figure><h3>Roofline</h3>{}<figcaption>{}</figcaption></figure>
</div>
</section>
)";

std::string escaped(std::string_view text) {
  std::string html;
  for (const char c : text)
    html += c == '&'   ? "&amp;"
            : c == '<' ? "&lt;"
            : c == '>' ? "&gt;"
            : c == '"' ? "&quot;"
                       : std::string(1, c);
  return html;
}

std::string timeText(double seconds, bool isEstimate = false) {
  return !std::isfinite(seconds) ? "not timed" : (isEstimate ? "≈ " : "") + formatSeconds(seconds);
}

std::string titleOf(const SearchLog& search) {
  return escaped(fmt::format("{}:{} in {}", search.file, search.line, search.function));
}

std::string rowOf(const SearchLog& search, size_t number) {
  const double gain = search.originalSeconds / search.tunedSeconds;
  return fmt::format(
      "<tr><td><a href=\"#search{}\">{}</a><td>{}<td>{}<td>{}<td>{}<td>{}<td>{}\n", number,
      titleOf(search), escaped(search.sizes), timeText(search.programSeconds),
      timeText(search.originalSeconds, search.originalEstimated), timeText(search.untunedSeconds),
      timeText(search.tunedSeconds), std::isfinite(gain) ? fmt::format("{:.2f}×", gain) : "");
}

std::string barsOf(const SearchLog& search) {
  double longest = 0;
  for (const double seconds : {search.originalSeconds, search.untunedSeconds, search.tunedSeconds})
    if (std::isfinite(seconds)) longest = std::max(longest, seconds);
  const auto bar = [&](const char* kind, const char* name, double seconds, bool isEstimate) {
    return fmt::format(R"(<span>{}</span><span><i class="{}" style="width:{:.2f}%"></i> {}</span>)",
                       name, kind, std::isfinite(seconds) ? 80 * seconds / longest : 0,
                       timeText(seconds, isEstimate));
  };
  return fmt::format(
      R"(<div class="bars">{}{}{}</div>)",
      bar("original", "As written", search.originalSeconds, search.originalEstimated),
      bar("untuned", "Untuned", search.untunedSeconds, false),
      bar("tuned", "Tuned", search.tunedSeconds, false));
}

std::string curveCaption(const SearchLog& search) {
  const std::string known =
      search.remembered ? fmt::format(", and {} known before", search.remembered) : "";
  return fmt::format(
      "{}{}. The solid line is the best so far, and the dashed one the untuned script. "
      "Rings were stopped for being slow.",
      counted(std::ssize(search.trials), "trial"), known);
}

std::string rooflineCaption(const SearchLog& search) {
  const double ofArithmetic = search.operations / search.peakOperations,
               ofMemory = search.bytes / search.peakBytes;
  const double share = std::max(ofArithmetic, ofMemory) / search.tunedSeconds;
  if (!std::isfinite(share)) return "The machine's limits are not known.";
  if (share > kFarAboveRoof)
    return "The tuned code is above the roof, which was measured too low. Other processes may have "
           "been running.";
  return fmt::format("The tuned code reaches {:.0f}% of what {} allows. {}", 100 * share,
                     ofArithmetic > ofMemory ? "arithmetic" : "bandwidth",
                     search.operations > 0
                         ? "Each byte counts once, and a maths function as one operation."
                         : "It only moves data, and so has no place on a roofline.");
}

std::string sectionOf(const SearchLog& search, size_t number) {
  const std::string conditions = fmt::format(
      "{}{}{} of {}; {}; {}", search.sizes, search.sizes.empty() ? "" : "; ",
      counted(search.threads, "thread"), search.processor, search.target, search.compiler);
  return fmt::format(
      kSection, number, titleOf(search), escaped(conditions), barsOf(search),
      escaped(search.source),
      search.script.empty() ? "None: the loops stay as written." : escaped(search.script),
      printSearchCurve(search), curveCaption(search), printRoofline(search),
      rooflineCaption(search));
}

}  // namespace

std::string printPage(const TuningLog& log) {
  std::string rows, sections;
  for (size_t i = 0; i < log.searches.size(); ++i) {
    rows += rowOf(log.searches[i], i + 1);
    sections += sectionOf(log.searches[i], i + 1);
  }
  return fmt::format(kPage, escaped(log.command), kStyle, escaped(log.date), escaped(log.folder),
                     rows, sections);
}

}  // namespace lw
