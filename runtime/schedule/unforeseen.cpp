#include "schedule/unforeseen.h"

#include <algorithm>

namespace avx2cuda::detail {
namespace {

// Only the usual case is found: a table that starts with such pointers.
bool may_load_plain_pointers(const Queue& queue, const Step& step, Machine& machine) {
  if (queue.uses_host) return true;
  // One into a mirror need not fault, and would then lead to the host's stale bytes.
  const auto is_on_host = [&](const Root& root) { return !machine.is_on_device(root.address); };
  if (machine.has_any_mirror() && std::ranges::any_of(queue.roots, is_on_host)) return true;
  const auto is_plain_row = [&](const Root& root) {
    return root.origin != Root::Origin{} && is_plain(machine, root);
  };
  return std::ranges::any_of(queue.roots, is_plain_row) ||
         std::ranges::any_of(queue.pieces_of(step), [&](const Piece& piece) {
           const Root& root = queue.roots[piece.root];
           if (!root.holds_pointers || piece.write || machine.is_on_device(root.address))
             return false;
           const Piece row = normalized(piece);
           return machine.leads_to_plain_memory(
               shifted({0, row.width}, static_cast<std::int64_t>(root.address) + row.offset));
         });
}

}  // namespace

bool has_moved_root(const Queue& queue, Machine& machine) {
  return std::ranges::any_of(queue.roots,
                             [&](const Root& root) { return is_moved(machine, root); });
}

std::optional<Setback> why_copies_fail(const Queue& queue, const Step& step,
                                       const Footprint& footprint, Machine& machine) {
  std::optional<Setback> cause;
  for (const StrayAccess& stray : footprint.stray_accesses()) {
    if (stray.root == kLoadedPointer) {
      if (!cause && (step.where == nullptr || may_load_plain_pointers(queue, step, machine)))
        cause = kUnforeseenPointers;
    } else if (is_plain(machine, queue.roots[stray.root])) {
      cause = {.cause = kUnforeseenReads, .roots = {stray.root, kNoRoot}};
    }
  }
  if (!cause && footprint.stores_address() && has_moved_root(queue, machine))
    cause = kUnforeseenPointers;
  if (cause) cause->where = step.where;
  return cause;
}

void add_findings(Inspection& inspection, Promise promise, Footprint& footprint, Queue& queue,
                  Step& step) {
  step.inspected_bytes = inspection.bytes_touched();
  Conflict conflict;
  for (const Inspection::Use& use : inspection.uses()) {
    add_hull(queue, use.root, use.spanned, false, step.count);
    for (const auto& [bytes, write] : {std::pair(use.read, false), {use.written, true}}) {
      add_hull(queue, use.root, bytes, write, step.count);
      if (const std::optional<int> stray = footprint.stray_into(bytes, !write))
        conflict = {*stray, use.root};
    }
  }
  queue.peeks.insert(queue.peeks.end(), inspection.peeks().begin(), inspection.peeks().end());
  if (step.where == nullptr) return;
  if (!conflict) conflict = inspection.find_conflict(footprint.accesses());
  if (!conflict) return;
  step.rests_on_promise = promise == Promise::Given;
  if (!step.rests_on_promise)
    footprint.spoil(Verdict::Dependent, {.where = step.where, .roots = *conflict});
}

}  // namespace avx2cuda::detail
