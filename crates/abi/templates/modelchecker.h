/* What SimGrid's macros do in a run that is not model-checked, which ours never is. */
#ifndef MPIRAGE_MODELCHECKER_INCLUDED
#define MPIRAGE_MODELCHECKER_INCLUDED

#include <assert.h>

#define MC_is_active() 0
#define MC_assert(condition) assert(condition)

#endif
