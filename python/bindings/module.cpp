// The module loopwright._core; loopwright/_core.pyi describes it.

#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/set.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>

#include "arguments.h"
#include "search/learner.h"
#include "support/error.h"
#include "triton/emit/instance_text.h"
#include "triton/survey/survey.h"

namespace nb = nanobind;

namespace lw::triton {
namespace {

struct Translation {
  InstanceOptions options;
  Instance instance;
  KernelText text;
};

bool wantsChecks() {
  const char* setting = std::getenv("LOOPWRIGHT_CHECK");
  return setting && *setting && std::string_view(setting) != "0";
}

Grid gridFrom(nb::handle extents) {
  const nb::object items =
      nb::steal(PySequence_Fast(extents.ptr(), "a grid is a tuple of integers"));
  if (!items) throw nb::python_error();
  const Py_ssize_t rank = PySequence_Fast_GET_SIZE(items.ptr());
  if (rank < 1 || rank > 3) throw nb::value_error("a grid has one, two or three axes");
  Grid grid = {1, 1, 1};
  for (Py_ssize_t axis = 0; axis < rank; ++axis) {
    const int64_t extent = PyLong_AsLong(PySequence_Fast_GET_ITEM(items.ptr(), axis));
    if (extent == -1 && PyErr_Occurred()) throw nb::python_error();
    if (extent < 0 || extent > INT32_MAX)
      throw nb::value_error("a grid's extents lie from 0 to 2**31 - 1");
    grid[axis] = static_cast<int>(extent);
  }
  if (1.0 * grid[0] * grid[1] * grid[2] > 0x1p62) throw nb::value_error("the grid is too large");
  return grid;
}

/// Whether an array that is written shares memory with another.
bool overlaps(const LaunchArguments& arguments, const std::vector<size_t>& positions,
              const std::set<size_t>& written) {
  for (const size_t w : written) {
    const lw_slot& a = arguments.entries().at(positions.at(w)).slot;
    for (size_t p = 0; p < positions.size(); ++p) {
      const lw_slot& b = arguments.entries().at(positions[p]).slot;
      if (p != w && b.first < b.end && a.whole + a.first < b.whole + b.end &&
          b.whole + b.first < a.whole + a.end)
        return true;
    }
  }
  return false;
}

class Executable {
 public:
  enum class Status { NeedsOtherBuild, ReadOnly, Fault };
  using Outcome = std::tuple<Status, size_t, int64_t>;

  /// `positions` has the place among a launch's arguments of each parameter.
  Executable(const std::string& library, const Translation& translation,
             std::vector<size_t> positions)
      : kernel_(library, translation.text.scratchBytes),
        options_(translation.options),
        written_(translation.instance.written),
        positions_(std::move(positions)) {
    if (positions_.size() != translation.instance.parameters.size())
      throw InputError("the arguments do not match the kernel's parameters");
  }

  std::optional<Outcome> launch(const LaunchArguments& arguments, nb::handle grid, int threads) {
    if (overlaps(arguments, positions_, written_) != options_.mayOverlap ||
        wantsChecks() != options_.checksBounds)
      return Outcome{Status::NeedsOtherBuild, 0, 0};
    return repeat(arguments, grid, threads, 1).first;
  }

  /// Also returns the seconds that the runs took.
  std::pair<std::optional<Outcome>, double> repeat(const LaunchArguments& arguments,
                                                   nb::handle grid, int threads, int runs) {
    for (const size_t w : written_)
      if (arguments.entries().at(positions_[w]).isReadOnly)
        return {Outcome{Status::ReadOnly, w, 0}, 0};
    std::vector<lw_slot> slots(positions_.size());
    std::ranges::transform(positions_, slots.begin(),
                           [&](size_t p) { return arguments.entries().at(p).slot; });
    const Grid extents = gridFrom(grid);
    const nb::gil_scoped_release released;
    const auto start = std::chrono::steady_clock::now();
    for (int run = 0; run < runs; ++run)
      if (const std::optional<LaunchFault> fault = kernel_.launch(slots, extents, threads))
        return {Outcome{Status::Fault, fault->notice, fault->detail}, 0};
    return {std::nullopt,
            std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()};
  }

 private:
  LoadedKernel kernel_;
  InstanceOptions options_;
  std::set<size_t> written_;
  std::vector<size_t> positions_;
};

using Described = std::pair<Decisions, double>;

std::vector<std::pair<double, double>> guessLosses(const std::vector<Described>& measured,
                                                   const std::vector<double>& losses,
                                                   const std::vector<Described>& open) {
  std::vector<Example> examples(measured.size());
  for (size_t e = 0; e < measured.size(); ++e) {
    std::tie(examples[e].traits.settings, examples[e].traits.estimate) = measured[e];
    examples[e].loss = losses.at(e);
  }
  if (examples.empty()) throw nb::value_error("nothing has been measured");
  const std::unique_ptr<Learner> learner = makeGaussianProcess({});
  learner->fit(examples);
  std::vector<Traits> points;
  points.reserve(open.size());
  for (const auto& [settings, estimate] : open) points.push_back({settings, estimate});
  std::vector<std::pair<double, double>> guesses;
  for (const Guess& guess : learner->guessAll(points))
    guesses.emplace_back(guess.loss, guess.doubt);
  return guesses;
}

void bindArguments(nb::module_& module) {
  nb::class_<LaunchArguments>(module, "Arguments")
      .def(nb::init<const nb::tuple&, const nb::callable&>(), nb::keep_alive<1, 2>())
      .def_prop_ro("key",
                   [](const LaunchArguments& self) {
                     return nb::bytes(self.key().data(), self.key().size());
                   })
      .def_prop_ro("array_bytes", &LaunchArguments::arrayBytes)
      .def("slot",
           [](const LaunchArguments& self, size_t position) {
             const lw_slot& slot = self.entries().at(position).slot;
             return std::tuple(slot.whole, slot.first, slot.end);
           })
      .def("sizes", [](const LaunchArguments& self, const std::vector<size_t>& positions) {
        std::vector<int64_t> sizes = {self.arrayBytes(), availableThreads()};
        for (const size_t p : positions) sizes.push_back(self.entries().at(p).slot.whole);
        return nb::bytes(sizes.data(), sizes.size() * sizeof sizes[0]);
      });
}

void bindCompiler(nb::module_& module) {
  nb::class_<Affine>(module, "Sum")
      .def_ro("terms", &Affine::terms)
      .def_ro("constant", &Affine::constant);

  nb::class_<Sighting>(module, "Sighting")
      .def_ro("kind", &Sighting::kind)
      .def_ro("place", &Sighting::place)
      .def_ro("shape", &Sighting::shape)
      .def_ro("ranges", &Sighting::ranges)
      .def_ro("unmasked", &Sighting::unmasked)
      .def_ro("extent", &Sighting::extent)
      .def_ro("follows", &Sighting::follows)
      .def_ro("element_bits", &Sighting::elementBits)
      .def_ro("is_comparison", &Sighting::isComparison)
      .def_ro("offsets", &Sighting::offsets, nb::rv_policy::copy)
      .def_ro("limits", &Sighting::limits, nb::rv_policy::copy)
      .def_ro("obscure", &Sighting::obscure)
      .def_ro("drops_rest", &Sighting::dropsRest);

  nb::class_<KernelSurvey>(module, "Survey")
      .def_ro("sightings", &KernelSurvey::sightings, nb::rv_policy::copy)
      .def_ro("sizes", &KernelSurvey::sizes)
      .def_ro("counts", &KernelSurvey::counts);

  nb::class_<Translation>(module, "Translation")
      .def_prop_ro("source", [](const Translation& self) { return self.text.source; })
      .def_prop_ro("region", [](const Translation& self) { return toString(self.instance.region); })
      .def_prop_ro("read", [](const Translation& self) { return self.instance.read; })
      .def_prop_ro("written", [](const Translation& self) { return self.instance.written; })
      .def_prop_ro("has_hidden_effects",
                   [](const Translation& self) { return self.instance.hasHiddenEffects; })
      .def("element",
           [](const Translation& self, size_t p) { return self.instance.parameters.at(p).element; })
      .def("notice",
           [](const Translation& self, size_t number) {
             const Notice& notice = self.instance.notices.at(number);
             return std::tuple(notice.place, notice.text, notice.parameter);
           })
      .def("overlaps",
           [](const Translation& self, const LaunchArguments& arguments,
              const std::vector<size_t>& positions) {
             return overlaps(arguments, positions, self.instance.written);
           })
      .def("entry", [](const Translation& self, const std::string& name) {
        return printStandaloneEntry(self.instance, self.text, name);
      });

  nb::class_<TtirModule>(module, "Module")
      .def(nb::new_([](std::string_view text) { return parseTtir(text); }))
      .def("survey",
           [](const TtirModule& self, const std::vector<int64_t>& arguments,
              const std::array<int64_t, 3>& program, const std::array<int64_t, 3>& grid) {
             return surveyKernel(self, arguments, program, grid);
           })
      .def(
          "translate",
          [](const TtirModule& self, int vectorBytes, int vectorRegisters, int64_t vecSize,
             bool mayOverlap, bool checksBounds) {
            Translation translation{
                {vectorBytes, vectorRegisters, vecSize, mayOverlap, checksBounds}};
            translation.instance = lowerKernel(self, translation.options);
            translation.text = printInstance(translation.instance, translation.options);
            return translation;
          },
          nb::call_guard<nb::gil_scoped_release>());
}

}  // namespace
}  // namespace lw::triton

NB_MODULE(_core, module) {
  using namespace lw::triton;
  // Triton keeps kernels alive past the interpreter's end.
  nb::set_leak_warnings(false);
  const nb::exception<lw::InputError> refused(module, "Refused");
  bindArguments(module);
  bindCompiler(module);
  nb::enum_<Executable::Status>(module, "Status")
      .value("NEEDS_OTHER_BUILD", Executable::Status::NeedsOtherBuild)
      .value("READ_ONLY", Executable::Status::ReadOnly)
      .value("FAULT", Executable::Status::Fault);
  nb::class_<Executable>(module, "Executable")
      .def(nb::init<const std::string&, const Translation&, std::vector<size_t>>())
      .def("launch", &Executable::launch)
      .def("repeat", &Executable::repeat);
  module.def("available_threads", availableThreads);
  module.def("wants_checks", wantsChecks);
  module.def("guess_losses", guessLosses);
}
