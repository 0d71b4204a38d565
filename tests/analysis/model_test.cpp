#include "analysis/model.h"

#include <gmock/gmock.h>

#include "analysis/dependences.h"
#include "analysis/extents.h"
#include "analysis/footprint.h"
#include "analysis/reductions.h"
#include "common/nests.h"

namespace lw {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

Model modelOf(const std::string& loops, FpMode fp = FpMode::Reorder) {
  Model model = buildModel(regionOf(loops), fp);
  findReductions(model);
  model.dependences = findDependences(model);
  return model;
}

std::vector<std::string> dependencesOf(const std::string& loops) {
  const Model model = modelOf(loops);
  std::vector<std::string> texts;
  texts.reserve(model.dependences.size());
  for (const Dependence& dependence : model.dependences)
    texts.push_back(describe(model, dependence));
  return texts;
}

TEST(Model, FlatSubscriptsGetTheirDimensionsBack) {
  const Model model =
      modelOf("for (int i = 0; i < n; i++) for (int j = 1; j < m; j++) flat[i * p + j - 1] = 0;");
  EXPECT_EQ(toString(model.statements[0].target), "flat[i][j - 1]");
  EXPECT_THAT(model.buffers.at("flat").strides, ElementsAre(Affine::of("p"), Affine(1)));
}

TEST(Model, AStepBecomesAnIterationNumber) {
  const Model model = modelOf("for (int i = n; i > 0; i -= 3) x[i] = 0;");
  EXPECT_EQ(toString(model.statements[0].target), "x[n - 3 * i]");
}

TEST(Model, ABoundMayDivideACounter) {
  const auto boundOf = [](const std::string& header) {
    return conditionText(
        {modelOf("for (int i = 0; i < n; i++) for (int j = 0; " + header + ") A[i][j] = 0;")
             .statements[0]
             .domain.back()});
  };
  EXPECT_EQ(boundOf("j < i / 2; j++"), "2 * j + 2 <= i");
  EXPECT_EQ(boundOf("j <= n - i / 3; j++"), "i + 3 * j <= 3 * n + 2");
  EXPECT_EQ(boundOf("j != 2 * (i / 2); j += 2"), "2 * j + 2 <= i");
  EXPECT_THROW(boundOf("j != i; j += 2"), Refusal);
}

TEST(Model, RefusesWhatItCannotBoundAndSaysWhy) {
  EXPECT_THAT([] { modelOf("for (int i = 0; i < n; i++) x[(int)x[i]] = 0;"); },
              ThrowsMessage<Refusal>(HasSubstr("which elements of 'x' are written")));
  EXPECT_THAT([] { modelOf("for (int i = 0; i < n; i++) { x[i] = 0; i += 1; }"); },
              ThrowsMessage<Refusal>(HasSubstr("which elements of 'x' are written")));
}

TEST(Dependences, AreExact) {
  EXPECT_THAT(dependencesOf("for (int i = 0; i < n; i++) x[2 * i] = x[2 * i + 1];"), IsEmpty());
  EXPECT_THAT(dependencesOf("for (int i = 0; i < n; i++) x[i] = x[i + n];"), IsEmpty());
  EXPECT_THAT(dependencesOf("for (int i = 1; i < n; i++) x[i] = x[i - 1];"),
              ElementsAre("S0 reads x[i - 1] after S0 writes x[i]"));
  EXPECT_THAT(dependencesOf("for (int i = 0; i < n; i++) x[i] = x[i + 1];"),
              ElementsAre("S0 writes x[i] after S0 reads x[i + 1]"));
}

TEST(Reductions, ComeFromTheCodeAndTheMode) {
  const std::string sum = "for (int i = 0; i < n; i++) s = x[i] + s - y[i];";
  EXPECT_EQ(toString(modelOf(sum).statements[0]), "s += x[i] + -y[i]");
  EXPECT_EQ(modelOf(sum, FpMode::Strict).statements[0].reduction, std::nullopt);
  EXPECT_EQ(modelOf("for (int i = 0; i < n; i++) s = x[i] - s;").statements[0].reduction,
            std::nullopt);
  EXPECT_EQ(modelOf("for (int i = 0; i < n; i++) s += s * x[i];").statements[0].reduction,
            std::nullopt);
}

TEST(Footprint, CoversAStencil) {
  const Box box =
      hullOf(footprintOf(modelOf("for (int i = 1; i < n; i++) y[i] = x[i - 1] + x[i + 2];"), "x"));
  EXPECT_EQ(toString(box.first[0]), "0");
  EXPECT_EQ(toString(box.last[0]), "n + 1");
}

TEST(Extents, FollowTheLoopsAround) {
  const Statement statement =
      modelOf("for (int i = 2; i < n; i++) for (int j = 0; j < i; j++) A[i][j] = 0;").statements[0];
  EXPECT_EQ(estimateExtent(statement, "i", {{"n", 10}}).values, 8);
  EXPECT_EQ(estimateExtent(statement, "j", {{"n", 10}}).values, 9);
  EXPECT_TRUE(estimateExtent(statement, "j", {{"n", 10}}).isKnown);
  EXPECT_FALSE(estimateExtent(statement, "j", {}).isKnown);
}

}  // namespace
}  // namespace lw
