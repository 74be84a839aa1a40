/* What sources written for SimGrid expect of its header, the C library's headers included. */
#ifndef SMPI_H
#define SMPI_H

#include <assert.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "../mpi.h"

#endif
