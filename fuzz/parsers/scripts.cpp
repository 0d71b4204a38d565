// A script is read, applied to the nest that its first line names, and turned into C.

#include <map>

#include "codegen/kernel.h"
#include "frontend/clang/parse.h"
#include "fuzzer.h"
#include "plan/normal_form.h"
#include "schedule/apply.h"

namespace lw {
namespace {

constexpr const char* kNests = R"(
void product(int n, double alpha, double A[n][n], double B[n][n], double C[n][n]) {
#pragma loopwright
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      C[i][j] = 0;
      for (int k = 0; k < n; k++) C[i][j] += alpha * A[i][k] * B[k][j];
    }
}
void stencil(int n, int m, float *x, float *y) {
#pragma loopwright
  for (int t = 0; t < m; t++) {
    for (int i = 1; i < n - 1; i++) y[i] = x[i - 1] + x[i + 1];
    for (int i = 1; i < n - 1; i++) x[i] = y[i];
  }
}
double gather(int n, const int *at, const double *x, double *y) {
  double s = 0;
#pragma loopwright
  for (int i = 0; i < n; i++)
    if (at[i] >= 0) s += y[i] = x[at[i]];
  return s;
}
)";

const Schedule& nestFor(std::string_view script) {
  static const auto kForms = [] {
    std::map<std::string, Schedule> forms;
    for (const Region& region : parseRegions(kNests))
      forms.emplace("# " + region.function, normalise(region, FpMode::Reorder).schedule);
    return forms;
  }();
  const auto named = kForms.find(std::string(script.substr(0, script.find('\n'))));
  return (named == kForms.end() ? kForms.begin() : named)->second;
}

}  // namespace

void fuzz(std::string_view input) {
  const Script script = parseScript(input);
  require(parseScript(toString(script)) == script, "a script is read as it was written");
  printKernel(applyScript(nestFor(input), script), Target::named("avx2"), "lw_kernel");
}

}  // namespace lw
