// The one list of strategies. The first that applies to a loop is taken.
#pragma once

#include "choose/strategy.h"

namespace avx2cuda::choose {

// For a loop that needs the host, there are only this one and rounds.
extern const Strategy kOwnBlocks;
extern const Strategy kUnblock, kReusedBuffers, kNest, kShape, kStrips, kTables, kPickedRows, kMap,
    kReduction, kProbe, kPromotion, kDelay, kTrim, kInterchange, kColumns, kCarry, kResidues,
    kScatter, kSearch, kSplit, kRounds;

inline constexpr const Strategy* kStrategies[] = {
    &kUnblock, &kReusedBuffers, &kNest,     &kShape,     &kStrips, &kTables, &kPickedRows,
    &kMap,     &kReduction,     &kProbe,    &kPromotion, &kDelay,  &kTrim,   &kInterchange,
    &kColumns, &kCarry,         &kResidues, &kScatter,   &kSearch, &kSplit,  &kRounds};

}  // namespace avx2cuda::choose
