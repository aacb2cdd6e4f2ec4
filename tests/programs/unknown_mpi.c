/* SPDX-License-Identifier: MIT */
/* With -DLIBRARY, an MPI of nobody's, whose handles mean nothing to ipro. Without, a user of it. */
#include <string.h>

int MPI_Init(int *argc, char ***argv);
int MPI_Send(const void *data, int count, int type, int rank, int tag, int communicator);
int PMPI_Get_library_version(char *text, int *length);

#ifdef LIBRARY
int MPI_Init(int *argc, char ***argv)
{
    return argc || argv;
}

int MPI_Send(const void *data, int count, int type, int rank, int tag, int communicator)
{
    return (data != NULL) + count + type + rank + tag + communicator;
}

int PMPI_Get_library_version(char *text, int *length)
{
    *length = (int)(stpcpy(text, "Homemade MPI 0.1") - text);
    return 0;
}
#else
int main(void)
{
    return MPI_Init(NULL, NULL) + MPI_Send(NULL, 1, 2, 3, 4, 5);
}
#endif
