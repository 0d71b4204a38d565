#include <fmt/format.h>

#include <algorithm>

#include "driver/commands.h"
#include "driver/observed_run.h"
#include "support/interrupt.h"
#include "support/text.h"

namespace lw {
namespace {

std::string placeOf(const Region& region) {
  return fmt::format("{}:{} in {}", region.file, region.line, region.function);
}

std::string summaryOf(const ObservedRegion& seen) {
  const Tally total = seen.total();
  std::string text = fmt::format("{}: compared {} of {}", placeOf(seen.descriptor.region),
                                 total.compared, counted(total.calls(), "call"));
  if (const int64_t large = total.outcomes[LW_NO_MEMORY])
    text += fmt::format("; {} too large to copy, see LOOPWRIGHT_CAPTURE_MB", large);
  return text + (seen.difference ? ", and found a difference\n" : "\n");
}

std::string accountOf(const ObservedRegion& seen) {
  const Difference& difference = *seen.difference;
  std::string text = fmt::format(
      "loopwright: the first difference is at {}\n"
      "  {} is {} as written, and {} when optimised\n",
      placeOf(seen.descriptor.region), difference.element, difference.asWritten,
      difference.optimised);
  if (!difference.sizes.empty()) {
    text += "  in a call with";
    for (const auto& [name, value] : difference.sizes) text += fmt::format(" {}={}", name, value);
    text += "\n";
  }
  if (difference.mayBeRounding)
    return text +
           "  Sums that cancel may differ this much by rounding alone. Build with --fp=strict,\n"
           "  which allows no difference, or raise --tolerance.\n";
  return text +
         "  Unless the program has a data race, undefined behaviour or a false `restrict`, this "
         "is\n"
         "  a fault in Loopwright. Build with --skip to leave the region as written.\n";
}

}  // namespace

int runVerify(const Options& options, int tolerance, const Words& command) {
  const DeferredInterrupts interrupts;  // A run that is cut short has still compared its calls.
  const ObservedRun run(options, verified({command}, tolerance), /*captureInputs=*/false);
  if (run.outcome().signal)
    fmt::print(stderr, "loopwright: {} {}\n", command[0], describe(run.outcome()));

  int64_t compared = 0;
  const ObservedRegion* first = nullptr;
  for (const ObservedRegion& seen : run.regions()) {
    if (!options.quiet) fmt::print(stderr, "{}", summaryOf(seen));
    compared += seen.total().compared;
    if (seen.difference && (!first || seen.difference->time < first->difference->time))
      first = &seen;
  }
  if (first) {
    fmt::print(stderr, "{}", accountOf(*first));
    return 1;
  }
  if (compared == 0) {
    fmt::print(stderr, "loopwright: nothing was compared: {}\n",
               run.regions().empty()
                   ? run.whyNoRegions()
                   : "no call ran optimised to its end; `loopwright profile` says why");
    return std::max(run.outcome().status, 1);
  }
  if (!options.quiet)
    fmt::print(stderr, "loopwright: no difference in {}\n", counted(compared, "call"));
  return run.outcome().status;
}

}  // namespace lw
