#include "verify/model.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "schedule/form.h"
#include "verify/names.h"
#include "verify/text.h"

namespace avx2cuda::detail::verify {
namespace {

// Deeper pointers are null, which also ends lists and trees.
constexpr int kMaxPointerDepth = 3;

std::optional<Interval> interval_of(const Given* given) {
  if (given == nullptr || given->data != nullptr) return std::nullopt;
  return Interval{std::strtold(given->low, nullptr), std::strtold(given->high, nullptr)};
}

}  // namespace

const Leaf* Region::leaf_at(std::int64_t offset) const {
  offset -= element_at(offset) * element_size;
  const auto after = std::ranges::upper_bound(leaves, offset, {}, &Leaf::offset);
  if (after == leaves.begin()) return nullptr;
  const Leaf& leaf = after[-1];
  return offset < leaf.offset + leaf.type.bytes ? &leaf : nullptr;
}

std::int64_t Region::element_at(std::int64_t offset) const {
  return floor_quotient(offset, element_size);
}

std::string Region::name_at(std::int64_t offset) const {
  const std::int64_t element = element_at(offset);
  const Leaf* leaf = leaf_at(offset);
  return name + (is_single && element == 0 ? "" : text("[", element, "]")) +
         (leaf != nullptr ? leaf->path : text(", byte ", offset - element * element_size));
}

// A place inside an element of a region.
struct Model::Walk {
  int region;  // -1 for the result, whose pointers lead nowhere
  int depth;
  std::string path;
  std::int64_t offset = 0;
  const Member* member = nullptr;  // null for an array's element, and for the element itself
  bool is_header = false;          // the record describes other memory, or is passed as a whole
};

Model::Model(const Program& program, const Subject& subject)
    : program_(program), subject_(subject) {
  add_region("", subject.frame, -1, 0);
  result.name = "the result";
  result.is_single = true;
  if (subject.result >= 0 && !subject.is_batch) {
    result.element_size = std::max<std::int64_t>(result_size(), 1);
    add_leaves({-1, 0, ""}, subject.result, result);
  }
}

void Model::call(const Variant& variant, const void* frame, void* result) const {
  variant.with_port(frame, [&](const ErasedPort& port, const void* arguments) {
    call_port(program().backend(), port, arguments, result);
  });
}

bool Model::has_free_sizes() const { return std::ranges::any_of(knobs, &Knob::is_free_size); }

int Model::add_knob(const std::string& name, NumberType type, std::optional<Interval> given) {
  knobs.push_back({name, type, role_by_name(name), given});
  return static_cast<int>(knobs.size()) - 1;
}

// The last of those that name the most of the path. Subscripts in the path do not count.
const Given* Model::find_given(const std::string& path) const {
  std::string plain;
  bool in_subscript = false;
  for (const char character : path) {
    if (character == '[') in_subscript = true;
    if (!in_subscript) plain += character;
    if (character == ']') in_subscript = false;
  }
  const Given* best = nullptr;
  for (const Given& given : subject_.givens) {
    if (!(plain + ".").starts_with(std::string(given.path) + ".")) continue;
    if (given.data != nullptr && plain != given.path) continue;
    if (best == nullptr || std::strlen(given.path) >= std::strlen(best->path)) best = &given;
  }
  return best;
}

int Model::add_region(const std::string& name, int element, int parent, int depth) {
  const int index = static_cast<int>(regions.size());
  regions.emplace_back();
  Region region;
  region.name = name;
  region.parent = parent;
  region.element = element;
  region.element_size = std::max<std::int64_t>(type(element).size, 1);
  region.alignment = type(element).alignment;
  add_leaves({index, depth, ""}, element, region);
  const Given* given = find_given(name);
  if (given != nullptr && given->data != nullptr && !region.has_pointers) region.file = given;
  region.given = interval_of(given);
  regions[index] = std::move(region);
  return index;
}

void Model::add_leaves(const Walk& walk, int type_index, Region& region) {
  const Type& here = type(type_index);
  if (here.kind == Kind::Array) {
    const std::int64_t step = type(here.element).size;
    for (std::int64_t at = 0; step > 0 && at < here.size; at += step) {
      add_leaves({walk.region, walk.depth, text(walk.path, "[", at / step, "]"), walk.offset + at},
                 here.element, region);
    }
    return;
  }
  if (here.kind == Kind::Record) {
    const bool is_header =
        walk.region == kFrame || std::ranges::any_of(here.members, [&](const Member& member) {
          return type(member.type).kind == Kind::Pointer;
        });
    for (const Member& member : here.members) {
      const char* dot = walk.region == kFrame && walk.path.empty() ? "" : ".";
      add_leaves({walk.region, walk.depth, walk.path + dot + member.name,
                  walk.offset + member.offset, &member, is_header},
                 member.type, region);
    }
    return;
  }

  const std::string name = region.name + walk.path;
  Leaf leaf;
  leaf.path = walk.path;
  leaf.offset = walk.offset;
  leaf.type = {here.kind, static_cast<int>(here.size)};
  leaf.given = interval_of(find_given(name));
  leaf.is_index = is_index_name(name);
  if (here.kind == Kind::Pointer) {
    region.has_pointers = true;
    if (walk.region >= 0 && walk.depth < kMaxPointerDepth && regions.size() < kMaxRegions) {
      leaf.target = add_region(walk.path.empty() ? name + "[0]" : name, here.element, walk.region,
                               walk.depth + 1);
      regions[leaf.target].is_single = walk.member != nullptr && walk.member->is_reference;
      regions[leaf.target].is_restrict = walk.member != nullptr && walk.member->is_restrict;
    }
  } else if (walk.region >= 0 && walk.member != nullptr && leaf.type.is_integer() &&
             (walk.is_header || role_by_name(name) == Role::Size)) {
    leaf.knob = add_knob(name, leaf.type, leaf.given);
  }
  region.leaves.push_back(std::move(leaf));
}

}  // namespace avx2cuda::detail::verify
