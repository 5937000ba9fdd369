// A function's inputs: the buffers that its pointers lead to, and the integers that shape them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "verify/number.h"

namespace avx2cuda::detail::verify {

struct Interval {
  Real low = 0;
  Real high = 0;
};

// A number or a pointer in an element.
struct Leaf {
  std::string path;  // from the element, such as `.re` or `[2]`
  std::int64_t offset = 0;
  NumberType type;
  std::optional<Interval> given;
  int knob = -1;    // which supplies its value
  int target = -1;  // the region that it points to; none makes it null
  bool is_index = false;
};

// The frame, or the array behind a pointer.
struct Region {
  std::string name;
  int parent = -1;
  int element = 0;  // a type
  std::int64_t element_size = 1;
  std::int64_t alignment = 1;
  std::vector<Leaf> leaves;  // by offset
  // Integers that the function takes its bounds from. Their offsets count from the pointer.
  std::vector<Leaf> controls;
  const Given* file = nullptr;
  std::optional<Interval> given;
  bool is_single = false;  // a reference
  bool is_restrict = false;
  bool has_pointers = false;
  bool is_peeked = false;  // by the survey
  // A pointer that marks the end of another region, and the knob that holds their distance.
  int end_of = -1;
  int length_knob = -1;

  // Null for padding.
  const Leaf* leaf_at(std::int64_t offset) const;
  std::int64_t element_at(std::int64_t offset) const;
  std::string name_at(std::int64_t offset) const;
};

enum class Role {
  Data,        // has no bearing on addresses
  Size,        // counts iterations
  Small,       // a shift, a radius, a first index
  Pitch,       // the distance between rows
  PlanePitch,  // the distance between images
};

// An integer that has one value in a call.
struct Knob {
  std::string name;
  NumberType type;
  Role role = Role::Data;
  std::optional<Interval> given;

  bool is_free_size() const { return role == Role::Size && !given; }
  bool is_free_pitch() const { return (role == Role::Pitch || role == Role::PlanePitch) && !given; }
};

inline constexpr std::size_t kMaxRegions = 64;  // further pointers are null
inline constexpr int kFrame = 0;                // the first region

class Model {
 public:
  Model(const Program& program, const Subject& subject);

  const Program& program() const { return program_; }
  const Subject& subject() const { return subject_; }
  // Gives the port its arguments from a frame.
  void with_port(const void* frame, PortUse use) const { variant().with_port(frame, use); }
  const Variant& variant() const { return *subject_.variants.begin(); }
  void call(const Variant& variant, const void* frame, void* result) const;
  const Type& type(int index) const { return program_.types.begin()[index]; }
  std::int64_t result_size() const { return subject_.result < 0 ? 0 : type(subject_.result).size; }
  bool has_free_sizes() const;

  int add_knob(const std::string& name, NumberType type, std::optional<Interval> given);

  std::vector<Region> regions;  // parents first
  std::vector<Knob> knobs;
  Region result;  // one element, in the frame; it has no leaves if there is nothing to compare

 private:
  struct Walk;

  int add_region(const std::string& name, int element, int parent, int depth);
  void add_leaves(const Walk& walk, int type_index, Region& region);
  const Given* find_given(const std::string& path) const;

  const Program& program_;
  const Subject& subject_;
};

}  // namespace avx2cuda::detail::verify
