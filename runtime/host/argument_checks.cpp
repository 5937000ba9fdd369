#include "host/argument_checks.h"

#include <set>
#include <string>
#include <utility>

#include "host/failure.h"
#include "host/process.h"
#include "host/safe_read.h"

namespace avx2cuda::detail {
namespace {

Failure unknown_extent(const Queue& queue, const Root& root) {
  const std::string name = root.name;
  std::string cause = "it is plain host memory, and ";
  if (root.needs_address) {
    cause += "the function keeps its address, so a copy will not do whatever --extent says; ";
  } else if (queue.verdict == Verdict::Untrusted && queue.setback.where != nullptr) {
    cause += std::string("with these arguments the bytes that the loop at ") + queue.setback.where +
             " touches cannot be worked out; translate with --extent " + name + "=EXPR, or ";
  } else {
    cause +=
        "the bytes that the function touches through it cannot be worked out; translate with "
        "--extent " +
        name + "=EXPR, or ";
  }
  return {AVX2CUDA_ERROR_UNKNOWN_EXTENT, name,
          cause + "pass device memory or memory from avx2cuda_alloc"};
}

Failure plain_rows(const Root& table) {
  return {AVX2CUDA_ERROR_UNKNOWN_EXTENT, table.name,
          "it holds a pointer to plain host memory, and the function follows pointers that only "
          "its kernels can find; let them point to device memory or memory from avx2cuda_alloc"};
}

bool lies_in_memory(Backend& backend, const Root& root, Range bytes) {
  if (!is_plausible(address_of(root)) || !is_plausible(bytes.begin) || !is_plausible(bytes.end))
    return false;
  const Range allocation = backend.allocation(address_of(root));
  return allocation.empty() ? is_readable(bytes.begin) && is_readable(bytes.end - 1)
                            : common(bytes, allocation).size() == bytes.size();
}

}  // namespace

void blame(Backend& backend, const Queue& queue, Failure& failure) {
  std::set<std::string> names;
  for (const Root& root : queue.roots) {
    if (root.unknown_extent() || (queue.unknown_pointers && root.holds_pointers))
      names.insert(root.name);
  }
  for (const Piece& piece : queue.pieces) {
    const Root& root = queue.roots[piece.root];
    if (piece.maybe && !is_in_frame(root.address) &&
        !lies_in_memory(backend, root, shifted(hull(piece), address_of(root))))
      names.insert(root.name);
  }
  if (names.size() == 1) failure.argument = *names.begin();
  for (const char* separator = "; it may have gone through '"; const std::string& name : names)
    failure.cause += std::exchange(separator, " or '") + name + "'";
}

bool leads_to_plain_memory(Backend& backend, Range table) {
  Address words[512] = {};
  table.begin = round_up(table.begin, sizeof(Address));
  table.end = std::min(round_down(table.end, sizeof(Address)), table.begin + Address{sizeof words});
  safe_read(reinterpret_cast<std::byte*>(words), table);
  return std::ranges::any_of(words, [&](Address word) {
    return is_plausible(word) && backend.kind_of(word) == MemoryKind::Plain && is_readable(word);
  });
}

void require_accessible(MemoryKind kind, const char* argument) {
  if (kind == MemoryKind::Plain) {
    throw Failure{AVX2CUDA_ERROR_HOST_MEMORY, argument,
                  "it is plain host memory, which an _async function cannot use; pass device "
                  "memory, pinned memory or memory from avx2cuda_alloc"};
  }
  if (kind == MemoryKind::Foreign) {
    throw Failure{AVX2CUDA_ERROR_INVALID_ARGUMENT, argument,
                  "it is the memory of a GPU that the current device cannot reach"};
  }
}

// What a graph allocates has no memory behind it until the graph runs, and CUDA does not know it.
void require_accessible_in(Backend& backend, avx2cuda_stream stream, MemoryKind kind,
                           Address address, const char* argument) {
  if (kind == MemoryKind::Plain && backend.is_capturing(stream) && !is_readable(address)) return;
  require_accessible(kind, argument);
}

std::string overrun(Range touched, Range block, bool is_past, const char* name) {
  const std::int64_t excess = is_past ? touched.end - block.end : block.begin - touched.begin;
  return "the function would touch " + std::to_string(excess) + " bytes " +
         (is_past ? "past the end" : "before the start") + " of " + name + " of " +
         std::to_string(block.size()) + " bytes";
}

// Vector code may round an access up to its alignment, so only whole lines outside count.
void check_bounds(Backend& backend, const Root& root, const RootPlacement& place, Address inside) {
  const Range lines{round_up(place.exact.begin, kDeviceAlignment),
                    round_down(place.exact.end, kDeviceAlignment)};
  if (lines.empty() || place.kind == MemoryKind::Plain) return;
  const Range allocation = backend.allocation(inside);
  const bool before = lines.begin + kDeviceAlignment <= allocation.begin;
  const bool past = lines.end - kDeviceAlignment >= allocation.end;
  if (allocation.empty() || (!before && !past)) return;
  // Others can pin part of a buffer, or map device memory piece by piece.
  if (process().find(inside).kind == BlockKind::None &&
      (place.kind == MemoryKind::Pinned ||
       backend.kind_of(past ? lines.end - 1 : lines.begin) == MemoryKind::Device)) {
    return;
  }
  throw Failure{AVX2CUDA_ERROR_INVALID_ARGUMENT, root.name,
                overrun(place.exact, allocation, past, "its allocation")};
}

void check_extents(const Queue& queue, const Placement& placement) {
  for (std::size_t index = 0; index < queue.roots.size(); ++index) {
    const RootPlacement& place = placement.roots[index];
    const Root& root = queue.roots[index];
    const bool keeps_address = root.needs_address || queue.verdict == Verdict::Untrusted;
    if (place.used && ((place.kind == MemoryKind::Plain && root.unknown_extent()) ||
                       (place.kind == MemoryKind::Mirrored && keeps_address)))
      throw unknown_extent(queue, root);
  }
}

void check_pointer_tables(Backend& backend, const Queue& queue, const Placement& placement) {
  constexpr std::size_t kPiecesChecked = 4096;
  // A peeked pointer may be loaded too. Moved to a copy, it would lead past the copy's extent.
  const bool moves_pointers = !backend.reaches_plain_memory();
  for (const Peek& peek : queue.peeks) {
    if (moves_pointers && peek.new_root >= 0 && queue.roots[peek.new_root].is_inspected()) {
      const RootPlacement& row = placement.roots[peek.new_root];
      if (row.used && row.kind == MemoryKind::Plain) throw plain_rows(queue.roots[peek.root]);
    }
  }
  const std::span pieces(queue.pieces);
  for (const Piece& piece : pieces.first(std::min(pieces.size(), kPiecesChecked))) {
    const RootPlacement& place = placement.roots[piece.root];
    const Root& root = queue.roots[piece.root];
    if (!root.holds_pointers || piece.write || !place.used || place.kind == MemoryKind::Device)
      continue;
    if (!moves_pointers && std::ranges::count(queue.peeks, piece.root, &Peek::root) > 0) continue;
    const Piece row = normalized(piece);
    // Bytes that only might be read can lie past the table's end; its first entry does not.
    const std::int64_t width = piece.maybe ? std::min<std::int64_t>(row.width, 8) : row.width;
    if (leads_to_plain_memory(backend, shifted({0, width}, address_of(root) + row.offset)))
      throw plain_rows(root);
  }
}

// A kernel finds a peeked pointer in memory, so it can only be moved if that memory is a copy.
void check_peeked_pointers(const Queue& queue, const Placement& placement) {
  for (const Peek& peek : queue.peeks) {
    if (peek.new_root < 0 || placement.roots[peek.root].staged) continue;
    const RootPlacement& target = placement.roots[peek.new_root];
    if (target.staged || (target.used && target.is_mirror())) {
      throw Failure{AVX2CUDA_ERROR_HOST_MEMORY, queue.roots[peek.new_root].name,
                    std::string("it points to plain host memory, but the GPU uses '") +
                        queue.roots[peek.root].name +
                        "', which holds it, in place; let it point to device memory or memory "
                        "from avx2cuda_alloc"};
    }
  }
}

}  // namespace avx2cuda::detail
