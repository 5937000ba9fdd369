#include "verify/roles.h"

#include <algorithm>

#include "verify/call.h"
#include "verify/names.h"
#include "verify/text.h"

namespace avx2cuda::detail::verify {
namespace {

// The numbers of a survey, sorted by what they describe.
struct Outline {
  explicit Outline(const Queue& survey) {
    for (const Step& step : survey.steps) counts.push_back(step.count);
    for (const Root& root : survey.roots) extents.push_back(root.user_extent);
    for (const Piece& piece : survey.pieces) {
      counts.push_back(piece.width);
      for (const Dimension& dimension : piece.dimensions) {
        counts.push_back(dimension.count);
        strides.push_back(dimension.stride);
      }
      offsets.push_back(piece.offset);
    }
  }

  std::vector<std::int64_t> counts, extents, strides, offsets;
};

// They ascend, so that a loop from one parameter to a later one runs.
std::vector<std::int64_t> trial_values(const Model& model) {
  std::vector<std::int64_t> values;
  for (const Knob& knob : model.knobs) {
    Real value = 64 + 8 * values.size();
    if (knob.role == Role::Small) value = 3;
    if (knob.role == Role::Pitch) value = 1 << 13;
    if (knob.role == Role::PlanePitch) value = 1 << 21;
    if (knob.given) value = knob.given->high;
    values.push_back(static_cast<std::int64_t>(knob.type.bits_of(value)));
  }
  return values;
}

// Integers that bound loops get knobs, also where they lie behind a pointer. True if it found one.
bool find_control(Model& model) {
  constexpr std::int64_t kHeaderBytes = 64;  // beyond this, a peek is into an array of data
  const Call call(model, trial_values(model));
  for (const Peek& peek : call.survey.peeks) {
    const int index = call.region_of_root(peek.root);
    if (index < 0 || peek.new_root >= 0) continue;
    Region& region = model.regions[index];
    region.is_peeked = true;
    const Leaf* leaf = region.leaf_at(peek.offset);
    const bool is_field = leaf != nullptr && leaf->path.starts_with(".");
    if ((leaf != nullptr && (leaf->knob >= 0 || leaf->type.kind == Kind::Bool)) ||
        region.file != nullptr || peek.offset < 0 || (peek.offset >= kHeaderBytes && !is_field) ||
        std::ranges::count(region.controls, peek.offset, &Leaf::offset) > 0) {
      continue;
    }
    Leaf control;
    control.offset = peek.offset;
    const bool fits = leaf != nullptr && leaf->type.is_integer() && leaf->type.bytes == peek.bytes;
    control.type = fits ? leaf->type : NumberType{Kind::Unsigned, peek.bytes};
    const std::string name = is_field ? region.name + leaf->path
                             : peek.offset == 0
                                 ? region.name
                                 : text(region.name, "[", peek.offset / peek.bytes, "]");
    control.knob = model.add_knob(name, control.type, leaf != nullptr ? leaf->given : region.given);
    region.controls.push_back(control);
    return true;
  }
  return false;
}

// An end points into another region, so the pointers in its own elements are never made.
bool lies_behind_an_end(const Model& model, int region) {
  const int parent = model.regions[region].parent;
  return parent > kFrame &&
         (model.regions[parent].end_of >= 0 || lies_behind_an_end(model, parent));
}

// Finds pairs of pointers that bound one range.
void find_ends(Model& model) {
  const Call call(model, trial_values(model));
  std::vector<int> objects(model.regions.size(), -1);
  for (int root = 0; root < std::ssize(call.survey.roots); ++root) {
    const int region = call.region_of_root(root);
    if (region >= 0) objects[region] = call.survey.roots[root].object;
  }
  const auto is_untouched = [&](int region) {
    return call.buffers[region].bytes.empty() && call.buffers[region].is_known;
  };
  for (int end = 1; end < std::ssize(model.regions); ++end) {
    Region& region = model.regions[end];
    if (lies_behind_an_end(model, end)) continue;
    const bool is_named = is_end_name(region.name);
    int best = -1;
    for (int begin = 1; begin < end; ++begin) {
      const Region& other = model.regions[begin];
      if (other.parent != region.parent || other.end_of >= 0) continue;
      const bool is_joined = objects[begin] >= 0 && objects[begin] == objects[end];
      if (is_joined && (is_named || is_untouched(begin) || is_untouched(end))) {
        best = begin;
        break;
      }
      const bool is_only_a_bound = is_untouched(end) || !call.buffers[end].is_known;
      if (is_named && is_only_a_bound && other.element_size == region.element_size) best = begin;
    }
    if (best < 0) continue;
    region.end_of = best;
    region.length_knob = model.add_knob(region.name, {Kind::Unsigned, 8}, region.given);
    model.knobs[region.length_knob].role = Role::Size;
  }
}

Role role_by_effect(Role named, const Outline& before, const Outline& after) {
  if (named != Role::Data && named != Role::Size) return named;
  if (before.counts != after.counts || before.extents != after.extents) return Role::Size;
  if (before.strides != after.strides) return Role::Pitch;
  return named == Role::Data && before.offsets != after.offsets ? Role::Small : named;
}

}  // namespace

void discover_roles(Model& model) {
  while (find_control(model)) {
  }
  find_ends(model);

  const std::vector<std::int64_t> values = trial_values(model);
  const Call call(model, values);
  const Outline before(call.survey);
  std::vector<Role> roles;
  for (const Knob& knob : model.knobs) {
    std::vector<std::int64_t> changed = values;
    changed[roles.size()] += knob.type.bytes == 1 ? -32 : 1024;
    roles.push_back(role_by_effect(knob.role, before, Outline(Call(model, changed).survey)));
  }
  // Where the survey knows nothing, some integer must still be the size.
  const bool lacks_size = !call.all_known() && std::ranges::count(roles, Role::Size) == 0;
  for (std::size_t i = 0; i < roles.size(); ++i) {
    model.knobs[i].role = lacks_size && roles[i] == Role::Data ? Role::Size : roles[i];
  }
}

}  // namespace avx2cuda::detail::verify
