// One lowered source file: the chosen functions and all that they reach.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "ir/imports.h"
#include "ir/names.h"
#include "ir/signature.h"
#include "ir/tree.h"

namespace avx2cuda::ir {

// A call of a libm function whose result C leaves open.
struct LibmCall {
  std::string name;  // As C spells it: `tanhf`.
  Location location;
  bool is_float = false;
  unsigned ulps = 0;  // How far it may lie from glibc's, except under `--math fast`.
};

// `--extent`: how many elements a pointer spans. Both are in terms of the function's parameters.
struct Extent {
  std::string name;  // As the option spells it.
  const Expr* pointer = nullptr;
  const Expr* elements = nullptr;
};

// A function that the user chose.
struct Entry {
  std::string source_name;
  Location location;
  const Function* function = nullptr;  // Null if there is an error among the diagnostics.
  // If it reads or sets the floating-point modes: the function with a pointer to them as one more
  // parameter. `function` then calls this with the default modes.
  const Function* with_modes = nullptr;
  std::vector<const Import*> imports;  // `function` takes them after its own parameters.
  bool has_addresses = false;  // Of the program: imports, or functions that have only numbers.
  // The first part of it that the host must do, in words. Empty if there is none.
  std::string host_work;
  std::string host_call;  // Likewise, of the calls that return.
  bool uses_heap = false;
  // Those that must have run before it. One that has such a symbol only fills tables for others.
  std::vector<std::string> fillers;
  std::string filler_symbol;
  Signature signature;
  std::map<std::string, unsigned> intrinsics;  // Call sites in it and in what it reaches.
  std::vector<LibmCall> libm_calls;            // Likewise, in the order of the source.
  std::vector<Diagnostic> diagnostics;

  std::vector<Extent> extents;
  // `--batch`: how many elements a pointer parameter advances for each item.
  std::map<const Variable*, const Expr*> batch_strides;
  bool is_batched = false;

  // `--checked`: the symbol of the library's copy of the original, and whether bits must agree.
  std::string checked_original;
  bool is_exact = true;
};

class Program {
 public:
  std::string source_path;
  bool is_c = false;
  bool folds_libm_calls = false;  // See builtin.h.
  std::vector<Entry> entries;
  std::deque<Import> imports;
  std::vector<std::string> files_read;
  // Stands for a pointer to the floating-point modes, until floats::pass_modes replaces it.
  const Variable* modes = nullptr;

  Names names;
  std::set<Type> types;

  // Nodes live as long as the program.
  template <class Node>
  Node* make(Node node = {}) {
    auto owned = std::make_shared<Node>(std::move(node));
    nodes_.push_back(owned);
    return owned.get();
  }
  Expr* make(Expr expr) { return &expressions_.emplace_back(std::move(expr)); }

  // For a pass that makes expressions only to read them.
  [[nodiscard]] std::size_t expression_count() const { return expressions_.size(); }
  void free_expressions_from(std::size_t count) { expressions_.resize(count); }

  std::string_view intern(std::string_view text) { return *strings_.emplace(text).first; }

 private:
  std::vector<std::shared_ptr<void>> nodes_;
  std::deque<Expr> expressions_;
  std::set<std::string> strings_;
};

}  // namespace avx2cuda::ir
