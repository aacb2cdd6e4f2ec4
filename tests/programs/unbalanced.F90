! SPDX-License-Identifier: MIT
! Ranks with work of unequal length, printed as unbalanced.c does. BINDING chooses among MPI's three.
program unbalanced
#if BINDING == 2008
  use mpi_f08
#elif BINDING == 90
  use mpi
#endif
  use, intrinsic :: iso_c_binding, only: c_int
  implicit none
#if BINDING == 77
  include 'mpif.h'
#endif
  interface
    subroutine usleep(microseconds) bind(c)
      import :: c_int
      integer(c_int), value :: microseconds
    end subroutine
  end interface
  integer :: rank, error, step
  double precision :: values(10), sums(10), began, since

  call MPI_Init(error)
  began = now()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  values = 1
  do step = 1, 3
    since = now()
    call usleep(50000 + 150000 * rank)
    call note('work', since)
    since = now()
    call MPI_Allreduce(values, sums, 10, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
    call note('mpi', since)
  end do
  if (sums(10) < 2) error stop 1
  since = now()
  if (rank == 0) call MPI_Send(values, 5, MPI_DOUBLE_PRECISION, 1, 0, MPI_COMM_WORLD, error)
  if (rank == 1) call MPI_Recv(sums, 10, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call note('mpi', since)
  call note('run', began)
  call MPI_Finalize(error)

contains

  double precision function now()
    integer(8) :: count, rate
    call system_clock(count, rate)
    now = dble(count) / dble(rate)
  end function

  subroutine note(what, start)
    character(*), intent(in) :: what
    double precision, intent(in) :: start
    print '(a, 1x, i0, " 0 ", f0.9, 1x, f0.9)', what, rank, start, now()
    flush(6)
  end subroutine
end program
