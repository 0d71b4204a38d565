#pragma once

namespace lw {

/// The most that some threads of this machine do in a second.
struct Roofs {
  double operations = 0;  ///< On doubles; a fused multiply and add counts as two.
  double bytes = 0;       ///< Read.
};

/// Takes some tens of milliseconds. Bandwidth is that of whichever cache or memory holds
/// `footprint` bytes.
Roofs measureRoofs(int threads, int vectorBytes, double footprint);

}  // namespace lw
