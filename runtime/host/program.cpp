#include <avx2cuda/port/program.h>
#include <elf.h>
#include <link.h>

#include <cstdlib>
#include <fstream>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "host/failure.h"

namespace avx2cuda::program {
namespace {

// Empty if the file is too short.
template <class T>
std::vector<T> read_array(std::ifstream& file, std::uint64_t offset, std::uint64_t bytes) {
  std::vector<T> items(bytes / sizeof(T));
  file.seekg(static_cast<std::streamoff>(offset));
  file.read(reinterpret_cast<char*>(items.data()),
            static_cast<std::streamsize>(items.size() * sizeof(T)));
  return file ? items : std::vector<T>{};
}

struct Search {
  std::string_view symbol;
  std::string_view source;
  int type = STT_FUNC;
  std::set<std::uintptr_t> found{};

  void look_in(const char* path, std::uintptr_t base) {
    std::ifstream file(*path != 0 ? path : "/proc/self/exe", std::ios::binary);
    const auto header = read_array<Elf64_Ehdr>(file, 0, sizeof(Elf64_Ehdr));
    if (header.empty()) return;
    const auto sections =
        read_array<Elf64_Shdr>(file, header[0].e_shoff, header[0].e_shnum * sizeof(Elf64_Shdr));
    for (const Elf64_Shdr& table : sections) {
      if (table.sh_type != SHT_SYMTAB || table.sh_link >= sections.size()) continue;
      auto names = read_array<char>(file, sections[table.sh_link].sh_offset,
                                    sections[table.sh_link].sh_size);
      names.push_back(0);
      // The local symbols of each source follow its name. Hidden ones follow an empty name.
      std::string_view current;
      for (const Elf64_Sym& each : read_array<Elf64_Sym>(file, table.sh_offset, table.sh_size)) {
        if (each.st_name >= names.size()) continue;
        const std::string_view name = &names[each.st_name];
        if (ELF64_ST_TYPE(each.st_info) == STT_FILE) current = name.substr(name.rfind('/') + 1);
        const bool is_static = ELF64_ST_BIND(each.st_info) == STB_LOCAL &&
                               ELF64_ST_VISIBILITY(each.st_other) == STV_DEFAULT &&
                               !current.empty();
        if (ELF64_ST_TYPE(each.st_info) == type && each.st_shndx != SHN_UNDEF && name == symbol &&
            (is_static ? current : "") == source)
          found.insert(base + each.st_value);
      }
    }
  }
};

using LoadedObjects = std::vector<std::pair<std::string, std::uintptr_t>>;

// Null unless there is exactly one.
void* find_symbol(Search search) {
  LoadedObjects objects;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* list) {
        static_cast<LoadedObjects*>(list)->emplace_back(object->dlpi_name, object->dlpi_addr);
        return 0;
      },
      &objects);
  for (const auto& [path, base] : objects) search.look_in(path.c_str(), base);
  return search.found.size() == 1 ? reinterpret_cast<void*>(*search.found.begin()) : nullptr;
}

}  // namespace

void* variable_address(void* linked, const char* symbol) {
  return linked != nullptr ? linked : find_symbol({symbol, "", STT_OBJECT});
}

void* function_address(void* linked, const char* symbol, const char* file, void (*otherwise)()) {
  if (linked == nullptr && symbol != nullptr) linked = find_symbol({symbol, file});
  return linked != nullptr ? linked : reinterpret_cast<void*>(otherwise);
}

void* table_address(void* linked, const char* symbol, const char* file, void* otherwise) {
  if (linked == nullptr && symbol != nullptr) linked = find_symbol({symbol, file, STT_OBJECT});
  return linked != nullptr ? linked : otherwise;
}

bool has_variable(const void* address, const char* function, const char* variable) {
  if (address == nullptr) {
    detail::report(function, {AVX2CUDA_ERROR_RUNTIME, variable,
                              "the port shares this variable with the program, which has no such "
                              "symbol; link the file that defines it, and export it"});
  }
  return address != nullptr;
}

void report_missing_function(int /*number*/) {
  detail::report("", {AVX2CUDA_ERROR_RUNTIME, "",
                      "the program has called through a pointer that a port has set to a function "
                      "which the program lacks, or whose symbol has been stripped"});
  std::abort();
}

}  // namespace avx2cuda::program
