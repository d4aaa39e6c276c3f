! Turns the compiler's own descriptor of a buffer into the standard's, which C can read.
subroutine tessera_describe(buffer, layout)
  use, intrinsic :: iso_c_binding, only: c_ptr
  implicit none
  type(*), target :: buffer(..)
  type(c_ptr), value :: layout
  interface
    subroutine tessera_read_descriptor(buffer, layout) bind(C)
      import :: c_ptr
      type(*), target :: buffer(..)
      type(c_ptr), value :: layout
    end subroutine
  end interface

  call tessera_read_descriptor(buffer, layout)
end subroutine
