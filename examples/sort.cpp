// Sorts random keys across the ranks: each rank owns a range of values, and an all-to-all
// exchange brings every key to its owner.
#include <mpi.h>

#include <algorithm>
#include <iostream>
#include <numeric>
#include <random>
#include <vector>

constexpr int keys_per_rank = 20000;
constexpr int values_per_rank = 1000;

static std::vector<int> offsets_of(const std::vector<int> &counts) {
    std::vector<int> offsets(counts.size() + 1);
    std::partial_sum(counts.begin(), counts.end(), offsets.begin() + 1);
    return offsets;
}

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    std::mt19937 random(rank);
    std::vector<int> keys(keys_per_rank), sent(size), received(size);
    for (int &key : keys) {
        key = random() % (values_per_rank * size);
        sent[key / values_per_rank]++;
    }
    std::sort(keys.begin(), keys.end());

    MPI_Alltoall(sent.data(), 1, MPI_INT, received.data(), 1, MPI_INT, MPI_COMM_WORLD);
    std::vector<int> sent_from = offsets_of(sent), received_at = offsets_of(received);
    std::vector<int> owned(received_at.back());
    MPI_Alltoallv(keys.data(), sent.data(), sent_from.data(), MPI_INT, owned.data(),
                  received.data(), received_at.data(), MPI_INT, MPI_COMM_WORLD);
    std::sort(owned.begin(), owned.end());

    auto is_mine = [&](int key) { return key / values_per_rank == rank; };
    long placed = std::count_if(owned.begin(), owned.end(), is_mine), total = 0;
    MPI_Reduce(&placed, &total, 1, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0) std::cout << total << " keys are in order\n";
    MPI_Finalize();
}
