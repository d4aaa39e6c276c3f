subroutine expect(holds, what)
  logical, intent(in) :: holds
  character(*), intent(in) :: what
  if (holds) return
  print *, "expected ", what
  error stop 1
end subroutine
