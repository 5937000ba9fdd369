// Each case in kernels/ against its port.
#include "c_rules.h"
#include "cxx_rules.h"
#include "support/port_test.h"
#include "wrapping.h"

using Lowering = avx2cuda::test::PortTest;

#define LOWERING_CASE(Name, function)                                                     \
  extern "C" DECLARE_ORIGINAL(function);                                                  \
  TEST_P(Lowering, Name) {                                                                \
    for (int k = 0; k < 8; ++k) EXPECT_EQ(PORT(function)(k), function(k)) << "k = " << k; \
  }

LOWERING_CASE(OrderOfOperands, case_order_of_operands)
LOWERING_CASE(StatementExpressions, case_statement_expressions)
LOWERING_CASE(CompoundLiterals, case_compound_literals)
LOWERING_CASE(Scopes, case_scopes)
LOWERING_CASE(Folding, case_folding)
LOWERING_CASE(NarrowUpdates, case_narrow_updates)
LOWERING_CASE(ComplexParts, case_complex_parts)
LOWERING_CASE(VariableRows, case_variable_rows)
LOWERING_CASE(StaticData, case_static_data)
LOWERING_CASE(Jumps, case_jumps)
LOWERING_CASE(WideIntegers, case_wide_integers)
LOWERING_CASE(Conversions, case_conversions)
LOWERING_CASE(InitialisersThatReadTheirObject, case_initialisers_that_read_their_object)

LOWERING_CASE(FloatFunctions, case_float_functions)
LOWERING_CASE(IntegerFunctions, case_integer_functions)
LOWERING_CASE(IntrinsicsByOtherNames, case_intrinsics_by_other_names)
LOWERING_CASE(VectorBuiltInFunctions, case_vector_built_in_functions)
LOWERING_CASE(SingleInstructions, case_single_instructions)
LOWERING_CASE(LastWords, case_last_words)
LOWERING_CASE(Hints, case_hints)
LOWERING_CASE(OverflowChecks, case_overflow_checks)

LOWERING_CASE(SignedOverflow, case_signed_overflow)

LOWERING_CASE(OrderInOperators, case_order_in_operators)
LOWERING_CASE(AssignmentsAsPlaces, case_assignments_as_places)
LOWERING_CASE(Temporaries, case_temporaries)
LOWERING_CASE(Copies, case_copies)
LOWERING_CASE(BasesAndDefaults, case_bases_and_defaults)
LOWERING_CASE(Captures, case_captures)
LOWERING_CASE(MembersAndOrderings, case_members_and_orderings)
LOWERING_CASE(StaticMembers, case_static_members)
LOWERING_CASE(VectorTables, case_vector_tables)
LOWERING_CASE(ViewsOfObjects, case_views_of_objects)
LOWERING_CASE(ConstantsAndHelpers, case_constants_and_helpers)

LOWERING_CASE(SourcesThatTheTargetChanges, case_sources_that_the_target_changes)
LOWERING_CASE(MembersThatReadThemselves, case_members_that_read_themselves)
LOWERING_CASE(CompileTimeAnswers, case_compile_time_answers)
LOWERING_CASE(BytesAsOtherTypes, case_bytes_as_other_types)
LOWERING_CASE(RareForms, case_rare_forms)

AT_EVERY_WIDTH(Lowering);
