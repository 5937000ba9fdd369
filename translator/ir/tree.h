// The intermediate tree: a small, explicit C that both C and C++ are lowered to.
//
// Templates are instantiated, overloads resolved, conversions spelt out and constants folded. Any
// order of evaluation that C++ leaves open has no effect on a result: where it would, the front
// end has fixed Clang's order with temporaries.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ir/diagnostic.h"
#include "ir/type.h"

namespace avx2cuda::ir {

struct Expr;
struct Function;
struct IntrinsicInfo;
struct Stmt;

struct Variable {
  std::string name{};  // Unique in its function (a constant: in the program), and safe in CUDA C++.
  const Type* type = nullptr;
  Location location{};
  std::uint64_t alignment = 0;  // From `alignas` or an attribute, else 0.
  bool is_const = false;
  bool is_reference = false;  // A pointer that the source wrote as a reference, or `this`.
  bool is_tape =
      false;  // It points to aligned entries, which only later kernels read if it stores.
  bool is_table = false;  // It holds the address of a virtual table, which no other overlaps.
  const Variable* origin = nullptr;  // Of a copy: the source's own variable.

  [[nodiscard]] const Variable& source() const { return origin != nullptr ? *origin : *this; }
};

// A global or static that nothing writes, or a string literal.
struct Constant {
  Variable variable{};
  const Expr* value = nullptr;  // Literals, Zero, Aggregate and Packed only.
};

enum class Op : std::uint8_t {
  None,
  Add,
  Sub,
  Mul,
  Div,
  Rem,
  Shl,
  Shr,
  And,
  Or,
  Xor,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  Equal,
  NotEqual,
  Negate,
  Complement,
  Not,
};

inline bool is_comparison(Op op) { return op >= Op::Less && op <= Op::NotEqual; }

// `a`, `b` and `c` are the operands, in order.
enum class ExprKind : std::uint8_t {
  // Places. Their value is read only through Load.
  Local,    // `variable`
  Global,   // `constant`
  Deref,    // *a
  Index,    // a[b], for a pointer a and any integer b
  Member,   // a.field, for a place a
  Element,  // a[b], for a place a of vector type

  // Values.
  Integer,      // `bits`, extended to 64 by the type's sign. Bool too.
  Float,        // `bits` of the float or the double
  Zero,         // All bytes zero, of any type but Void
  Aggregate,    // An array or vector (the rest is zero), all of a struct, or a union's `field`
  Packed,       // A long array in a Constant, as its bytes in `spelling` (the rest is zero)
  Load,         // The value in the place a
  AddressOf,    // &a
  Decay,        // &a[0], for a place a of array type
  Extract,      // a.field, or a[b] of a vector, for a value a
  Unary,        // `op` a. Not takes and gives Bool.
  Binary,       // a `op` b. Both have one type, except in scalar shifts. Scalars compare to Bool.
  PointerAdd,   // a + b or a - b by `op`, in elements (bytes for void*), for any integer b
  PointerDiff,  // a - b in elements
  LogicalAnd,   // Bool operands
  LogicalOr,    // Bool operands
  Conditional,  // a ? b : c, for a Bool a
  Comma,        // a, b
  Convert,      // Among Bool, Integer, Float, Pointer, to Void, or between vectors by element
  BitCast,      // The bytes of a, as another type of the same size
  Splat,        // A vector with the scalar a in each element
  Shuffle,      // Vectors a and b, then an Integer index into a:b for each element of the result
  Assign,       // a = b. Evaluates b first, and gives the new value.
  Update,       // a `op`= b: a is converted to `operation_type` and back. Also ++ and --.
  Call,         // `function`(operands)
  Intrinsic,    // `intrinsic`(operands), with each immediate an Integer
  Builtin,      // `builtin`(operands): see builtin.h
  Statements,   // GNU ({ `body`; a; }); no operand if Void
};

struct Expr {
  ExprKind kind = ExprKind::Zero;
  Op op = Op::None;
  const Type* type = nullptr;
  Location location{};
  std::vector<const Expr*> operands{};

  std::uint64_t bits = 0;
  std::string spelling{};  // Literals: the source's token, or the name of the constant folded.
  const Variable* variable = nullptr;
  const Constant* constant = nullptr;
  const Field* field = nullptr;
  const Function* function = nullptr;
  const IntrinsicInfo* intrinsic = nullptr;
  std::string builtin{};
  const Stmt* body = nullptr;
  const Type* operation_type = nullptr;  // Update. For a pointer a, a's type; b is any integer.
  bool is_increment = false;             // Update: written as ++ or --.
  bool gives_old_value = false;          // Update: postfix.

  [[nodiscard]] bool is_place() const { return kind <= ExprKind::Element; }
};

enum class StmtKind : std::uint8_t {
  Block,     // `children`
  Declare,   // `variable`, set to `expr` if there is one
  Evaluate,  // `expr`
  If,        // if (`expr`) `body` else `otherwise`
  For,       // for (`children`; `expr`; `step`) `body`
  While,     // while (`expr`) `body`
  DoWhile,   // do `body` while (`expr`)
  Switch,    // switch (`expr`) `body`
  Case,      // case `expr`: (an Integer), or default. Labels the statement after it in its block.
  Label,     // `label`:, likewise
  Goto,      // goto `label`
  Break,
  Continue,
  Return,     // with `expr` unless the function is Void
  Speculate,  // `body` with the GPU's NaNs; if `expr` then holds, again with x86's, after the
              // places that `children` evaluate are put back. Only the last pass makes it.
};

// The user's word that a loop's iterations are independent.
struct ParallelPromise {
  bool given = false;
  unsigned collapse = 1;
  std::vector<const Variable*> reductions{};
  std::vector<const Variable*> privates{};
};

struct Stmt {
  StmtKind kind = StmtKind::Block;
  Location location{};
  std::vector<const Stmt*> children{};
  const Expr* expr = nullptr;  // Conditions are Bool. Only For may lack one.
  const Expr* step = nullptr;
  const Stmt* body = nullptr;       // Always a Block.
  const Stmt* otherwise = nullptr;  // A Block, or null.
  const Variable* variable = nullptr;
  std::string label{};
  ParallelPromise promise{};

  // Comment text, one line each, without the comment marks.
  std::vector<std::string> comments_before{};
  std::vector<std::string> comments_after{};  // On its last line; for a Block, before its `}`.
  bool blank_line_before = false;

  [[nodiscard]] bool is_loop() const {
    return kind == StmtKind::For || kind == StmtKind::While || kind == StmtKind::DoWhile;
  }
  [[nodiscard]] bool is_jump() const { return kind >= StmtKind::Goto && kind <= StmtKind::Return; }
};

using Node = const Expr*;
using Nodes = std::vector<Node>;
using Statements = std::vector<const Stmt*>;
using Variables = std::vector<const Variable*>;

// A member function takes its object first. A constructor returns the object. No function recurses:
// see own_stack.h.
struct Function {
  std::string name{};         // An identifier that is unique in the program, and safe in CUDA C++.
  std::string source_name{};  // Qualified, as diagnostics and `--function` spell it.
  Location location{};
  const Type* result = nullptr;
  std::vector<const Variable*> parameters{};
  const Stmt* body = nullptr;  // A Block. Temporaries are declared like any other variable.
  std::vector<std::string> comments{};
  bool writes_memory = false;  // Anything but its own variables, in callees too.
  bool needs_host = false;     // For the heap or for host code, in callees too.
  bool may_throw = false;      // It then sets a flag and returns: see Import::Kind::Thrown.
  bool is_opaque = false;      // It stands for recursion, so no analysis goes through its body.
  bool is_kernel = false;      // A launch calls it, and nothing else does.
  bool is_chain = false;       // A kernel whose time is the latency of its arithmetic.
  bool is_speculated = false;  // Called within a Speculate, whose arithmetic it shares.
  bool watches = false;        // It, or a callee, has builtin::kWatch.
};

}  // namespace avx2cuda::ir
