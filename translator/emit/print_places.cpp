#include "emit/definitions.h"
#include "emit/operators.h"
#include "emit/printer.h"
#include "ir/large_variables.h"

namespace avx2cuda::emit {

using ir::ExprKind;
using ir::TypeKind;

Printer::Place Printer::lvalue(const Code& code, const ir::Type& type, Form form) {
  return {.code = code,
          .address = prefix("&", code),
          .type = &type,
          .form = form,
          .is_local = form == Form::Register && !is_indirect(type)};
}

Printer::Place Printer::variable_place(const ir::Variable& variable) const {
  Place result = lvalue({variable.name}, *variable.type, context_.forms.of(instance_, variable));
  if (context_.uses.can_be_reference(variable)) result.code = result.address;
  result.is_local = !ir::is_pooled(variable);
  return result;
}

Printer::Place Printer::place(const ir::Expr& expr) const {
  const auto& operands = expr.operands;
  const auto punned = storage::punned_element(expr);
  Place result;
  switch (punned ? ExprKind::Element : expr.kind) {
    case ExprKind::Local:
      return variable_place(*expr.variable);
    case ExprKind::Global:
      result = lvalue(constant_place(context_, types_, *expr.constant), *expr.type, Form::Memory);
      result.is_const = true;
      return result;
    case ExprKind::Deref:
      result = dereference(*operands[0]);
      break;
    case ExprKind::Index: {
      const ir::Expr& pointer = *operands[0];
      Place base;
      if (pointer.kind == ExprKind::Decay) {
        base = place(*pointer.operands[0]);
      } else {
        base.code = value(pointer);
        base.is_const = is_const_pointee(*pointer.type->element);
      }
      result = lvalue(subscript(base.code, stored(*operands[1])), *expr.type, form_of(expr));
      result.is_local |= base.is_local;
      result.is_const = base.is_const;
      result.is_on_tape = pointer.kind == ExprKind::Load &&
                          pointer.operands[0]->variable != nullptr &&
                          pointer.operands[0]->variable->is_tape;
      break;
    }
    case ExprKind::Member:
      result = member(place(*operands[0]), *expr.field);
      break;
    default:
      result = punned ? element(place(*punned->vector), *expr.type, punned->index)
                      : element(place(*operands[0]), *expr.type, operands[1]);
      break;
  }
  const bool is_in_registers = result.form == Form::Register && !is_indirect(*expr.type);
  if (result.kind != Place::Kind::Proxy && !is_in_registers) {
    const std::uint64_t alignment = context_.alignments.of_place(expr);
    const bool is_aligned = alignment >= storage::access_alignment(*expr.type);
    result.has_loose_vectors = !is_aligned && expr.type->is(TypeKind::Record) &&
                               alignment >= storage::transfer_alignment(*expr.type);
    result.kind =
        is_aligned || result.has_loose_vectors ? Place::Kind::Plain : Place::Kind::Unaligned;
  }
  return result;
}

Printer::Place Printer::dereference(const ir::Expr& pointer) const {
  if (pointer.kind == ExprKind::AddressOf) return place(*pointer.operands[0]);
  const ir::Type& type = *pointer.type->element;
  const ir::Variable* variable =
      pointer.kind == ExprKind::Load ? pointer.operands[0]->variable : nullptr;
  Place result;
  if (variable != nullptr && context_.uses.can_be_reference(*variable)) {
    result = lvalue({variable->name}, type, form_of(pointer));
    result.is_local |= context_.uses.is_share(*variable);
  } else {
    const Code code = value(pointer);
    result = lvalue(prefix("*", code), type, form_of(pointer));
    result.address = code;
    result.is_dereference = true;
  }
  result.is_const = is_const_pointee(variable != nullptr ? *variable->type->element : type);
  return result;
}

Printer::Place Printer::member(const Place& object, const ir::Field& field) const {
  const ir::Type& type = *field.type;
  Form form = context_.forms.has_register_form(type) ? object.form : Form::Memory;
  if (form == Form::Register && is_indirect(type)) form = context_.forms.of(field);
  const std::string name = " /* " + field.name + " */";
  Place result;
  if (field.bit_width != 0) {
    result = lvalue(invoke("memory::bit_field<G, " + types_.name(type, form) + ", " +
                               std::to_string((field.offset * 8) + field.bit_offset) + ", " +
                               std::to_string(field.bit_width) + name + ">",
                           {object.code}),
                    type, form);
    result.kind = Place::Kind::Proxy;
  } else if (!storage::is_member(*object.type->record, field)) {
    const Code pointer = invoke("memory::field<" + types_.name(type, form) + ", " +
                                    std::to_string(field.offset) + name + ">",
                                {object.code});
    result = lvalue(prefix("*", pointer), type, form);
    result.address = pointer;
    result.is_dereference = true;
    result.kind = Place::Kind::Unaligned;
  } else {
    const std::string base = object.is_dereference ? object.address.at(Precedence::Postfix) + "->"
                                                   : object.code.at(Precedence::Postfix) + ".";
    result = lvalue({base + field.name}, type, form);
    result.is_const = object.is_const;
  }
  result.is_local |= object.is_local;
  return result;
}

Printer::Place Printer::element(const Place& vector, const ir::Type& type,
                                const ir::Expr* index) const {
  const Code position = index != nullptr ? stored(*index) : Code{"0"};
  if (vector.form == Form::Register) {
    const std::string function = "gnu::element<" + arithmetic_type_name(type) + ">";
    Place result = lvalue(invoke(function, {vector.code, position}), type, Form::Memory);
    result.kind = Place::Kind::Proxy;
    return result;
  }
  const Code elements = cast(types_.name(type, Form::Memory) + "*", vector.address);
  Place result = lvalue(subscript(elements, position), type, Form::Memory);
  result.is_local = vector.is_local;
  return result;
}

// Of an AddressOf or a Decay.
Code Printer::address(const ir::Expr& expr) const {
  const Place target = place(*expr.operands[0]);
  const Code code = expr.kind == ExprKind::Decay ? target.code : target.address;
  const ir::Type& actual = expr.kind == ExprKind::Decay ? *target.type->element : *target.type;
  const ir::Type& wanted = *expr.type->element;
  const bool fits = (!target.is_const || is_const_pointee(wanted)) &&
                    types_.name(actual, target.form) == types_.name(wanted, target.form);
  return fits ? code : cast(types_.name(*expr.type, target.form), code);
}

Printer::Value Printer::read(const Place& place) const {
  if (place.kind == Place::Kind::Proxy) return {{place.code.text + ".get()"}, Form::Memory};
  const bool is_vector = place.type->is(TypeKind::Vector);
  if (place.kind == Place::Kind::Unaligned && !place.type->is(TypeKind::Array)) {
    return {{invoke("memory::unaligned<G>", {place.address}).text + ".get()"},
            is_vector ? Form::Register : place.form};
  }
  if (is_vector && place.form == Form::Memory) {
    return {invoke("memory::load<G>", {place.address}), Form::Register};
  }
  if (place.has_loose_vectors) {
    return {types_.change_form(place.code, *place.type, Form::Memory, Form::Register),
            Form::Register};
  }
  return {place.is_local ? place.code : read_object(place.code, *place.type), place.form};
}

// An array, or a large struct, is read by whatever copies it.
Code Printer::read_object(const Code& object, const ir::Type& type) const {
  const storage::Module& module = context_.module;
  const bool is_routed =
      module.read_indirectly.contains(instance_.function)
          ? !type.is(TypeKind::Array) && !ir::is_too_large_for_stack(type)
          : type.is(TypeKind::Pointer) && module.read_fixed_pointers.contains(instance_.function);
  return is_routed ? invoke("memory::read<G>", {object}) : object;
}

// Whether C++'s own assignment is right: each lane has its own copy, in the form of the value.
bool Printer::is_assignable(const Place& place) {
  return place.kind == Place::Kind::Plain && place.is_local && !place.is_const &&
         !place.has_loose_vectors &&
         !(place.type->is(TypeKind::Vector) && place.form == Form::Memory);
}

Form Printer::form_written(const Place& place) {
  const bool converts =
      !is_assignable(place) && place.kind == Place::Kind::Plain && !is_indirect(*place.type);
  return converts || place.type->is(TypeKind::Vector) ? Form::Register : place.form;
}

Printer::Value Printer::write(const Place& place, const Code& value) const {
  if (place.is_on_tape)
    return {invoke("memory::hand_on<G>", {place.address, value}), form_written(place)};
  Code target = place.code;
  if (place.kind == Place::Kind::Unaligned) {
    target = invoke("memory::unaligned<G>", {place.address});
  } else if (place.kind == Place::Kind::Plain && !is_assignable(place)) {
    target = invoke("memory::at<G>", {place.address});
  }
  return {assignment(target, "=", value), form_written(place)};
}

Printer::Value Printer::assign(const Place& place, const ir::Expr& source) const {
  if (place.type->is(TypeKind::Array)) {
    return {invoke("memory::transfer<G>", {place.code, natural_value(source, place.form).code}),
            place.form};
  }
  return write(place, converted(source, *place.type, form_written(place)));
}

// Whether `a op= b` can be printed as `a = a op b`.
bool Printer::can_repeat_place(const ir::Expr& update) const {
  const ir::Expr& target = *update.operands[0];
  const bool is_private =
      target.kind == ExprKind::Local && !context_.uses.is_addressed(*target.variable);
  return storage::possible_writes(target) == storage::Writes::Nothing &&
         storage::possible_writes(*update.operands[1]) <=
             (is_private ? storage::Writes::ThroughPointers : storage::Writes::Nothing);
}

Code Printer::updated_value(const ir::Expr& expr, const Code& old, const Code& operand) const {
  const ir::Type& type = *expr.operands[0]->type;
  if (type.is(TypeKind::Pointer)) return pointer_add(expr.op, type, old, operand);
  const ir::Type& common = *expr.operation_type;
  const Code left = conversion(type, common, Form::Memory, old, types_, math_);
  return conversion(common, type, Form::Memory,
                    binary_operation(expr.op, common, left, operand, math_), types_, math_);
}

Code Printer::update(const ir::Expr& expr, bool is_used) const {
  Place target = place(*expr.operands[0]);
  const ir::Type& type = *target.type;
  const ir::Type& common = *expr.operation_type;
  const ir::Expr& right = *expr.operands[1];

  Code operand = value(right);
  if (type.is(TypeKind::Pointer) || (is_shift(expr.op) && common.is_integral())) {
    operand = stored(right);
    if (is_shift(expr.op) && needs_count_mask(common, right))
      operand = masked_count(common, operand);
  } else {
    operand = conversion(*right.type, common, Form::Memory, operand, types_, math_);
  }

  const bool has_native_operator = type.is(TypeKind::Pointer)
                                       ? !type.element->is(TypeKind::Void)
                                       : type.is(TypeKind::Integer) && common.is(TypeKind::Integer);
  if (has_native_operator && is_assignable(target)) {
    const std::string sign(symbol(expr.op));
    if (!expr.is_increment) return assignment(target.code, sign + "=", operand);
    if (!expr.gives_old_value) return prefix(sign + sign, target.code);
    return {target.code.at(Precedence::Postfix) + sign + sign};
  }

  const bool needs_old = is_used && expr.gives_old_value;
  if (!needs_old && can_repeat_place(expr)) {
    return write(target, updated_value(expr, read(target).code, operand)).code;
  }

  const bool can_step_back =
      type.is(TypeKind::Pointer) || (type.is(TypeKind::Integer) && type.bits() >= 32);
  if (has_native_operator && can_step_back && target.kind != Place::Kind::Proxy &&
      can_repeat_place(expr)) {
    const Code stepped = write(target, updated_value(expr, read(target).code, operand)).code;
    return infix(stepped, expr.op == ir::Op::Add ? "-" : "+", Precedence::Additive, operand);
  }

  std::string steps = "const auto avx2cuda_operand = " + operand.argument() + ";\n";
  const bool is_proxy = target.kind == Place::Kind::Proxy;
  steps +=
      "const auto avx2cuda_place = " + (is_proxy ? target.code : target.address).argument() + ";\n";
  target.address = {"avx2cuda_place"};
  target.code = is_proxy ? target.address : prefix("*", target.address);
  steps += "const auto avx2cuda_old = " + read(target).code.text + ";\n";
  const Code old{"avx2cuda_old"};
  const Code store = write(target, updated_value(expr, old, {"avx2cuda_operand"})).code;
  return needs_old ? statement_expression(steps + store.text + ";\n", old)
                   : statement_expression(steps, store);
}

}  // namespace avx2cuda::emit
