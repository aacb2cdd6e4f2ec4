! SPDX-License-Identifier: MIT
! Fortran names of each kind.
module heat
  implicit none
contains
  subroutine diffuse()
    call spin()
  end subroutine
end module

subroutine spin()
  real :: start, now
  real, volatile :: total
  integer :: i
  call cpu_time(start)
  now = start
  total = 0
  do while (now < start + 0.15)
    do i = 1, 10000000
      total = total + 1
    end do
    call cpu_time(now)
  end do
end subroutine

program weather
  use heat
  call diffuse()
end program
