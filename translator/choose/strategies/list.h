// The one list of strategies. The first that applies to a loop is taken.
#pragma once

#include "choose/strategy.h"

namespace avx2cuda::choose {

extern const Strategy kUnblock, kNest, kShape, kStrips, kTables, kPickedRows, kMap, kReduction,
    kProbe, kPromotion, kDelay, kTrim, kInterchange, kColumns, kCarry, kResidues, kScatter, kSearch,
    kSplit, kRounds;

inline constexpr const Strategy* kStrategies[] = {
    &kUnblock,   &kNest,     &kShape,     &kStrips, &kTables, &kPickedRows,  &kMap,
    &kReduction, &kProbe,    &kPromotion, &kDelay,  &kTrim,   &kInterchange, &kColumns,
    &kCarry,     &kResidues, &kScatter,   &kSearch, &kSplit,  &kRounds};

}  // namespace avx2cuda::choose
