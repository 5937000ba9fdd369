// Lowers one function. The parts of the language each have a file in this folder.
//
// What is not on their allow-lists is refused. A refused expression gives a placeholder of its
// type, so that one run finds every blocker.
#pragma once

#include <avx2cuda/detail/host_requests.h>

#include "frontend/lower/comments.h"
#include "frontend/lower/lifetimes.h"
#include "frontend/lower/unit.h"
#include "frontend/syntax/nodes.h"
#include "frontend/syntax/refusal.h"

namespace avx2cuda::frontend {

struct Definition;

class Lowering {
 public:
  Lowering(Unit& unit, LoweredFunction& result, Targets targets);

  void lower_function();
  // An expression of the parameters of a function that is lowered already.
  Node lower_expression(const clang::Expr& expr, const LoweredFunction& function);

 private:
  using Statements = std::vector<ir::Stmt*>;
  using Arguments = llvm::ArrayRef<const clang::Expr*>;
  // What is wanted of an assignment, which in C++ is a place.
  enum class Use : std::uint8_t { Value, Place };

  // While it lives, nodes stand at this part of the source.
  struct Visit {
    Visit(Lowering& lowering, clang::SourceLocation location);

    llvm::SaveAndRestore<ir::Location> place;
    llvm::SaveAndRestore<unsigned> nesting;
    bool is_too_deep;
  };

  const ir::Type* type_of(const clang::Expr& expr) { return types_.lower(expr.getType()); }

  // function.cpp
  void add_parameters(Statements& out);
  void add_captures(const clang::CXXRecordDecl& closure);
  const ir::Stmt* with_endings(const ir::Stmt& body);
  void measure();

  // refusals.cpp
  void refuse(const Refusal& refusal, std::string message);
  Node unsupported(const clang::Expr& expr);
  Node placeholder(const clang::Expr& expr);
  [[nodiscard]] std::string quoted(clang::QualType type) const;
  bool check_type(clang::QualType type);
  bool check_expansion(std::uint64_t elements);
  void check_relocated();
  void check_operand_types(const ir::Stmt& body);

  // statements.cpp
  ir::Stmt* block(const clang::Stmt* source);
  void statement_list(llvm::ArrayRef<const clang::Stmt*> list, Statements& out);
  void statement(const clang::Stmt* source, Statements& out);
  void plain_statement(const clang::Stmt* source, Statements& out);
  void if_statement(const clang::IfStmt& source, Statements& out);
  void switch_statement(const clang::SwitchStmt& source, Statements& out);
  void case_label(const clang::SwitchCase& source, Statements& out);
  void return_statement(const clang::ReturnStmt& source, Statements& out);
  void add_effect(Node effect, Statements& out);
  std::string label_name(const clang::LabelDecl& label);
  Node statement_expression(const clang::StmtExpr& source);

  // assembly.cpp
  void assembly(const clang::GCCAsmStmt& source, Statements& out);

  // loops.cpp
  void loop(const clang::Stmt& source, Statements& out);
  ir::ParallelPromise promise_for(const clang::Stmt& loop, bool knows_threads);

  // declarations.cpp
  void declaration(const clang::Decl& decl, Statements& out);
  void local_variable(const clang::VarDecl& decl, Statements& out);
  void initialize_variable(const clang::VarDecl& decl, ir::Variable* variable, clang::QualType type,
                           const clang::Expr* init, Statements& out);
  ir::Variable* new_variable(const clang::VarDecl& decl, clang::QualType type);
  void bind(const clang::VarDecl& decl, const ir::Variable* variable);
  void capture_sizes(clang::QualType type, Statements& out);
  Nodes capture_sizes(const clang::CastExpr& cast);
  Node scaled(Node count, clang::QualType element);

  // constants.cpp
  Node global_place(const clang::ValueDecl& decl);
  Node computed_constant(const clang::VarDecl& definition);
  ir::Constant* new_constant(llvm::StringRef name, const ir::Type* type, Node value);
  Node string_value(const clang::StringLiteral& literal);
  Node string_place(const clang::StringLiteral& literal);
  // These give null where there is no such constant.
  Node named_constant(const clang::ValueDecl& decl);
  Node evaluated(const clang::Expr& expr);
  Node from_constant(const clang::APValue& constant, clang::QualType type);
  Node table_value(const clang::VarDecl& definition);
  Node array_constant(const clang::APValue& constant, clang::QualType type);
  Node record_constant(const clang::APValue& constant, clang::QualType type);

  // variables.cpp
  Node constant_across(const clang::VarDecl& variable);
  Node imported_place(const clang::VarDecl& variable);
  bool give_first_value(ir::Import& import, const clang::VarDecl& variable);

  // places.cpp
  Node place(const clang::Expr& source);
  Node declared_place(const clang::ValueDecl& decl, const clang::Expr& use);
  Node member_place(const clang::MemberExpr& access);
  Node field_place(Node object, const clang::FieldDecl& field);
  Node subscript_place(const clang::ArraySubscriptExpr& subscript);
  Node along_bases(Node object, const clang::CastExpr& cast);
  Node materialized(Node value);
  Node referent(Node holder, clang::QualType type);  // The holder itself, unless a reference.
  Node read(const clang::Expr& expr);
  void check_access(const clang::Expr& expr, Node place);

  // values.cpp
  Node value(const clang::Expr& source);
  Nodes values(Arguments sources);
  Node prvalue(const clang::Expr& expr);
  Node effect(const clang::Expr& source);
  Node condition(const clang::Expr& source);
  Node initial_value(const clang::Expr& source, clang::QualType target);
  Node choice(const clang::AbstractConditionalOperator& source, Use use);
  Node size_of(const clang::UnaryExprOrTypeTraitExpr& query);

  // casts.cpp
  Node cast(const clang::CastExpr& source);
  Node base_pointer(const clang::CastExpr& source);

  // operators.cpp
  Node unary(const clang::UnaryOperator& source);
  Node binary(const clang::BinaryOperator& source);
  const ir::Type* operation_type(ir::Op op, const ir::Type* type);
  Node logical(const clang::BinaryOperator& source);
  Node ordering(const clang::BinaryOperator& source);
  Node pointer_arithmetic(const clang::BinaryOperator& source);
  Node vector_operation(ir::Op op, Node a, Node b, const ir::Type* result);
  Node vector_operand(Node operand, const ir::Type* type);
  void check_float_pragmas(const clang::BinaryOperator& source);

  // contraction.cpp
  Node contraction(const clang::BinaryOperator& source, Use use);  // Null if nothing is fused.

  // stores.cpp
  Node as_store(const clang::Expr& expr, Use use);  // Null for any other expression.
  Node trivial_assignment(const clang::CallExpr& call, Use use);
  Node assignment(Node object, Node operand, Use use, bool is_place_first);
  Node compound_assignment(const clang::CompoundAssignOperator& source, Use use);
  Node increment(const clang::UnaryOperator& source, Use use);
  Node target_place(const clang::Expr& target);
  Node store(Node object, Node operand, Use use,
             llvm::function_ref<Node(Node place, Node operand)> write);

  // objects.cpp
  Node initializer_list(const clang::Expr& list, Arguments inits, const clang::Expr* filler,
                        const clang::FieldDecl* union_field);
  Node array_value(const ir::Type* type, Arguments inits, const clang::Expr* filler);
  Node record_value(const clang::Expr& list, Arguments inits, const clang::FieldDecl* union_field);
  Node array_copy(const clang::ArrayInitLoopExpr& loop);
  Node construction(const clang::CXXConstructExpr& source);
  Node inherited_construction(const clang::CXXInheritedCtorInitExpr& source);
  Node placement(const clang::CXXNewExpr& source);
  Node standard_list(const clang::CXXStdInitializerListExpr& source);
  void initialize_members(const clang::CXXConstructorDecl& constructor, Statements& out);

  // destructors.cpp
  Node destruction(Node object, clang::QualType type);
  Node each_backwards(Node first, Node count, clang::QualType element);
  Node for_each_index(Node count, llvm::function_ref<Node(Node index)> work);
  Lifetimes::Life begin_life(Node ending, Statements& out,
                             Lifetimes::Ends ends = Lifetimes::Ends::Always);
  void full_expression(Statements& out, llvm::function_ref<void(Statements&)> lower);
  Node ended_at_once(llvm::function_ref<Node()> lower);
  Node temporary_object(const clang::Expr& init, bool outlives_statement = false);  // Its place.
  void begin_parts(const clang::CXXRecordDecl& owner, Statements& out);
  Node base_place(const clang::CXXRecordDecl& owner, clang::QualType base);
  void try_statement(const clang::CXXTryStmt& source, Statements& out);

  // heap.cpp
  Node heap_node(std::string_view name, Allocator allocator, Nodes operands);
  Node allocation(Allocator allocator, Node bytes, Node alignment = nullptr);
  Node release(Allocator allocator, Node block, Node alignment = nullptr);
  // For what the source has on its stack. With no count, for one.
  Node room_for(const ir::Type* type, std::uint64_t alignment, Node count, const std::string& name);
  Node room_for(clang::QualType type, const std::string& name);
  Node checked_product(Node count, Node size, Nodes& steps);
  Node failed_new(const std::string& assembly);
  Node or_bad_alloc(Node block, Nodes& steps);
  Node cleared(Node block, Node bytes);
  Node allocation_operator(bool allocates, Allocator allocator, Arguments arguments);
  Node stack_allocation(Node bytes);
  Node c_allocation(llvm::StringRef name, Nodes operands);
  Node heap_call(const clang::FunctionDecl& callee, const clang::CallExpr& source);  // Or null.
  Node own_operator(const clang::FunctionDecl& function, Nodes operands);
  Node construct_elements(Node first, Node count, const clang::CXXNewExpr& source);
  Node new_expression(const clang::CXXNewExpr& source);
  Node delete_expression(const clang::CXXDeleteExpr& source);
  void heap_variable(const clang::VarDecl& decl, clang::QualType type, const clang::Expr* init,
                     Statements& out);
  const ir::Stmt* with_locals_on_host(const ir::Stmt& body);

  // host_calls.cpp
  bool has_no_source(const clang::FunctionDecl& function);
  bool is_host_type(clang::QualType type);
  bool runs_on_host(const clang::FunctionDecl& callee);
  Node host_call(const clang::Expr& source, Node object);
  Node atomic_operation(const clang::Expr& source);
  Node library_host_call(const clang::FunctionDecl& callee, const clang::CallExpr& source);
  Node construct_at(Node object, const clang::Expr& init);
  Node destruction_on_host(Node object, const clang::CXXDestructorDecl& destructor);

  // calls.cpp
  Node call(const clang::CallExpr& source);  // A reference comes back as a pointer.
  bool is_passed_by_address(clang::QualType type);
  Node argument(const clang::Expr& source, clang::QualType parameter);
  Node object_argument(const clang::CallExpr& source, const clang::CXXMethodDecl& method);
  Node call_function(const clang::FunctionDecl& callee, Nodes operands, Arguments arguments,
                     const ir::Type* result, bool is_reversed = false);
  // Null if it is refused.
  const LoweredFunction* lower_callee(Unit& home, const clang::FunctionDecl& definition,
                                      const Targets& targets);
  const ir::Function& callable(const LoweredFunction& callee);
  Node refuse_call(const clang::FunctionDecl& callee, Arguments arguments, const ir::Type* result);
  Node inlined(const LoweredFunction& callee, Nodes operands);
  std::optional<const clang::FunctionDecl*> target_of(const clang::Expr& source);

  // distant_calls.cpp
  Nodes passed_values(clang::QualType function, Arguments arguments);
  Node call_across(const clang::FunctionDecl& callee, const Definition& found, Nodes operands,
                   Arguments arguments, const ir::Type* result, bool is_reversed);
  Node function_address(Unit& home, const clang::FunctionDecl& function);
  Node function_value(const clang::Expr& source);  // Of an expression of a function's type.
  const clang::FunctionDecl* library_allocator(llvm::StringRef name, clang::QualType type);
  // What has become of the targets of one call.
  struct Dispatch {
    std::string subject;  // Which leads to them.
    const ir::Type* result = nullptr;
    bool has_target = false;
    const LoweredFunction* blocked = nullptr;
  };
  Node failure_of(const Dispatch& call, const std::string& text);
  Node unported_target(Dispatch& call, const clang::FunctionDecl& target, const std::string& cause);
  // Null if the operands do not fit.
  Node call_target(Dispatch& call, Unit& home, const clang::FunctionDecl& target,
                   const Nodes& operands);
  Node dispatch(const clang::CallExpr& source, const ir::Type* result);

  // virtual_calls.cpp
  Node table_pointer(Unit& home, const clang::CXXRecordDecl& record, std::uint64_t entry);
  Nodes table_stores(const clang::CXXRecordDecl& record, Node object);
  void set_table_pointers(const clang::CXXRecordDecl& record, Statements& out);
  struct Overrider;
  std::vector<Overrider> overriders_of(const clang::CXXMethodDecl& method);
  Node call_overrider(Dispatch& call, const Overrider& overrider, Node object, Nodes operands);
  Node by_class(const clang::CXXMethodDecl& method, Node object, const ir::Type* result,
                llvm::function_ref<Node(Dispatch&, const Overrider&)> branch);
  Node virtual_call(const clang::CallExpr& source, const clang::CXXMethodDecl& method,
                    Arguments arguments, const ir::Type* result);
  Node virtual_deletion(const clang::CXXDeleteExpr& source,
                        const clang::CXXDestructorDecl& destructor);

  // intrinsics.cpp
  Node intrinsic_call(llvm::StringRef name, const clang::CallExpr& source);
  Node intrinsic_node(const ir::Type* type, const ir::IntrinsicInfo& intrinsic, Nodes operands);
  // For operands and a result that may have other elements or signs than the intrinsic declares.
  Node intrinsic_as(const ir::Type* type, const ir::IntrinsicInfo& intrinsic, Nodes operands);
  Node immediate(const clang::Expr& argument, const ir::IntrinsicInfo& intrinsic,
                 unsigned position);
  Node shuffle(const clang::ShuffleVectorExpr& source);
  Node gcc_shuffle(const clang::CallExpr& source);  // Null unless its mask is a constant.

  // modes.cpp. Null for any other function.
  Node mode_call(const clang::FunctionDecl& callee, const clang::CallExpr& source);

  // library_calls.cpp. These give null for any other function.
  Node library_call(const clang::FunctionDecl& callee, const clang::CallExpr& source);
  Node compiler_builtin(llvm::StringRef name, const clang::CallExpr& source);
  Node checked_arithmetic(llvm::StringRef name, const clang::CallExpr& source);
  Node standard_extremum(const clang::CallExpr& source);

  Unit& unit_;
  clang::ASTContext& context_;
  Types& types_;
  LoweredFunction& result_;
  Builder make_;
  CommentCursor comments_;
  Targets targets_;

  std::map<const clang::Decl*, Node> places_;
  Lifetimes lives_{make_};
  std::map<const clang::VarDecl*, Lifetimes::Life> variable_lives_;
  Statements first_marks_;  // Of the lives that last as long as the function.
  // Of the statement that is being lowered.
  struct Temporaries {
    Statements start;
    std::vector<std::pair<Lifetimes::Life, Node>> lives;  // With their endings, unless OnThrow.
  } temporaries_;
  std::string block_name_ = "block";          // For what is allocated next.
  std::map<const clang::Expr*, Node> saved_;  // Opaque values, and sizes of variable-length arrays.
  Node object_ = nullptr;                     // What `this` points to.
  Node array_index_ = nullptr;                // Of the innermost array copy.
  const ir::Type* switch_type_ = nullptr;
  std::map<const clang::LabelDecl*, std::string> labels_;
  ir::NamePool label_names_;

  Statements prologue_;  // Declares the computed constants, and the sizes in casts.
  std::map<const clang::Decl*, Node> computed_constants_;
  // Variables that stand for an object elsewhere, so that no pointer to them may be kept.
  std::vector<std::pair<const ir::Variable*, std::string>> relocated_;
  std::set<const clang::CallExpr*> last_words_;
  std::set<const ir::Type*> refused_types_;
  unsigned thread_calls_ = 0;
  unsigned nesting_ = 0;
  bool was_too_deep_ = false;
  bool may_pack_ = false;  // Only the value of an ir::Constant may hold Packed.
};

// Looks through parentheses and the other nodes that do nothing.
const clang::Expr& unwrap(const clang::Expr& expr);
// Whether it is a temporary, or a member of one.
bool is_in_temporary(const clang::Expr& source);
// Whether the end of such an object takes any work.
bool needs_destructor(clang::QualType type);
bool has_empty_body(const clang::FunctionDecl& function);
// Whether it is a construction that leaves the bytes as they are.
bool leaves_bytes(const clang::Expr* initializer);
bool ends_in_jump(const ir::Stmt& stmt);

// Whether a jump can enter the statement from outside.
bool has_label(const clang::Stmt* stmt);
// Of `a + b` or `a += b`, and so on. None if the tree has no such operator.
ir::Op operation_of(const clang::BinaryOperator& source);
bool is_function_pointer(clang::QualType type);
// The member on the right of `.*` or `->*`, if it is a constant and of that very class.
const clang::ValueDecl* constant_member(const clang::Expr& access,
                                        const clang::ASTContext& context);
// Whether only the object can tell which function it calls.
bool is_virtual_call(const clang::CallExpr& call, const clang::CXXMethodDecl& method);
// Whether it calls `std::move` or the like, which give their argument.
bool is_standard_cast(const clang::CallExpr& call);

}  // namespace avx2cuda::frontend
