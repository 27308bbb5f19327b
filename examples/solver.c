/* Heat spreads along a rod, of which each MPI rank has a piece. The middle of the rod is molten,
 * and costs more to work out, so the rank that has it holds the others up. */
#include <mpi.h>
#include <stdio.h>

enum { CELLS = 4000, STEPS = 100 };

static double heat[CELLS + 2];

__attribute__((noinline)) static void exchange_ends(int rank, int ranks)
{
    int left = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    int right = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
    MPI_Sendrecv(&heat[1], 1, MPI_DOUBLE, left, 0, &heat[CELLS + 1], 1, MPI_DOUBLE, right, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(&heat[CELLS], 1, MPI_DOUBLE, right, 0, &heat[0], 1, MPI_DOUBLE, left, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

__attribute__((noinline)) static void conduct(void)
{
    for (int pass = 0; pass < 20; pass++)
        for (int i = 1; i <= CELLS; i++)
            heat[i] += (heat[i - 1] + heat[i + 1] - 2 * heat[i]) / 4;
}

__attribute__((noinline)) static void melt(void)
{
    for (int pass = 0; pass < 60; pass++)
        for (int i = 1; i <= CELLS; i++)
            heat[i] = (heat[i - 1] + 1500) / 2;
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int i = 0; i < CELLS + 2; i++)
        heat[i] = 20;
    double hottest = 0;
    for (int step = 0; step < STEPS; step++) {
        exchange_ends(rank, ranks);
        conduct();
        if (rank == ranks / 2)
            melt();
        MPI_Allreduce(&heat[CELLS / 2], &hottest, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    }
    if (rank == 0)
        printf("hottest %.0f\n", hottest);
    MPI_Finalize();
}
