// The C++ bindings that MPI 3.0 removed, and that MPICH still ships.
#include <mpi.h>

#include <cstdio>

static void say(const char *format, long value = 0) {
    if (MPI::COMM_WORLD.Get_rank() == 0) std::printf(format, value);
}

static void multiply(const void *in, void *inout, int, const MPI::Datatype &type) {
    if (type == MPI::INT) *static_cast<int *>(inout) *= *static_cast<const int *>(in);
}

static int copy_plus_one(const MPI::Comm &, int, void *, void *in, void *out, bool &copied) {
    *static_cast<char **>(out) = static_cast<char *>(in) + 1;
    copied = true;
    return MPI::SUCCESS;
}

static int announce(MPI::Comm &, int, void *value, void *) {
    say("deleted %ld\n", reinterpret_cast<long>(value));
    return MPI::SUCCESS;
}

static void handle(MPI::Comm &comm, int *code, ...) {
    if (comm.Get_size() == 3 && MPI::Get_error_class(*code) == MPI::ERR_RANK)
        say("handled a bad rank\n");
}

int main() {
    MPI::Init();
    MPI::Intracomm comm = MPI::COMM_WORLD.Dup();
    int factor = comm.Get_rank() + 1, product;
    MPI::Op op;
    op.Init(multiply, true);
    comm.Allreduce(&factor, &product, 1, MPI::INT, op);
    say("product %ld\n", product);

    int key = MPI::Comm::Create_keyval(copy_plus_one, announce, nullptr);
    comm.Set_attr(key, reinterpret_cast<void *>(7));
    MPI::Intracomm copy = comm.Dup();
    void *value;
    if (copy.Get_attr(key, &value)) say("copied %ld\n", reinterpret_cast<long>(value));
    copy.Free();

    comm.Set_errhandler(MPI::Comm::Create_errhandler(handle));
    comm.Send(&factor, 1, MPI::INT, 3, 0);
    comm.Set_errhandler(MPI::ERRORS_THROW_EXCEPTIONS);
    try {
        comm.Send(&factor, 1, MPI::INT, 3, 0);
    } catch (MPI::Exception &error) {
        if (error.Get_error_class() == MPI::ERR_RANK) say("caught a bad rank\n");
    }
    comm.Free();
    MPI::Finalize();
}
