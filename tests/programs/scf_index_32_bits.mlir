// The data layout makes index 32 bits wide, so these products wrap, on the host and on the device alike.
module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i32>} {
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  %c77 = arith.constant 77 : index
  %c100 = arith.constant 100 : index
  %c100000000 = arith.constant 100000000 : index
  %a = memref.alloc(%c100) : memref<?xindex>
  %s = scf.parallel (%i) = (%c0) to (%c100) step (%c1) init (%c0) -> index {
    %p = arith.muli %i, %c100000000 : index
    %q = arith.divsi %p, %c7 : index
    memref.store %q, %a[%i] : memref<?xindex>
    scf.reduce(%q : index) {
    ^bb0(%lhs: index, %rhs: index):
      %combined = arith.addi %lhs, %rhs : index
      scf.reduce.return %combined : index
    }
  }
  vector.print %s : index
  %x = memref.load %a[%c77] : memref<?xindex>
  vector.print %x : index
  return
}
}
