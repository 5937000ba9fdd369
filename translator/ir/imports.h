// What a port gets from the program that calls it: the addresses of variables and of functions.
// They reach it as further parameters, so each call treats a variable like any other buffer.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "ir/tree.h"

namespace avx2cuda::ir {

class Program;

struct Import {
  enum class Kind : std::uint8_t {
    Variable,  // The program's own.
    Static,    // It lives in the library.
    Function,  // Its address, as an integer.
    Table,     // Likewise, of a class's virtual table.
    HostCode,  // Likewise. It lives in the library.
    Thrown,    // The flag that says that an exception is on its way. An entry has its own.
  };

  Kind kind = Kind::Variable;
  std::size_t number = 0;              // From 1, in its program.
  const Variable* stand_in = nullptr;  // Lowered code loads this, until there is a parameter.
  std::string symbol{};
  std::size_t file = 0;  // Among those of the whole program. It has been met there.
  bool is_external = false;
  bool has_size = false;

  // Function and Table.
  std::string file_name{};              // Of a `static` one, as a symbol table has it.
  std::set<unsigned> lines_of_calls{};  // Where the port may call it through a pointer.
  bool is_findable = true;              // Its symbol and file name tell it from all others.
  std::size_t table_entries = 0;
  std::map<std::uint64_t, std::string> overriders{};  // The symbols of the entries that it calls.

  // HostCode.
  std::string assembly{};

  // Static.
  std::string storage{};  // The same symbol from whichever source it is reached.
  std::uint64_t alignment = 1;
  std::string first_bytes{};  // The rest are zero.

  [[nodiscard]] bool is_number() const { return kind == Kind::Function || kind == Kind::Table; }
};

class ImportPasser {
 public:
  struct Passed {
    const Function* function = nullptr;
    std::vector<const Import*> imports{};  // Its last parameters.
  };

  // `text_import` gives the import that stands for an array of characters, where its address is
  // taken.
  explicit ImportPasser(Program& program,
                        std::function<const Import&(const Constant&)> text_import = {})
      : program_(program), text_import_(std::move(text_import)) {}

  // The function itself, if it reaches no import.
  const Passed& pass_to(const Function& function);

 private:
  Program& program_;
  std::function<const Import&(const Constant&)> text_import_;
  std::map<const Function*, Passed> passed_;
};

}  // namespace avx2cuda::ir
