// Prints the code of one instance of a function. The members are defined in print_*.cpp.
#pragma once

#include <cstdint>
#include <string>

#include "emit/code.h"
#include "emit/context.h"
#include "storage/idioms.h"

namespace avx2cuda::emit {

class Printer {
 public:
  Printer(const Context& context, Instance instance)
      : context_(context),
        types_(context.types),
        instance_(std::move(instance)),
        math_(instance_.function->is_speculated ? "FP" : "G") {}

  // print_statements.cpp
  [[nodiscard]] std::string definition() const;

  // print_calls.cpp
  [[nodiscard]] std::string function_name(const Instance& callee) const;

 private:
  // A value in whichever form came most cheaply.
  struct Value {
    Code code;
    Form form = Form::Register;
  };

  struct Place {
    enum class Kind : std::uint8_t {
      Plain,      // An lvalue.
      Unaligned,  // An lvalue of which only the address may be used.
      Proxy,      // A runtime object with `get` and `=`: a bit-field, or part of a register.
    };
    Code code;
    Code address;
    const ir::Type* type = nullptr;
    Form form = Form::Memory;
    Kind kind = Kind::Plain;
    bool is_local = false;           // Known to be the thread's own copy.
    bool has_loose_vectors = false;  // A struct that is aligned for its scalars only.
    bool is_const = false;
    bool is_dereference = false;
    bool is_on_tape = false;
  };

  // print_statements.cpp
  [[nodiscard]] std::string statement(const ir::Stmt& stmt) const;
  [[nodiscard]] std::string bypassed_declarations() const;
  [[nodiscard]] std::string speculation(const ir::Stmt& stmt) const;
  [[nodiscard]] std::string bare_statement(const ir::Stmt& stmt) const;
  [[nodiscard]] std::string contents(const ir::Stmt& block) const;
  [[nodiscard]] std::string block(const ir::Stmt& block) const;
  [[nodiscard]] std::string declarator(const ir::Variable& variable) const;
  [[nodiscard]] std::string declare(const ir::Stmt& stmt) const;
  [[nodiscard]] std::string initialization(const ir::Stmt& declare) const;
  [[nodiscard]] std::string evaluate(const ir::Expr& expr) const;
  [[nodiscard]] Code clear(const Place& target) const;
  [[nodiscard]] Code copy_vector(const storage::VectorCopy& copy) const;
  [[nodiscard]] std::string if_statement(const ir::Stmt& stmt) const;
  [[nodiscard]] std::string for_statement(const ir::Stmt& stmt) const;
  [[nodiscard]] std::string condition(const ir::Expr& expr) const;

  // print_large_locals.cpp
  [[nodiscard]] static std::string given_name(const ir::Variable& parameter);
  [[nodiscard]] std::string pooled_prologue() const;
  [[nodiscard]] std::string pooled_initialization(const Place& target, const ir::Expr& value) const;
  [[nodiscard]] std::string assignment_statement(const Place& target, const ir::Expr& value) const;
  [[nodiscard]] std::string nonzero_parts(const Place& target, const ir::Expr& value) const;

  // print_places.cpp
  [[nodiscard]] Place place(const ir::Expr& expr) const;
  [[nodiscard]] Place variable_place(const ir::Variable& variable) const;
  [[nodiscard]] Place dereference(const ir::Expr& pointer) const;
  [[nodiscard]] Place member(const Place& object, const ir::Field& field) const;
  [[nodiscard]] Place element(const Place& vector, const ir::Type& type,
                              const ir::Expr* index) const;
  [[nodiscard]] Code address(const ir::Expr& expr) const;
  [[nodiscard]] Value read(const Place& place) const;
  // Of an lvalue, in the way that the kernels which reach this function need.
  [[nodiscard]] Code read_object(const Code& object, const ir::Type& type) const;
  [[nodiscard]] Value write(const Place& place, const Code& value) const;
  [[nodiscard]] Value assign(const Place& place, const ir::Expr& source) const;
  [[nodiscard]] Code update(const ir::Expr& expr, bool is_used) const;
  [[nodiscard]] Code updated_value(const ir::Expr& expr, const Code& old,
                                   const Code& operand) const;
  [[nodiscard]] bool can_repeat_place(const ir::Expr& update) const;
  [[nodiscard]] static Place lvalue(const Code& code, const ir::Type& type, Form form);
  [[nodiscard]] static bool is_assignable(const Place& place);
  [[nodiscard]] static Form form_written(const Place& place);

  // print_values.cpp
  // `form` matters only for a vector or a record that holds one.
  [[nodiscard]] Code value(const ir::Expr& expr, Form form = Form::Register) const;
  [[nodiscard]] Value natural_value(const ir::Expr& expr, Form preferred) const;
  // For a position that converts to `target` by itself.
  [[nodiscard]] Code converted(const ir::Expr& expr, const ir::Type& target, Form form) const;
  // The same for its own type, with x86's layout behind a pointer.
  [[nodiscard]] Code stored(const ir::Expr& expr) const {
    return converted(expr, *expr.type, Form::Memory);
  }
  [[nodiscard]] Code promoted(const ir::Expr& expr) const;
  [[nodiscard]] Code effect(const ir::Expr& expr) const;
  [[nodiscard]] std::string initializer(const ir::Expr& expr, const ir::Type& target,
                                        Form form) const;
  [[nodiscard]] std::string element_list(const Value& array, const ir::Type& type, Form form) const;
  [[nodiscard]] Code zero(const ir::Type& type, Form form) const;
  [[nodiscard]] Code aggregate(const ir::Expr& expr, Form form) const;
  [[nodiscard]] Value extract(const ir::Expr& expr) const;
  [[nodiscard]] Code binary(const ir::Expr& expr) const;
  [[nodiscard]] Code pointer_add(ir::Op op, const ir::Type& type, const Code& pointer,
                                 const Code& offset) const;
  [[nodiscard]] Code conditional(const ir::Expr& expr, Form form) const;
  [[nodiscard]] Value bit_cast(const ir::Expr& expr) const;
  [[nodiscard]] Code vector_as(const ir::Type& to, const ir::Type& from, const Code& value) const;
  [[nodiscard]] Form form_of(const ir::Expr& expr) const;

  // print_calls.cpp
  [[nodiscard]] Value call(const ir::Expr& expr) const;
  [[nodiscard]] Code reference_to(const ir::Expr& pointer, const ir::Type& target, Form form) const;
  [[nodiscard]] Code intrinsic(const ir::Expr& expr) const;
  [[nodiscard]] Value in_default_modes(const ir::Expr& operand, Form preferred) const;
  [[nodiscard]] Code builtin(const ir::Expr& expr) const;
  [[nodiscard]] Code host_work(const ir::Expr& expr) const;
  [[nodiscard]] Code memory_builtin(const ir::Expr& expr) const;
  [[nodiscard]] Code shuffle(const ir::Expr& expr) const;

  const Context& context_;
  const TypeNames& types_;
  Instance instance_;
  std::string math_;  // The type whose math the arithmetic follows.
};

}  // namespace avx2cuda::emit
