#pragma once

#include <string>

#include "triton/instance.h"

namespace lw::triton {

/// The function of a KernelText that runs programs; see runtime/launch_record.h.
inline const std::string kProgramsSymbol = "lw_programs";

struct KernelText {
  std::string source;        ///< A whole C file, which includes no header.
  int64_t scratchBytes = 0;  ///< For each thread.
};

KernelText printInstance(const Instance& instance, const InstanceOptions& options);

/// To follow a KernelText: a function of that name that takes the kernel's parameters and then the
/// grid's three extents, and shares the programs among OpenMP's threads. It returns 0 if all is
/// well.
std::string printStandaloneEntry(const Instance& instance, const KernelText& text,
                                 const std::string& name);

}  // namespace lw::triton
