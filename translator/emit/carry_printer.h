// Prints the members that <avx2cuda/carry.h> asks of a body.
#pragma once

#include "emit/body_printer.h"

namespace avx2cuda::emit {

// `shares` declares them as members.
std::string print_carrying_body(const TypeNames& types, const outline::Kernel& kernel,
                                const choose::CarryLayout& layout, const std::string& shares,
                                BodyPrinter& body);

}  // namespace avx2cuda::emit
