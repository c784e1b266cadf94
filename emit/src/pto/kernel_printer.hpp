// Prints a kernel's loop program as one function.
#pragma once

#include <tilelab/program.hpp>

#include "pto/source_text.hpp"

namespace tilelab::internal {

/// The tensor that first had the storage, before any view of it and any update in place.
int first_owner_of(const Program& program, int tensor);

/// The storages that the kernel loads or stores, in order.
std::vector<int> arguments_of(const Program& program, const Kernel& kernel);

/// Prints the function's statements. `parameters` has, for each tensor, the name of the pointer to its storage.
void print_kernel_body(SourceText& source, const Program& program, const Kernel& kernel,
                       const std::vector<std::string>& parameters);

}  // namespace tilelab::internal
