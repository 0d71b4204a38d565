// A schedules file is read, given one more entry, written and read again.

#include <algorithm>

#include "fuzzer.h"
#include "store/schedules_text.h"

namespace lw {
namespace {

bool meanTheSame(const Entry& a, const Entry& b) {
  return a.key == b.key && a.script == b.script && a.team == b.team && a.origin == b.origin;
}

}  // namespace

void fuzz(std::string_view input) {
  std::vector<int> conflicts;
  SchedulesText text(withoutConflicts(input, conflicts), "fuzzed");
  std::vector<Entry> expected = text.entries();

  const Entry added = {.key = {"0123456789abcdef", "avx2", "gcc-12"},
                       .script = {{"parallel", {"S0", "i"}}}};
  text.set(added);
  std::erase_if(expected, [&](const Entry& entry) { return entry.key == added.key; });
  expected.insert(std::ranges::lower_bound(expected, added.key, {}, &Entry::key), added);

  const auto reread = mustAccept([&] { return SchedulesText(text.print(), "written").entries(); });
  require(std::ranges::equal(reread, expected, meanTheSame), "rewriting loses nothing");
}

}  // namespace lw
