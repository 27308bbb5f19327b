! Each kind of procedure. The C function comes from the test.
module plate
  interface
    module subroutine far(x)
      real :: x
    end subroutine
  end interface
contains
  subroutine relax(x)
    real :: x
    call inner()
  contains
    subroutine inner()
      x = x / 2
    end subroutine
  end subroutine
end module

submodule (plate) edge
contains
  module subroutine far(x)
    real :: x
    call helper(x)
  end subroutine

  subroutine helper(x)
    real :: x
    x = x + 1
  end subroutine
end submodule

subroutine solve_all(x)
  real :: x
  if (x > 100) stop 1
  call in_c()
end subroutine

program heat
  use plate
  real :: x = 1
  call relax(x)
  call far(x)
  call solve_all(x)
  call inner()
contains
  subroutine inner()
    x = x + 1
  end subroutine
end program
