// An OpenScop file is read and written back, and each scop gets its loops and dependences.

#include "fuzzer.h"
#include "openscop/scop_program.h"

namespace lw {

void fuzz(std::string_view input) {
  const std::vector<Scop> scops = readScops(input, "fuzzed");
  const std::string written = toString(scops);
  require(toString(mustAccept([&] { return readScops(written, "written"); })) == written,
          "a scop is read as it was written");
  for (const Scop& scop : scops) {
    ScopProgram program = programOf(scop);
    addDependences(program);
    rescheduled(program, program.schedule);
  }
}

}  // namespace lw
