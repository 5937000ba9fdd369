#include "reuse/forwarding.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/loops/sampling.h"
#include "dataflow/affine.h"

namespace avx2cuda::reuse {

bool is_streamed(Terms& terms, const Access& access) {
  const Node& node = *access.node;
  if (access.loops.size() != 1 || !node.is_plain_access() || node.condition != nullptr)
    return false;
  const Node& loop = *access.loops[0];
  return node.bytes() >= 4 && !analysis::is_short(loop.term) && node.term->counts_at(loop.depth) &&
         dataflow::affine_form(terms, node.term, loop.depth + 1).has_value();
}

Forwarding find_forwarding(Terms& terms, const Dataflow& flow, Separations& separations) {
  const std::vector<Access> accesses = accesses_in(flow.body);
  const auto stores = [](const Access& access) { return access.node->is(Node::Kind::Store); };
  const auto share_loop = [](const Access& a, const Access& b) {
    return !a.loops.empty() && !b.loops.empty() && a.loops[0] == b.loops[0];
  };
  const auto match = [&](const Access& a, const Access& b) {
    return is_same_place(*a.node, *b.node) && is_streamed(terms, a) && is_streamed(terms, b) &&
           !share_loop(a, b) && a.loops[0]->term == b.loops[0]->term;
  };
  // It is called off if what lies between cannot be kept apart.
  const auto passes = [&](const Access& moved, auto first, auto last, const auto& matters) {
    Separations more = separations;
    try {
      for (; first != last; ++first) {
        if (matters(*first)) more.keep_apart(*first, moved);
      }
    } catch (const Declined&) {
      return false;
    }
    separations = more;
    return true;
  };

  Forwarding found;
  for (auto access = accesses.begin(); access != accesses.end(); ++access) {
    for (const Access& other : accesses) {
      if (stores(*access) && share_loop(*access, other))
        separations.keep_steps_apart(*access, other);
    }
    const auto source = std::find_if(std::reverse_iterator(access), accesses.rend(),
                                     [&](const Access& other) { return match(other, *access); });
    // A row that all iterations read is in the cache.
    const bool is_own = access->node->term != nullptr &&
                        (access->node->term->counters & ((1U << flow.rank) - 1)) != 0;
    if (!stores(*access) && is_own && source != accesses.rend() &&
        passes(*access, source.base(), access, stores)) {
      found.sources[access->node] = source->node;
    }
  }
  const auto is_real_load = [&](const Access& access) {
    return !stores(access) && !found.sources.contains(access.node);
  };
  for (auto access = accesses.begin(); access != accesses.end(); ++access) {
    const auto later = std::find_if(access, accesses.end(), [&](const Access& other) {
      return stores(other) && match(*access, other);
    });
    if (stores(*access) && later != accesses.end() &&
        passes(*access, access + 1, later, is_real_load))
      found.overwritten.insert(access->node);
  }
  return found;
}

}  // namespace avx2cuda::reuse
