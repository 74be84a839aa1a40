/* SimGrid's tracing categories. Only `tracing/categorized` would show them, and it is ignored. */
#ifndef MPIRAGE_INSTR_INCLUDED
#define MPIRAGE_INSTR_INCLUDED

#define TRACE_smpi_set_category(category) ((void)(category))

#endif
