#include "analysis/executor/peeks.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/tree.h"

namespace avx2cuda::analysis {

void Peeks::begin_run() {
  is_settled_ = true;
  sites_.clear();
  used_in_loops_.clear();
  writes_.clear();
  fences_.clear();
  fenced_writes_ = 0;
  has_passed_loaded_writes_ = false;
}

const Term* Peeks::fence(Terms& terms, const void* place) {
  if (!is_eager_) return nullptr;
  const Term* term = terms.host_variable({.name = "fence"}, 0, {.bytes = 8}, {});
  fences_[term] = {place, fenced_writes_ = writes_.size()};
  return term;
}

bool Peeks::Write::is_foreign() const {
  return llvm::any_of(pointer->bases, [](const Term* base) { return base->is(TermKind::Foreign); });
}

void Peeks::forget_foreign_writes(Mark since) {
  if (is_eager_) return;
  const auto first = writes_.begin() + static_cast<std::ptrdiff_t>(since.writes);
  writes_.erase(std::remove_if(first, writes_.end(), std::mem_fn(&Write::is_foreign)),
                writes_.end());
}

bool Peeks::may_be_stale(Mark since) const {
  return !is_eager_ && peeks_made_ > since.peeks &&
         llvm::any_of(llvm::drop_begin(writes_, since.writes), std::mem_fn(&Write::is_foreign));
}

// Writes through other roots are the runtime's to check.
bool Peeks::may_be_written(Terms& terms, const Term* pointer, std::int64_t bytes,
                           std::size_t first_write) const {
  return llvm::any_of(llvm::drop_begin(writes_, first_write), [&](const Write& write) {
    const auto is_near = [&](const Term* base) { return llvm::is_contained(pointer->bases, base); };
    if (write.is_foreign() && (!is_eager_ || write.bytes == nullptr)) return true;
    if (llvm::none_of(write.pointer->bases, is_near)) return false;
    if (write.bytes == nullptr || write.pointer->operands[0] != pointer->operands[0]) return true;
    const Term* gap = terms.subtract(write.pointer->operands[1], pointer->operands[1]);
    return gap->range.low < bytes && terms.add(gap, write.bytes)->range.high > 0;
  });
}

const Term* Peeks::peek(Terms& terms, const Term* pointer, const ir::Type& type,
                        const ir::Location& location, Occasion occasion, const Term* fence) {
  const bool is_pointer = type.is(ir::TypeKind::Pointer);
  if (!is_pointer && !type.is(ir::TypeKind::Integer)) return nullptr;
  if (!pointer->is_for_host() || pointer->bases.empty()) return nullptr;
  const Term* offset = pointer->operands[1];
  const Site site{location.file, location.line, location.column, pointer->bases[0]->text,
                  offset->is(TermKind::Sum) ? offset->value : 0};
  Fence* const before = fence != nullptr ? &fences_.at(fence) : nullptr;
  const Use use{site, before != nullptr ? before->place : nullptr};
  if (banned_.contains(use) || (allowed_ && !allowed_->contains(site))) return nullptr;
  const auto size = static_cast<std::int64_t>(type.size);
  if (may_be_written(terms, pointer, size, before != nullptr ? before->writes : 0)) {
    has_refused_ = true;
    // An earlier pass over the loop has built on the value.
    if (occasion != Occasion::ForInspector && used_in_loops_.contains(use)) {
      banned_.insert(use);
      is_settled_ = false;
    }
    return nullptr;
  }
  if (occasion == Occasion::InLoop) used_in_loops_.insert(use);
  const bool must_wait = before != nullptr && may_be_written(terms, pointer, size, 0);
  if (must_wait) before->is_used = true;
  const Term* value = terms.peek(pointer, type, must_wait ? fence : nullptr);
  sites_[value].insert(site);
  ++peeks_made_;
  return is_pointer ? terms.as_pointer(value) : value;
}

void Peeks::note_write(const Term* pointer, const Term* bytes) {
  has_passed_loaded_writes_ |= is_eager_ && Write{pointer}.is_foreign();
  if (writes_.size() <= fenced_writes_ || writes_.back().pointer != pointer ||
      writes_.back().bytes != bytes) {
    writes_.push_back({pointer, bytes});
  }
}

TermList Peeks::pointers() const {
  TermList roots;
  llvm::copy_if(llvm::make_first_range(sites_), std::back_inserter(roots),
                [](const Term* peek) { return peek->is(TermKind::Root); });
  return roots;
}

void Peeks::narrow_to(const TermList& needed) {
  if (allowed_ || !is_settled_) return;
  allowed_.emplace();
  std::size_t kept = 0;
  for_each_term(needed, [&](const Term* term) {
    if (!sites_.contains(term)) return;
    allowed_->insert(sites_[term].begin(), sites_[term].end());
    ++kept;
  });
  is_settled_ = kept == sites_.size();
}

}  // namespace avx2cuda::analysis
