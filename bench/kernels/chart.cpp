#include <cmath>
#include <fstream>
#include <iomanip>
#include <stdexcept>

#include "report.h"

namespace bench {
namespace {

constexpr double kWidth = 860, kLeft = 180, kPlotWidth = 440, kTop = 76, kRowHeight = 28,
                 kBarHeight = 10;
constexpr const char* kPortColour = "#2a7d2e";
constexpr const char* kBaselineColour = "#a8b0b8";

void text(std::ostream& svg, double x, double y, const std::string& words, const char* style = "") {
  svg << "<text x='" << x << "' y='" << y << "' " << style << ">" << words << "</text>\n";
}

void bar(std::ostream& svg, double x, double y, double width, const char* colour) {
  svg << "<rect x='" << x << "' y='" << y << "' width='" << width << "' height='" << kBarHeight
      << "' fill='" << colour << "'/>\n";
}

std::string whole(double value) { return std::to_string(std::lround(value)); }

}  // namespace

void write_chart(const std::vector<Result>& results, const std::string& gpu,
                 const std::string& path) {
  double longest = 0;
  for (const Result& result : results) {
    longest = std::max({longest, result.ports[Auto], result.best_baseline().time});
  }
  const double height = kTop + kRowHeight * static_cast<double>(results.size()) + 8;

  std::ofstream svg(path);
  svg << std::fixed << std::setprecision(1);
  svg << "<svg xmlns='http://www.w3.org/2000/svg' width='" << kWidth << "' height='" << height
      << "' font-family='sans-serif' font-size='11' fill='#222'>\n"
      << "<rect width='100%' height='100%' fill='white'/>\n";
  text(svg, 12, 26, "Microseconds for one call on " + gpu + " (shorter is better)",
       "font-size='15' font-weight='bold'");
  bar(svg, kLeft, 44, 18, kPortColour);
  text(svg, kLeft + 24, 53, "avx2cuda's unedited output");
  bar(svg, kLeft + 200, 44, 18, kBaselineColour);
  text(svg, kLeft + 224, 53, "the fastest hand-written or cuBLAS baseline");

  double y = kTop;
  for (const Result& result : results) {
    const auto labelled_bar = [&](double top, double time, const char* colour,
                                  const std::string& label) {
      const double width = kPlotWidth * time / longest;
      bar(svg, kLeft, top, width, colour);
      text(svg, kLeft + width + 5, top + 9, whole(time) + label, "font-size='10'");
    };
    const NamedTime& baseline = result.best_baseline();
    text(svg, kLeft - 8, y + 15, result.of->name, "text-anchor='end' font-size='12'");
    labelled_bar(y, result.ports[Auto], kPortColour, "");
    labelled_bar(y + kBarHeight + 1, baseline.time, kBaselineColour, " (" + baseline.name + ")");
    y += kRowHeight;
  }
  svg << "</svg>\n";
  if (!svg.flush()) throw std::runtime_error("cannot write " + path);
}

}  // namespace bench
