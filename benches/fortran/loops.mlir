// What `loops.f90` does. The benchmark adds `@triad` and `@stencil_2d` from the suite.
func.func private @rtclock() -> f64

func.func @loops() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c5 = arith.constant 5 : index
  %c11 = arith.constant 11 : index
  %repeats = arith.constant 20 : index
  %divisor = arith.constant 20.0 : f64
  %none = arith.constant 0.0 : f64
  %three = arith.constant 3.0 : f32
  %side = arith.constant 2048 : index
  %n = arith.muli %side, %side : index
  %a = memref.alloc(%n) : memref<?xf32>
  %b = memref.alloc(%n) : memref<?xf32>
  %c = memref.alloc(%n) : memref<?xf32>
  %old = memref.alloc(%side, %side) : memref<?x?xf32>
  %new = memref.alloc(%side, %side) : memref<?x?xf32>
  scf.for %j = %c0 to %side step %c1 {
    scf.for %i = %c0 to %side step %c1 {
      %rows = arith.muli %j, %c3 : index
      %sum = arith.addi %i, %rows : index
      %rest = arith.remui %sum, %c11 : index
      %whole = arith.index_cast %rest : index to i32
      %value = arith.sitofp %whole : i32 to f32
      %start = arith.muli %j, %side : index
      %at = arith.addi %start, %i : index
      memref.store %value, %old[%j, %i] : memref<?x?xf32>
      memref.store %value, %b[%at] : memref<?xf32>
      memref.store %value, %c[%at] : memref<?xf32>
    }
  }

  %triad:2 = scf.for %round = %c0 to %c2 step %c1 iter_args(%unused = %none, %also_unused = %three) -> (f64, f32) {
    %start = func.call @rtclock() : () -> f64
    scf.for %repeat = %c0 to %repeats step %c1 {
      func.call @triad(%three, %b, %c, %a) : (f32, memref<?xf32>, memref<?xf32>, memref<?xf32>) -> ()
    }
    %result = memref.load %a[%c5] : memref<?xf32>
    %finish = func.call @rtclock() : () -> f64
    %all = arith.subf %finish, %start : f64
    %each = arith.divf %all, %divisor : f64
    scf.yield %each, %result : f64, f32
  }
  vector.print %triad#0 : f64
  vector.print %triad#1 : f32

  %stencil:2 = scf.for %round = %c0 to %c2 step %c1 iter_args(%unused = %none, %also_unused = %three) -> (f64, f32) {
    %start = func.call @rtclock() : () -> f64
    scf.for %repeat = %c0 to %repeats step %c1 {
      func.call @stencil_2d(%old, %new) : (memref<?x?xf32>, memref<?x?xf32>) -> ()
    }
    %result = memref.load %new[%c1, %c1] : memref<?x?xf32>
    %finish = func.call @rtclock() : () -> f64
    %all = arith.subf %finish, %start : f64
    %each = arith.divf %all, %divisor : f64
    scf.yield %each, %result : f64, f32
  }
  vector.print %stencil#0 : f64
  vector.print %stencil#1 : f32
  return
}
