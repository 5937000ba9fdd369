// The types of a program's arguments, as initialisers of detail::verify::Type.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "ir/type.h"

namespace avx2cuda::verify {

// The record that is this one's only member, or null. Such a member is left out of names.
const ir::Record* wrapped_record(const ir::Record& record);

// The functions give an index into the table.
class TypeTable {
 public:
  int add(const ir::Type& type);
  int add_pointer(const ir::Type& pointee);
  // `members` are initialisers of detail::verify::Member.
  int add_record(std::uint64_t size, const std::string& members);

  [[nodiscard]] std::string text() const;

 private:
  int intern(const std::string& row);
  int add_bytes(std::uint64_t size, std::uint64_t alignment);
  std::string members_of(const ir::Record& record);

  std::vector<std::string> rows_;
  std::map<std::string, int> by_row_;
  std::map<const ir::Record*, int> by_record_;
};

}  // namespace avx2cuda::verify
