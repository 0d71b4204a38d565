#pragma once

#include <string>

#include "schedule/schedule.h"

namespace lw {

/// A region with the accidents of its spelling removed. Scripts start from here.
struct NormalForm {
  Schedule schedule;
  std::string text;        ///< Types, domains and the loop tree, for people.
  std::string hash;        ///< Of `text`: the region's key in the schedules file.
  bool reordered = false;  ///< Whether loops changed places on the way.
};

/// Throws Refusal for a region that cannot be modelled.
NormalForm normalise(const Region& region, FpMode fp);

}  // namespace lw
