#include "wrap/bulk_calls.h"

#include "ir/builtin.h"
#include "ir/effects.h"
#include "ir/walk.h"

namespace avx2cuda::wrap {
namespace {

using ir::ExprKind;
using ir::Node;
using ir::Op;

constexpr std::uint64_t kVectorBytes = 32;
constexpr std::uint64_t kLeastBytes = 16 << 10;

// Bytes that may be a pointer's must be copied by a call that the analysis knows for such.
bool points_to_numbers(Node pointer) {
  while (pointer->kind == ExprKind::Convert) pointer = pointer->operands[0];
  const bool may_be_local = contains(*pointer, [](const ir::Expr& part) {
    return (part.kind == ExprKind::Decay || part.kind == ExprKind::AddressOf) &&
           root_of(part.operands[0])->kind == ExprKind::Local;
  });
  const ir::Type* element = pointer->type->element;
  return !may_be_local && pointer->type->is(ir::TypeKind::Pointer) && element->size != 0 &&
         !holds_pointer(*element);
}

}  // namespace

bool is_bulk_call(const ir::Stmt& stmt) {
  if (stmt.kind != ir::StmtKind::Evaluate || stmt.expr->kind != ExprKind::Builtin) return false;
  const ir::Expr& call = *stmt.expr;
  const bool copies = call.builtin == ir::builtin::kCopy;
  if (!copies && call.builtin != ir::builtin::kFill) return false;
  const Node bytes = call.operands[2];
  return (bytes->kind != ExprKind::Integer || bytes->bits >= kLeastBytes) &&
         points_to_numbers(call.operands[0]) && (!copies || points_to_numbers(call.operands[1]));
}

ir::Statements as_loops(ir::Builder& make, const ir::Stmt& bulk_call) {
  const ir::Expr& call = *bulk_call.expr;
  const bool copies = call.builtin == ir::builtin::kCopy;
  ir::Types& types = make.types();
  const ir::Type* byte = types.integer(1, false);
  const ir::Type* index = types.integer(8, true);
  make.here = bulk_call.location;
  ir::Statements code;
  const auto declare = [&](const char* name, Node value, const ir::Type* type) {
    const ir::Variable* variable = make.variable(name, type);
    code.push_back(make.declare(variable, make.convert(value, type)));
    return make.load(variable);
  };
  const Node to = declare("to", call.operands[0], types.pointer_to(byte, false));
  const Node source = copies ? declare("from", call.operands[1], types.pointer_to(byte, true))
                             : declare("filling", call.operands[1], byte);
  const Node bytes = declare("bytes", call.operands[2], index);

  const auto add_loop = [&](const ir::Type* type, Node first, Node count) {
    const ir::Variable* counter = make.variable("piece", index);
    const Node offset = make.binary(
        Op::Add, first, make.binary(Op::Mul, make.load(counter), make.integer(index, type->size)));
    const auto place = [&](Node start, bool is_const) {
      return make.deref(make.convert(make.pointer_add(start, offset),
                                     types.pointer_to(types.with_alignment(type, 1), is_const)));
    };
    const Node value = copies         ? make.load(place(source, true))
                       : type == byte ? source
                                      : make.node(ExprKind::Splat, type, {source});
    code.push_back(make.counting_loop(counter, count, {make.store(place(to, false), value)}));
  };
  const Node width = make.integer(index, kVectorBytes);
  const Node vectors = make.binary(Op::Div, bytes, width);
  add_loop(types.filled_with(byte, kVectorBytes), make.zero(index), vectors);
  add_loop(byte, make.binary(Op::Mul, vectors, width), make.binary(Op::Rem, bytes, width));
  return code;
}

}  // namespace avx2cuda::wrap
