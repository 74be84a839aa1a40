/* SimGrid's extensions, which let a big run fit one machine. mpi.h includes this file. */
#ifndef MPIRAGE_EXTENSIONS_INCLUDED
#define MPIRAGE_EXTENSIONS_INCLUDED

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Computation that is declared and not done. */
void smpi_execute_flops(double flops);
void smpi_execute_flops_benched(double flops);
void smpi_execute(double seconds);
void smpi_execute_benched(double seconds);
unsigned smpi_sleep(unsigned seconds);
int smpi_usleep(unsigned microseconds);
#define SMPI_SAMPLE_FLOPS(flops) for (smpi_execute_flops(flops); 0;)
#define SMPI_SAMPLE_DELAY(seconds) for (smpi_execute(seconds); 0;)

/* What lies between an end and the next begin is not measured. */
void smpi_bench_begin(void);
void smpi_bench_end(void);

/* Loops of which a few iterations are measured, and the others are billed at their mean. A first
 * pass only counts the iterations. */
struct mpirage_loop {
    long pass, iterations;
};
long mpirage_sample_enter(int global, const char *place, const char *tag, int samples,
                          double threshold);
int mpirage_sample_next(int more);
void mpirage_sample_leave(const struct mpirage_loop *loop);
#define MPIRAGE_TEXT(token) #token
#define MPIRAGE_PLACE(line) __FILE__ ":" MPIRAGE_TEXT(line)
#define MPIRAGE_SAMPLE(global, init, condition, step, samples, threshold, tag)                  \
    for (struct mpirage_loop mpirage_loop __attribute__((cleanup(mpirage_sample_leave))) =      \
             {mpirage_sample_enter(global, MPIRAGE_PLACE(__LINE__), tag, samples, threshold), 0}; \
         mpirage_loop.pass < 2; mpirage_loop.pass++)                                            \
        for (init; mpirage_loop.pass ? mpirage_sample_next(!!(condition)) : !!(condition); step) \
            if (!mpirage_loop.pass)                                                             \
                mpirage_loop.iterations++;                                                      \
            else
#define SMPI_SAMPLE_LOCAL(init, condition, step, samples, threshold) \
    MPIRAGE_SAMPLE(0, init, condition, step, samples, threshold, "")
#define SMPI_SAMPLE_GLOBAL(init, condition, step, samples, threshold) \
    MPIRAGE_SAMPLE(1, init, condition, step, samples, threshold, "")
#define SMPI_SAMPLE_LOCAL_TAG(init, condition, step, samples, threshold, tag) \
    MPIRAGE_SAMPLE(0, init, condition, step, samples, threshold, tag)
#define SMPI_SAMPLE_GLOBAL_TAG(init, condition, step, samples, threshold, tag) \
    MPIRAGE_SAMPLE(1, init, condition, step, samples, threshold, tag)

/* Memory whose content does not matter. `offsets` holds the start and end of each shared part. */
void *smpi_shared_malloc(size_t size, const char *file, int line);
void *smpi_shared_malloc_partial(size_t size, const size_t *offsets, int parts);
void smpi_shared_free(void *memory);
#define SMPI_SHARED_MALLOC(size) smpi_shared_malloc(size, __FILE__, __LINE__)
#define SMPI_PARTIAL_SHARED_MALLOC(size, offsets, parts) \
    smpi_shared_malloc_partial(size, offsets, parts)
#define SMPI_SHARED_FREE(memory) smpi_shared_free(memory)

/* Calls a function once for each key, and gives the same pointer from then on. */
int smpi_shared_known_call(const char *function, const char *key);
void *smpi_shared_get_call(const char *function, const char *key);
void *smpi_shared_set_call(const char *function, const char *key, void *result);
#if !defined __STRICT_ANSI__ || (defined __STDC_VERSION__ && __STDC_VERSION__ >= 199901L) || \
    (defined __cplusplus && __cplusplus >= 201103L)
#define SMPI_SHARED_CALL(function, key, ...)                                      \
    (smpi_shared_known_call(#function, key) ? smpi_shared_get_call(#function, key) \
                                            : smpi_shared_set_call(#function, key, function(__VA_ARGS__)))
#endif

void *smpi_process_get_user_data(void);
void smpi_process_set_user_data(void *data);

#ifdef __cplusplus
}
#endif

#endif
