// What a program leaves for the tool: a region's descriptor, or a capture, which is laid out for
// a replay.

#include <algorithm>

#include "fuzzer.h"
#include "ir/serialise.h"
#include "measure/image.h"
#include "support/files.h"

namespace lw {
namespace {

/// That of every capture: a sum `s`, a size, an array and a table of rows.
const Region kRegion = {
    .scalars = {{"s", Type::F64, /*written=*/true, /*liveOut=*/true}, {"n", Type::I32}},
    .arrays = {{"x", Type::F64}, {"rows", Type::F32, {}, /*rowPointers=*/true}},
    .cells = {{8, /*written=*/true}},
    .body = {{Assign{
        variable("s", Type::F64),
        make(Op::Add, {load("x", Type::F64, {}), cast(Type::F64, load("rows", Type::F32, {}))})}}}};

void readDescriptor(std::string_view input) {
  const std::string written = serialise(parseDescriptor(input));
  require(serialise(mustAccept([&] { return parseDescriptor(written); })) == written,
          "a descriptor is read as it was written");
}

}  // namespace

void fuzz(std::string_view input) {
  if (input.starts_with('{')) return readDescriptor(input);
  static const TemporaryFolder kFolder;
  writeFile(kFolder.path() / "capture", input);
  const Capture capture = readCapture(kFolder.path() / "capture");
  bytesReached(capture);
  sizesOf(kRegion, capture.slots);

  Image image(kRegion, capture, /*nudge=*/true);
  const std::string before = record(image.outputs());
  for (const Output& output : image.outputs())
    std::ranges::fill_n(const_cast<char*>(output.after.data()), std::ssize(output.after), 1);
  require(image.marginsAreIntact(), "the outputs lie within the ranges");
  image.restore();
  require(compare(image.outputs(), before, {}).match == Match::Same, "all is restored");
}

}  // namespace lw
