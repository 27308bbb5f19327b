program parallel
  integer :: i, total
  total = 0
  !$omp parallel do reduction(+:total) num_threads(2)
  do i = 1, 100
    call add_square(total, i)
  end do
  print *, total
end program

subroutine add_square(total, i)
  integer :: total, i
  total = total + i * i
end subroutine
