// The stage `storage`: all the device code of one file, and where each of its values lives.
#pragma once

#include <set>
#include <vector>

#include "outline/port.h"
#include "storage/alignment.h"
#include "storage/inventory.h"
#include "storage/variable_uses.h"

namespace avx2cuda::storage {

// A chosen function, as users' own kernels call it.
struct DeviceEntry {
  const ir::Entry* entry = nullptr;
  const ir::Function* function = nullptr;
  floats::Math math = floats::Math::Strict;
};

struct Module {
  std::vector<DeviceEntry> entries;
  std::vector<outline::Port> ports;
  Forms forms;
  Alignments alignments;
  VariableUses uses;
  Inventory inventory;
  std::set<std::pair<Instance, const ir::Stmt*>> unrolled_loops;
  // Those that a kernel reaches whose Addressing concerns every read, or every read of a pointer.
  std::set<const ir::Function*> read_indirectly{};
  std::set<const ir::Function*> read_fixed_pointers{};
};

// Under strict math the functions are replaced by copies that speculate.
Module place_values(ir::Program& program, const std::vector<const ir::Entry*>& entries,
                    std::vector<outline::Port> ports, floats::Math math);

// A group's shares stay in its registers. All else that a launch binds has x86's layout.
Instance instance_of(const Forms& forms, const outline::KernelFunction& kernel);

}  // namespace avx2cuda::storage
