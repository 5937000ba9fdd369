// Turns those nodes of an Iteration that some values need back into statements.
#pragma once

#include <map>

#include "dataflow/dataflow.h"
#include "ir/builder.h"

namespace avx2cuda::dataflow {

class SliceWriter {
 public:
  explicit SliceWriter(ir::Builder& make) : make_(make) {}

  // Each Carried that is needed must have been given its value. Other nodes may be.
  void give(const Node& node, ir::Node value) { given_[&node] = value; }
  // It stays the same, whatever is stored later.
  ir::Node value_of(const Node& node);

  ir::Statements code;

 private:
  ir::Node computed(const Node& node);

  ir::Builder& make_;
  std::map<const Node*, ir::Node> given_;
  std::map<const Node*, const ir::Variable*> variables_;
};

}  // namespace avx2cuda::dataflow
