#include "emit/definitions.h"
#include "emit/literals.h"
#include "emit/operators.h"
#include "emit/printer.h"
#include "ir/builtin.h"

namespace avx2cuda::emit {
namespace {

using ir::ExprKind;
using ir::TypeKind;

bool is_literal(const ir::Expr& expr) {
  return (expr.kind == ExprKind::Integer && !expr.type->is(TypeKind::Pointer)) ||
         expr.kind == ExprKind::Float;
}

// A conversion between integers that changes no value.
bool is_widening(const ir::Expr& expr) {
  if (expr.kind != ExprKind::Convert) return false;
  const ir::Type& from = *expr.operands[0]->type;
  const ir::Type& to = *expr.type;
  if (!from.is(TypeKind::Integer) || !to.is(TypeKind::Integer)) return false;
  return from.is_signed == to.is_signed ? from.size <= to.size
                                        : to.is_signed && from.size < to.size;
}

}  // namespace

Form Printer::form_of(const ir::Expr& expr) const { return context_.forms.of(instance_, expr); }

Code Printer::value(const ir::Expr& expr, Form form) const {
  const Value natural = natural_value(expr, form);
  return types_.change_form(natural.code, *expr.type, natural.form, form);
}

Printer::Value Printer::natural_value(const ir::Expr& expr, Form preferred) const {
  const ir::Type& type = *expr.type;
  const auto& operands = expr.operands;
  if (is_indirect(type)) preferred = form_of(expr);
  if (!context_.forms.has_register_form(type)) preferred = Form::Memory;
  switch (expr.kind) {
    case ExprKind::Integer:
    case ExprKind::Float:
      if (is_literal(expr)) return {typed_literal(expr)};
      return {cast(types_.name(type, preferred), {std::to_string(expr.bits) + "uL"})};
    case ExprKind::Zero:
      return {zero(type, preferred), preferred};
    case ExprKind::Aggregate:
      return {aggregate(expr, preferred), type.is(TypeKind::Vector) ? Form::Register : preferred};
    case ExprKind::Load: {
      if (const ir::Expr* vector = storage::punned_vector(expr)) {
        return {vector_as(type, *vector->type, read(place(*vector)).code)};
      }
      const Place source = place(*operands[0]);
      const bool stays_stored = type.is(TypeKind::Vector) && source.form == Form::Memory &&
                                preferred == Form::Memory && source.is_local &&
                                operands[0]->kind == ExprKind::Local;
      return stays_stored ? Value{source.code, Form::Memory} : read(source);
    }
    case ExprKind::AddressOf:
    case ExprKind::Decay:
      return {address(expr)};
    case ExprKind::Extract:
      return extract(expr);
    case ExprKind::Unary:
      return {unary_operation(expr.op, *operands[0]->type, promoted(*operands[0]))};
    case ExprKind::Binary:
      return {binary(expr)};
    case ExprKind::PointerAdd:
      return {pointer_add(expr.op, type, value(*operands[0]), stored(*operands[1]))};
    case ExprKind::PointerDiff: {
      const auto operand = [&](const ir::Expr& pointer) {
        const bool is_untyped = pointer.type->element->is(TypeKind::Void);
        return is_untyped ? cast("const char*", value(pointer)) : value(pointer);
      };
      return {infix(operand(*operands[0]), "-", Precedence::Additive, operand(*operands[1]))};
    }
    case ExprKind::LogicalAnd:
      return {infix(value(*operands[0]), "&&", Precedence::LogicalAnd, value(*operands[1]))};
    case ExprKind::LogicalOr:
      return {infix(value(*operands[0]), "||", Precedence::LogicalOr, value(*operands[1]))};
    case ExprKind::Conditional:
      if (type.is(TypeKind::Vector)) preferred = Form::Register;
      return {conditional(expr, preferred), preferred};
    case ExprKind::Comma:
      return {infix(effect(*operands[0]), ",", Precedence::Comma, value(*operands[1], preferred)),
              preferred};
    case ExprKind::Convert:
      return {conversion(*operands[0]->type, type, preferred, value(*operands[0]), types_, math_)};
    case ExprKind::BitCast:
      return bit_cast(expr);
    case ExprKind::Splat:
      return {invoke("gnu::splat<" + types_.name(type, Form::Register) + ">",
                     {converted(*operands[0], *type.element, Form::Memory)})};
    case ExprKind::Shuffle:
      return {shuffle(expr)};
    case ExprKind::Assign:
      return assign(place(*operands[0]), *operands[1]);
    case ExprKind::Update:
      return {update(expr, true)};
    case ExprKind::Call:
      return call(expr);
    case ExprKind::Intrinsic:
      return {intrinsic(expr)};
    case ExprKind::Builtin:
      if (expr.builtin == ir::builtin::kInDefaultModes)
        return in_default_modes(*operands[0], preferred);
      return {builtin(expr), type.is(TypeKind::Vector) ? Form::Register : Form::Memory};
    case ExprKind::Statements:
      return {
          statement_expression(contents(*expr.body),
                               operands.empty() ? Code{"(void)0"} : value(*operands[0], preferred)),
          preferred};
    default:
      // A place that is evaluated for its effects alone.
      return {place(expr).code, preferred};
  }
}

Code Printer::converted(const ir::Expr& expr, const ir::Type& target, Form form) const {
  if (is_literal(expr)) return bare_literal(expr);
  if (is_widening(expr)) return converted(*expr.operands[0], target, form);
  if (!target.is(TypeKind::Pointer)) return value(expr, form);

  if (expr.kind == ExprKind::Zero) return {"nullptr"};
  const auto converts_by_itself = [&](const ir::Expr& pointer) {
    if (!pointer.type->is(TypeKind::Pointer)) return false;
    const ir::Type& from = *pointer.type->element;
    const ir::Type& to = *target.element;
    return (!is_const_pointee(from) || is_const_pointee(to)) &&
           (to.is(TypeKind::Void) || types_.name(from, form) == types_.name(to, form));
  };
  if (expr.kind == ExprKind::Convert && converts_by_itself(*expr.operands[0])) {
    return converted(*expr.operands[0], target, form);
  }
  return converts_by_itself(expr) ? value(expr) : cast(types_.name(target, form), value(expr));
}

// An operand of an operator, which promotes narrow integers by itself.
Code Printer::promoted(const ir::Expr& expr) const {
  const bool is_promotion = is_widening(expr) && expr.type->bits() == 32 && expr.type->is_signed;
  return value(is_promotion ? *expr.operands[0] : expr);
}

Code Printer::effect(const ir::Expr& expr) const {
  const auto& operands = expr.operands;
  if (expr.kind == ExprKind::Update) return update(expr, false);
  if (expr.kind == ExprKind::Comma) {
    return infix(effect(*operands[0]), ",", Precedence::Comma, effect(*operands[1]));
  }
  const bool is_void = expr.type->is(TypeKind::Void);
  if (expr.kind == ExprKind::Convert && is_void) return effect(*operands[0]);
  const bool acts = expr.kind == ExprKind::Assign || expr.kind == ExprKind::Call ||
                    expr.kind == ExprKind::Builtin;
  const Code code = natural_value(expr, Form::Register).code;
  return acts || is_void ? code : cast("void", code);
}

std::string Printer::initializer(const ir::Expr& expr, const ir::Type& target, Form form) const {
  const bool is_array = target.is(TypeKind::Array);
  const bool is_struct = target.is(TypeKind::Record) && storage::is_plain_struct(*target.record);
  if (expr.kind == ExprKind::Zero && (is_array || is_struct)) return "{}";
  if (expr.kind != ExprKind::Aggregate || !(is_array || is_struct)) {
    if (is_array) return element_list(natural_value(expr, form), target, form);
    return converted(expr, target, form).argument();
  }
  std::vector<std::string> values;
  for (std::size_t i = 0; i < expr.operands.size(); ++i) {
    if (is_array) {
      values.push_back(initializer(*expr.operands[i], *target.element, form));
    } else {
      const Place field = member(lvalue({"object"}, target, form), target.record->fields[i]);
      values.push_back(initializer(*expr.operands[i], *field.type, field.form));
    }
  }
  return is_array ? "{" + join(values) + "}" : struct_braces(*target.record, values);
}

std::string Printer::element_list(const Value& array, const ir::Type& type, Form form) const {
  if (!type.is(TypeKind::Array))
    return types_.change_form(read_object(array.code, type), type, array.form, form).argument();
  std::vector<std::string> elements;
  for (std::uint64_t i = 0; i < type.count; ++i) {
    const Code element = subscript(array.code, {std::to_string(i)});
    elements.push_back(element_list({element, array.form}, *type.element, form));
  }
  return "{" + join(elements) + "}";
}

Code Printer::zero(const ir::Type& type, Form form) const {
  const std::string name = types_.name(type, form);
  if (type.is(TypeKind::Pointer)) return cast(name, {"nullptr"});
  if (!type.is_integral() && !type.is(TypeKind::Float)) return {name + "{}"};
  return typed_literal(
      {.kind = type.is_integral() ? ExprKind::Integer : ExprKind::Float, .type = &type});
}

Code Printer::aggregate(const ir::Expr& expr, Form form) const {
  const ir::Type& type = *expr.type;
  if (type.is(TypeKind::Vector)) {
    std::vector<std::string> elements;
    elements.reserve(expr.operands.size());
    for (const ir::Expr* operand : expr.operands) {
      elements.push_back(initializer(*operand, *type.element, Form::Memory));
    }
    return invoke("gnu::make<" + types_.name(type, Form::Register) + ">",
                  {{"{" + join(elements) + "}"}});
  }
  const std::string name = types_.name(type, form);
  if (type.is(TypeKind::Array) || storage::is_plain_struct(*type.record)) {
    return {name + initializer(expr, type, form)};
  }
  Place object = lvalue({"avx2cuda_object"}, type, Form::Memory);
  object.is_local = true;
  std::string steps = name + " " + object.code.text + "{};\n";
  for (std::size_t i = 0; i < expr.operands.size(); ++i) {
    if (expr.operands[i]->kind == ExprKind::Zero) continue;
    const ir::Field& field = type.record->is_union ? *expr.field : type.record->fields[i];
    steps += assign(member(object, field), *expr.operands[i]).code.text + ";\n";
  }
  return statement_expression(steps, object.code);
}

Printer::Value Printer::extract(const ir::Expr& expr) const {
  const ir::Expr& whole = *expr.operands[0];
  if (expr.field == nullptr) {
    return read(
        element(lvalue(value(whole), *whole.type, Form::Register), *expr.type, expr.operands[1]));
  }
  const Value object = natural_value(whole, Form::Register);
  const Form form = context_.forms.has_register_form(*whole.type) ? object.form : Form::Memory;
  // nvcc 13 stops with an internal error at a member of a bare statement expression.
  const Code named = object.code.text.find("({") == std::string::npos
                         ? object.code
                         : cast("const " + types_.name(*whole.type, form) + "&", object.code);
  const Place part = member(lvalue(named, *whole.type, form), *expr.field);
  // A member of a temporary has no address to load from.
  return storage::is_member(*whole.type->record, *expr.field) ? Value{part.code, part.form}
                                                              : read(part);
}

Code Printer::binary(const ir::Expr& expr) const {
  const ir::Expr& a = *expr.operands[0];
  const ir::Expr& b = *expr.operands[1];
  const ir::Type& type = *a.type;
  // An operand may lose its type where the other one decides it.
  const auto operand = [&](const ir::Expr& self, bool other_decides) {
    const bool is_simple = self.kind == ExprKind::Integer || self.kind == ExprKind::Zero;
    return is_simple && other_decides ? converted(self, *self.type, Form::Register)
                                      : promoted(self);
  };
  Code right = operand(b, true);
  if (is_shift(expr.op) && needs_count_mask(type, b)) right = masked_count(type, right);
  const bool is_right_typed = b.kind != ExprKind::Integer && b.kind != ExprKind::Zero;
  Code result = binary_operation(expr.op, type, operand(a, is_right_typed && !is_shift(expr.op)),
                                 right, math_);
  if (type.is(TypeKind::Vector) && is_comparison(expr.op) && !expr.type->element->is_signed) {
    return invoke("gnu::bit_cast<" + types_.name(*expr.type, Form::Register) + ">", {result});
  }
  return result;
}

Code Printer::pointer_add(ir::Op op, const ir::Type& type, const Code& pointer,
                          const Code& offset) const {
  if (!type.element->is(TypeKind::Void)) {
    return infix(pointer, symbol(op), Precedence::Additive, offset);
  }
  return cast(types_.name(type, Form::Memory),
              infix(cast("const char*", pointer), symbol(op), Precedence::Additive, offset));
}

Code Printer::conditional(const ir::Expr& expr, Form form) const {
  const auto arm = [&](const ir::Expr& operand) {
    const bool needs_cast = expr.type->is(TypeKind::Void) && !operand.type->is(TypeKind::Void);
    return needs_cast ? cast("void", effect(operand)) : value(operand, form);
  };
  const Code test = value(*expr.operands[0]);
  const Code first = arm(*expr.operands[1]);
  const Code second = arm(*expr.operands[2]);
  if (expr.operands[0]->type->is(TypeKind::Vector)) {
    return invoke("gnu::select", {test, first, second});
  }
  return {test.at(Precedence::LogicalOr) + " ? " + first.at(Precedence::LogicalOr) + " : " +
              second.at(Precedence::Conditional),
          Precedence::Conditional};
}

Code Printer::vector_as(const ir::Type& to, const ir::Type& from, const Code& value) const {
  const std::string target = types_.name(to, Form::Register);
  if (target == types_.name(from, Form::Register)) return value;
  return invoke("gnu::bit_cast<" + target + ">", {value});
}

Printer::Value Printer::bit_cast(const ir::Expr& expr) const {
  const ir::Expr& source = *expr.operands[0];
  if (expr.type->is(TypeKind::Vector) && source.type->is(TypeKind::Vector)) {
    return {vector_as(*expr.type, *source.type, value(source))};
  }
  return {invoke("memory::bit_cast<" + types_.name(*expr.type, Form::Memory) + ">",
                 {value(source, Form::Memory)}),
          Form::Memory};
}

}  // namespace avx2cuda::emit
