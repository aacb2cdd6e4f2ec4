! SPDX-License-Identifier: MIT
program marked
  use ipro
  implicit none
  character(32) :: padded
  type(ipro_figures) :: figures
  integer :: step

  call ipro_meta('solver', 'cg  ')
  call ipro_meta('size', 12)
  call ipro_meta('tolerance', 0.5)
  call ipro_count('large', 3000000000_8)
  call ipro_loop_begin('steps')
  do step = 1, 4
    call ipro_iteration()
    padded = 'sweep'
    call ipro_begin(padded)
    call ipro_work(flops=10d0)
    call ipro_count('cells', step)
    call ipro_end('sweep')
  end do
  call ipro_loop_end('steps')
  call ipro_pause()
  call ipro_begin('unseen')
  call ipro_end('unseen')
  call ipro_resume()
  if (ipro_is_recording() == 0) then
    if (ipro_configure('report(output=stdout)  ') /= 0) error stop 1
    call ipro_begin('configured')
    call ipro_end('configured')
  else if (ipro_read('sweep', figures) /= 1 .or. figures%count /= 4) then
    error stop 2
  end if
end program
