! SPDX-License-Identifier: MIT
! libipro for Fortran; ipro.h describes each procedure. Trailing blanks are no part of a name.
! The module holds only interfaces, so another compiler needs no more than its own ipro.mod, made from this file.
module ipro
  use, intrinsic :: iso_c_binding, only: c_double, c_int64_t
  implicit none
  private :: c_double, c_int64_t

  type, bind(c) :: ipro_figures
    integer(c_int64_t) :: count, iterations
    real(c_double) :: total_seconds, self_seconds, min_seconds, mean_seconds, max_seconds, deviation_seconds
  end type

  interface ipro_begin
    subroutine ipro_f_begin(name)
      character(*), intent(in) :: name
    end subroutine
  end interface

  interface ipro_end
    subroutine ipro_f_end(name)
      character(*), intent(in) :: name
    end subroutine
  end interface

  interface ipro_loop_begin
    subroutine ipro_f_loop_begin(name)
      character(*), intent(in) :: name
    end subroutine
  end interface

  interface ipro_loop_end
    procedure ipro_f_end
  end interface

  interface ipro_count
    subroutine ipro_f_count(name, amount)
      import :: c_double
      character(*), intent(in) :: name
      real(c_double), intent(in) :: amount
    end subroutine
    subroutine ipro_f_count_long(name, amount)
      use, intrinsic :: iso_c_binding, only: c_long_long
      character(*), intent(in) :: name
      integer(c_long_long), intent(in) :: amount
    end subroutine
    subroutine ipro_f_count_single(name, amount)
      use, intrinsic :: iso_c_binding, only: c_float
      character(*), intent(in) :: name
      real(c_float), intent(in) :: amount
    end subroutine
    subroutine ipro_f_count_integer(name, amount)
      use, intrinsic :: iso_c_binding, only: c_int
      character(*), intent(in) :: name
      integer(c_int), intent(in) :: amount
    end subroutine
  end interface

  interface ipro_work
    subroutine ipro_f_work(bytes, flops, items)
      import :: c_double
      real(c_double), intent(in), optional :: bytes, flops, items
    end subroutine
  end interface

  interface ipro_meta
    subroutine ipro_f_meta(key, value)
      character(*), intent(in) :: key, value
    end subroutine
    subroutine ipro_f_meta_number(key, value)
      import :: c_double
      character(*), intent(in) :: key
      real(c_double), intent(in) :: value
    end subroutine
    subroutine ipro_f_meta_long(key, value)
      use, intrinsic :: iso_c_binding, only: c_long_long
      character(*), intent(in) :: key
      integer(c_long_long), intent(in) :: value
    end subroutine
    subroutine ipro_f_meta_single(key, value)
      use, intrinsic :: iso_c_binding, only: c_float
      character(*), intent(in) :: key
      real(c_float), intent(in) :: value
    end subroutine
    subroutine ipro_f_meta_integer(key, value)
      use, intrinsic :: iso_c_binding, only: c_int
      character(*), intent(in) :: key
      integer(c_int), intent(in) :: value
    end subroutine
  end interface

  interface ipro_read
    integer function ipro_f_read(name, figures)
      import :: ipro_figures
      character(*), intent(in) :: name
      type(ipro_figures), intent(out) :: figures
    end function
  end interface

  interface ipro_configure
    integer function ipro_f_configure(configuration)
      character(*), intent(in) :: configuration
    end function
  end interface

  interface
    subroutine ipro_iteration() bind(c)
    end subroutine
    subroutine ipro_pause() bind(c)
    end subroutine
    subroutine ipro_resume() bind(c)
    end subroutine
    function ipro_flush() bind(c)
      use, intrinsic :: iso_c_binding, only: c_int
      integer(c_int) :: ipro_flush
    end function
    function ipro_is_recording() bind(c)
      use, intrinsic :: iso_c_binding, only: c_int
      integer(c_int) :: ipro_is_recording
    end function
  end interface
end module
