#include "measure/synthetic.h"

#include <gmock/gmock.h>

namespace lw {
namespace {

using testing::ElementsAre;

/// Every scalar but the last is a parameter.
std::vector<int64_t> shrunk(std::vector<int64_t> values, uint64_t spared = 0) {
  Model model;
  std::vector<Value> slots;
  for (const int64_t value : values) {
    if (!slots.empty()) model.parameters.insert(model.region.scalars.back().name);
    model.region.scalars.push_back({"s" + std::to_string(slots.size()), Type::I64});
    slots.push_back({.i = value});
  }
  slots = shrinkSizes(model, slots, 0.5, spared);
  std::ranges::transform(slots, values.begin(), [](const Value& slot) { return slot.i; });
  return values;
}

TEST(ShrinkSizes, KeepsOrderAndEqualityAndLeavesOtherScalars) {
  EXPECT_THAT(shrunk({1113, 1100, 1107, 1100, 999}), ElementsAre(37, 33, 35, 33, 999));
}

TEST(ShrinkSizes, KeepsOffsetsAndProducts) {
  EXPECT_THAT(shrunk({1, -5, 100, 102, 10200, 0}), ElementsAre(1, -5, 11, 13, 143, 0));
}

TEST(ShrinkSizes, SparesTheRanksItIsToldTo) {
  EXPECT_THAT(shrunk({4001, 100, 0}, 0b10), ElementsAre(4001, 11, 0));
}

}  // namespace
}  // namespace lw
