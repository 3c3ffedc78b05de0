// Makes the stand-in driver fail on demand.
//
// The file that STAND_IN_CUDA_FAULT names is read at every call. It may hold one line: CALL ACTION CARD TIMES.
//
//   CALL    a function of the driver, or a kernel's name for its launch
//   ACTION  an error code to return, or kill, crash or stop (the process), or hang or dawdle (the calling thread)
//   CARD    an index, or -1 for any
//   TIMES   once, after which the file is removed, or always
#pragma once

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

namespace stand_in {

// What the call must return in place of doing its work, or CUDA_SUCCESS.
CUresult fault_of(const char* call, int card);

// Every later call on the card fails likewise, in any context, until the process ends.
void break_card(int card, CUresult error);

}  // namespace stand_in
