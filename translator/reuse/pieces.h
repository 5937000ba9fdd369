// Makes functions of the tree from runs of nodes.
#pragma once

#include "reuse/watches.h"

namespace avx2cuda::reuse {

// A value that a piece leaves in what is kept for the `holder`.
struct Result {
  Node* holder = nullptr;
  Node* value = nullptr;
  bool is_watched = false;
};

// Unless its holder has one.
void add_result(const Result& result, std::vector<Result>& results);

class PieceWriter {
 public:
  // The functions' names begin with `prefix`.
  PieceWriter(ir::Program& program, std::string prefix, Blocks& blocks);

  // A plain Load among the nodes is supplied, as are `supplied` themselves. Any other that they
  // need has been kept.
  Piece write(const Nodes& nodes, const std::vector<Result>& results, const Watches& watches,
              const Nodes& supplied = {});
  const std::string& name(const Node& node);
  void keep(Node* node);

 private:
  class Body;

  ir::Program& program_;
  std::string prefix_;
  Blocks& blocks_;
  unsigned pieces_ = 0;
};

}  // namespace avx2cuda::reuse
