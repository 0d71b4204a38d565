#include "report/charts.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>

#include "search/progress.h"

namespace lw {
namespace {

constexpr double kWidth = 480, kHeight = 270, kLeft = 62, kRight = 466, kTop = 12, kBottom = 226;

bool isPositive(double value) { return std::isfinite(value) && value > 0; }

std::string plainNumber(double value) { return fmt::format("{:.4g}", value); }

struct ChartAxis {
  std::string title;
  double low = 0, high = 1;
  bool isLogarithmic = false;
  std::function<std::string(double)> label = plainNumber;

  /// From 0 to 1.
  double placeOf(double value) const {
    value = std::clamp(value, low, high);
    return isLogarithmic ? std::log(value / low) / std::log(high / low)
                         : (value - low) / (high - low);
  }

  /// A handful of round values.
  std::vector<double> ticks() const {
    std::vector<double> all;
    if (isLogarithmic && high / low > 8) {
      for (int power = std::floor(std::log10(low)); std::pow(10, power) <= high; ++power)
        for (const int digit : {1, 2, 5})
          if (digit == 1 || high / low < 300) all.push_back(digit * std::pow(10, power));
    } else {
      const double unit = std::pow(10, std::floor(std::log10((high - low) / 2)));
      const double units = (high - low) / unit, step = unit * (units > 14 ? 5 : units > 6 ? 2 : 1);
      for (int count = 0; count <= 8; ++count)
        all.push_back((std::floor(low / step) + count) * step);
    }
    std::erase_if(all, [&](double tick) { return tick < low || tick > high; });
    return all;
  }
};

class Chart {
 public:
  Chart(ChartAxis across, ChartAxis up) : across_(std::move(across)), up_(std::move(up)) {
    for (const double tick : across_.ticks()) {
      line("grid", {{tick, up_.low}, {tick, up_.high}});
      text(x(tick), kBottom + 16, "middle", across_.label(tick));
    }
    for (const double tick : up_.ticks()) {
      line("grid", {{across_.low, tick}, {across_.high, tick}});
      text(kLeft - 6, y(tick) + 4, "end", up_.label(tick));
    }
    text((kLeft + kRight) / 2, kHeight - 8, "middle", across_.title);
    body_ += fmt::format(
        R"svg(<text transform="rotate(-90)" x="{:.0f}" y="11" text-anchor="middle">{}</text>)svg",
        -(kTop + kBottom) / 2, up_.title);
  }

  void line(const char* kind, const std::vector<std::pair<double, double>>& points) {
    body_ += fmt::format(R"(<polyline class="{}" points=")", kind);
    for (const auto& [a, b] : points) body_ += fmt::format("{:.1f},{:.1f} ", x(a), y(b));
    body_ += "\"/>\n";
  }

  void dot(const char* kind, double a, double b, int radius, const std::string& tip) {
    body_ += fmt::format(
        R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="{}"><title>{}</title></circle>)"
        "\n",
        kind, x(a), y(b), radius, tip);
  }

  /// Ends just above a point.
  void label(double a, double b, const std::string& words) {
    text(x(a) - 4, y(b) - 6, "end", words);
  }

  std::string print(const char* name) const {
    return fmt::format(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="{}">{}</svg>)", kWidth,
                       kHeight, name, body_);
  }

 private:
  double x(double value) const { return kLeft + (kRight - kLeft) * across_.placeOf(value); }
  double y(double value) const { return kBottom - (kBottom - kTop) * up_.placeOf(value); }

  void text(double left, double top, const char* anchor, const std::string& words) {
    body_ += fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", left, top,
                         anchor, words);
  }

  ChartAxis across_, up_;
  std::string body_;
};

}  // namespace

std::string printSearchCurve(const SearchLog& search) {
  double fastest = INFINITY, slowest = 0, end = 0;
  for (const auto& [elapsed, seconds] : search.trials) {
    end = std::max(end, elapsed);
    if (!isPositive(seconds)) continue;
    fastest = std::min(fastest, seconds);
    slowest = std::max(slowest, seconds);
  }
  if (slowest == 0 || !isPositive(end)) return "";
  Chart chart({"seconds of searching", 0, 1.04 * end},
              {"time of a call", fastest / 1.1, slowest * 1.1, true, formatSeconds});
  if (isPositive(search.untunedSeconds))
    chart.line("untuned", {{0, search.untunedSeconds}, {2 * end, search.untunedSeconds}});
  std::vector<std::pair<double, double>> steps;
  for (const auto& [elapsed, seconds] : search.trials) {
    if (!isPositive(seconds)) {
      chart.dot("stopped", elapsed, INFINITY, 3, "stopped for being slow");
      continue;
    }
    chart.dot("trial", elapsed, seconds, 3, formatSeconds(seconds));
    if (!steps.empty() && seconds >= steps.back().second) continue;
    if (!steps.empty()) steps.emplace_back(elapsed, steps.back().second);
    steps.emplace_back(elapsed, seconds);
  }
  steps.emplace_back(2 * end, fastest);
  chart.line("tuned", steps);
  return chart.print("Search curve");
}

std::string printRoofline(const SearchLog& search) {
  if (!std::ranges::all_of(std::array{search.operations, search.bytes, search.peakOperations,
                                      search.peakBytes, search.tunedSeconds},
                           isPositive))
    return "";
  const double intensity = search.operations / search.bytes;
  const double peak = search.peakOperations / 1e9, bandwidth = search.peakBytes / 1e9;
  const double ridge = peak / bandwidth;
  const double left = std::min(intensity, ridge) / 8, right = std::max(intensity, ridge) * 8;
  const auto speedAt = [&](double seconds) { return search.operations / seconds / 1e9; };
  const double slowest =
      isPositive(search.originalSeconds) ? search.originalSeconds : search.tunedSeconds;

  Chart chart({"operations for each byte", left, right, true},
              {"10⁹ operations a second", std::min(speedAt(slowest) / 2, left * bandwidth),
               2 * std::max(peak, speedAt(search.tunedSeconds)), true});
  chart.line("roof", {{left, left * bandwidth}, {ridge, peak}, {right, peak}});
  chart.label(right, peak, fmt::format("roof: {:.0f} Gop/s, {:.0f} GB/s", peak, bandwidth));
  for (const auto& [kind, seconds] : {std::pair("original", search.originalSeconds),
                                      {"untuned", search.untunedSeconds},
                                      {"tuned", search.tunedSeconds}})
    if (isPositive(seconds))
      chart.dot(kind, intensity, speedAt(seconds), 5,
                fmt::format("{}: {:.3g} Gop/s", kind, speedAt(seconds)));
  return chart.print("Roofline");
}

}  // namespace lw
