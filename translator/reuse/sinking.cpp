#include "reuse/sinking.h"

#include <llvm/ADT/STLExtras.h>

namespace avx2cuda::reuse {
namespace {

using Kind = Node::Kind;

class Sinker {
 public:
  Sinker(dataflow::Maker& maker, Dataflow& flow) : maker_(maker), flow_(flow) {}

  bool run(Nodes& list) {
    rebuild(list, {});
    llvm::append_range(list, pending_);
    return saves_;
  }

 private:
  Node* pending_at(const Node& access) {
    const auto found =
        llvm::find_if(pending_, [&](const Node* store) { return is_same_place(*store, access); });
    return found != pending_.end() ? *found : nullptr;
  }

  // `loads` are those that have been made around the list.
  void rebuild(Nodes& list, Nodes loads) {
    const Nodes old = std::exchange(list, {});
    maker_.within(list, [&] {
      for (Node* node : old) {
        maker_.make.here = node->location;
        if (node->is(Kind::Store)) {
          add_store(node);
        } else if (node->is(Kind::Loop)) {
          add_loop(node, loads);
        } else if (node->is(Kind::Load) && node->term != nullptr) {
          add_load(node, loads);
        } else {
          list.push_back(node);
        }
      }
    });
  }

  void add_store(Node* store) {
    Node* earlier = pending_at(*store);
    if (earlier == nullptr) return pending_.push_back(store);
    earlier->operands[0] =
        maker_.select(store->condition, store->operands[0], earlier->operands[0]);
    earlier->type = earlier->operands[0]->type;
    earlier->condition = maker_.either(earlier->condition, store->condition);
    saves_ = true;
  }

  void add_load(Node* load, Nodes& loads) {
    const Node* store = pending_at(*load);
    const auto earlier =
        llvm::find_if(loads, [&](const Node* each) { return is_same_place(*each, *load); });
    Node* value = earlier != loads.end() ? *earlier : nullptr;
    if (value == nullptr && (store == nullptr || store->condition != nullptr)) {
      // A copy, so that the choice below is not among the users that are changed.
      value = maker_.add(*load);
      if (load->condition == nullptr) loads.push_back(value);
    }
    if (store != nullptr) value = maker_.select(store->condition, store->operands[0], value);
    saves_ |= store != nullptr;
    replace(flow_, load, maker_.bit_cast(value, load->type));
  }

  // What the loop stores at one place becomes a value that it carries.
  void add_loop(Node* loop, Nodes& loads) {
    std::vector<std::pair<Node*, Node*>> promoted;
    dataflow::for_each_node(loop->body, [&](Node& store, const Nodes&) {
      if (!store.is(Kind::Store)) return;
      Node* held = pending_at(store);
      if (held == nullptr && store.condition == nullptr) held = hold(store, *loop, loads);
      if (held == nullptr || held->condition != nullptr)
        throw Declined{"an inner loop may store, or may not"};
      if (llvm::is_contained(llvm::make_first_range(promoted), held)) return;
      Node* carried = maker_.add(
          {.kind = Kind::Carried, .type = held->type, .name = "held", .operands = held->operands});
      promoted.emplace_back(held, held->operands[0] = carried);
    });
    rebuild(loop->body, loads);
    maker_.within(loop->body, [&] {
      for (const auto& [held, carried] : promoted) {
        carried->operands.push_back(maker_.bit_cast(held->operands[0], carried->type));
        loop->carried.push_back(held->operands[0] = carried);
        held->type = carried->type;
      }
    });
    maker_.list->push_back(loop);
  }

  // Before the loop, which must then run. So must those in it.
  Node* hold(const Node& store, const Node& loop, Nodes& loads) {
    dataflow::for_each_node({const_cast<Node*>(&loop)}, [&](Node& node, const Nodes& around) {
      if (&node != &store) return;
      for (const Node* each : around) flow_.assumptions.push_back(maker_.terms.add(each->term, -1));
    });
    Node* first = maker_.add({.kind = Kind::Load, .type = store.type, .term = store.term});
    loads.push_back(first);
    Node* held = pending_.emplace_back(&flow_.nodes.emplace_back(store));
    held->operands = {first};
    return held;
  }

  dataflow::Maker& maker_;
  Dataflow& flow_;
  Nodes pending_;
  bool saves_ = false;
};

}  // namespace

bool sink_stores(dataflow::Maker& maker, Dataflow& flow, Nodes& list, const Nodes& around,
                 Separations& separations) {
  const std::vector<Access> accesses = accesses_in(list, around);
  const std::size_t depth = around.size();
  for (const auto [position, store] : llvm::enumerate(accesses)) {
    if (!store.node->is(Kind::Store)) continue;
    if (store.node->term->counters >> (flow.rank + depth) != 0)
      throw Declined{"an inner loop stores"};
    for (const auto [other_position, other] : llvm::enumerate(accesses)) {
      const bool shares_loop = store.loops.size() > depth && other.loops.size() > depth &&
                               store.loops[depth] == other.loops[depth];
      if ((other_position > position || shares_loop) && !is_same_place(*store.node, *other.node))
        separations.keep_apart(store, other);
    }
  }
  return Sinker(maker, flow).run(list);
}

}  // namespace avx2cuda::reuse
