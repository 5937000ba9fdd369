#include "fuse/passes.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/loops/sampling.h"
#include "ir/builder.h"
#include "ir/effects.h"
#include "ir/walk.h"

namespace avx2cuda::fuse {
namespace {

using analysis::Terms;
using outline::Binding, outline::Kernel;

constexpr std::int64_t kLargestRatio = 8;
constexpr std::uint64_t kMostOperations = 1000;

const Term* iteration_of(Terms& terms, unsigned depth, std::int64_t ratio, std::int64_t turn) {
  return terms.add(terms.scale(terms.counter(depth), ratio), turn);
}

Footprint in_iteration(Terms& terms, Footprint footprint, unsigned depth, const Term* iteration) {
  const auto move = [&](const Term*& term) {
    if (term != nullptr) term = terms.at_iteration(term, depth, iteration);
  };
  for (const Term** term : {&footprint.base, &footprint.offset, &footprint.bytes, &footprint.count,
                            &footprint.condition})
    move(*term);
  llvm::for_each(footprint.guard, move);
  for (Footprint& child : footprint.children) child = in_iteration(terms, child, depth, iteration);
  return footprint;
}

// What the iteration has written need not be copied to the device for it to read.
void add_footprint(const Footprint& later, Footprints& all) {
  const auto covers = [&](const Footprint& each) {
    return each.kind == Footprint::Kind::Access && each.writes && !each.is_uncertain &&
           (each.guard.empty() || each.guard == later.guard) && each.base == later.base &&
           each.offset == later.offset && each.bytes == later.bytes;
  };
  if (later.kind != Footprint::Kind::Access || llvm::none_of(all, covers)) all.push_back(later);
}

TermList roots_of(const Footprints& footprints) {
  TermList roots;
  for_each_access(footprints, [&](const Footprint& access) { unite(roots, {access.base}); });
  return roots;
}

}  // namespace

bool stores_in_frame(const Kernel& kernel) {
  if (kernel.keeps_shares()) return true;
  const auto& [function, bindings] = kernel.functions[Kernel::kBody];
  return contains(*function->body, [&](const ir::Expr& expr) {
    if (!is_store(expr)) return false;
    const ir::Expr* root = root_of(expr.operands[0]);
    return llvm::any_of(llvm::zip(function->parameters, bindings), [&](const auto& bound) {
      const auto& [parameter, binding] = bound;
      return (binding.kind == Binding::Kind::Frame || binding.kind == Binding::Kind::Result) &&
             root->kind == ir::ExprKind::Deref && mentions(root, parameter);
    });
  });
}

bool can_be_fused(const Kernel& kernel) {
  return kernel.loop != nullptr && !kernel.loop->summary->body.workload.has_loop &&
         !stores_in_frame(kernel);
}

std::optional<Joined> join(const outline::Port& port, const std::vector<Pass>& passes) {
  Terms& terms = *port.schedule.terms;
  const unsigned depth = port.kernels[passes[0].kernel].rank - 1;
  const auto likely = [&](const Pass& pass) { return analysis::likely_value(terms, pass.count); };
  const Pass& widest = *std::ranges::min_element(passes, {}, likely);
  Joined joined{.count = widest.count};
  std::uint64_t operations = 0;
  for (const Pass& pass : passes) {
    const Kernel& kernel = port.kernels[pass.kernel];
    const std::int64_t ratio = likely(pass) / std::max<std::int64_t>(likely(widest), 1);
    const auto shares_buffer = [&](const Pass& other) {
      const TermList roots = roots_of(other.footprints);
      return &other != &pass && llvm::any_of(roots_of(pass.footprints), [&](const Term* root) {
        return llvm::is_contained(roots, root);
      });
    };
    operations += ratio * kernel.loop->summary->body.workload.operations;
    if (ratio < 1 || ratio > kLargestRatio || ratio * likely(widest) != likely(pass) ||
        operations > kMostOperations || llvm::none_of(passes, shares_buffer)) {
      return std::nullopt;
    }
    joined.ratios.push_back(ratio);
    if (const Term* fits = terms.equal(pass.count, terms.scale(joined.count, ratio));
        !fits->equals(1))
      joined.requirements.push_back(
          analysis::parallel_requirement(fits, kernel.location, "the loops differ in length"));
    for (std::int64_t turn = 0; turn < ratio; ++turn) {
      for (const Footprint& each : pass.footprints)
        add_footprint(in_iteration(terms, each, depth, iteration_of(terms, depth, ratio, turn)),
                      joined.footprints);
    }
  }
  if (find_dependence(joined.count, depth, joined.footprints) != nullptr) return std::nullopt;
  return joined;
}

std::size_t add_kernel(ir::Program& program, outline::Port& port, const std::vector<Pass>& passes,
                       const Joined& joined) {
  Terms& terms = *port.schedule.terms;
  const Kernel& first = port.kernels[passes[0].kernel];
  const unsigned depth = first.rank - 1;
  Kernel kernel{.name = "Fused" + first.name,
                .location = first.location,
                .rank = first.rank,
                .loop = first.loop};
  ir::Builder make(program);
  make.here = first.location;
  ir::Variables parameters;
  std::vector<Binding> bindings;
  const auto argument = [&](const ir::Variable& parameter, const Binding& binding) {
    for (const auto [known, bound] : llvm::zip(parameters, bindings)) {
      if (bound == binding && known->type == parameter.type &&
          &known->source() == &parameter.source())
        return make.load(known);
    }
    ir::Renaming unused;
    bindings.push_back(binding);
    return make.load(parameters.emplace_back(make.fresh(parameter, unused)));
  };
  ir::Statements calls;
  for (const auto [pass, ratio] : llvm::zip(passes, joined.ratios)) {
    const Kernel& part = port.kernels[pass.kernel];
    const outline::KernelFunction& code = part.functions[Kernel::kBody];
    for (std::int64_t turn = 0; turn < ratio; ++turn) {
      ir::Nodes arguments;
      for (auto [parameter, binding] :
           llvm::zip(code.function->parameters, std::vector(code.bindings))) {
        if (binding.term != nullptr)
          binding.term =
              terms.at_iteration(binding.term, depth, iteration_of(terms, depth, ratio, turn));
        arguments.push_back(argument(*parameter, binding));
      }
      calls.push_back(make.evaluate(make.call(*code.function, arguments)));
    }
    kernel.fused.push_back(part.loop);
    llvm::append_range(kernel.replayed, part.replayed);
    kernel.replayed.emplace_back(part.loop->summary, &part.loop->summary->body);
  }
  const std::string name = first.functions[Kernel::kBody].function->name + "_and_later";
  kernel.functions = {{program.make(ir::Function{.name = name,
                                                 .source_name = name,
                                                 .location = first.location,
                                                 .result = make.types().void_type(),
                                                 .parameters = parameters,
                                                 .body = make.block(calls),
                                                 .is_kernel = true}),
                       bindings}};
  // The whole function stays the last.
  port.kernels.insert(port.kernels.end() - 1, kernel);
  return port.kernels.size() - 2;
}

}  // namespace avx2cuda::fuse
