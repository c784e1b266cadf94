// Turns a kernel's breakdown into a sentence on what costs it most.
#pragma once

#include <tilelab/report.hpp>

#include "timing/timer.hpp"

namespace tilelab::internal {

/// The share of the kernel's cycles that rests on assumed parameters.
double assumed_share(const KernelReport& report, const KernelTiming& timing);

/// One or two sentences on what costs the kernel most.
std::string advice(const KernelReport& report, const KernelTiming& timing);

}  // namespace tilelab::internal
