// Each function whose name starts with `fails` must stop at the line marked `// error:`, with those words.
func.func private @mystery()

func.func @fails_out_of_bounds() {
  %c3 = arith.constant 3 : index
  %c0 = arith.constant 0 : index
  %m = memref.alloc() : memref<2x3xf32>
  %x = memref.load %m[%c0, %c3] : memref<2x3xf32> // error: index [0, 3] is out of bounds for a memref of sizes [2, 3]
  return
}

func.func @fails_outside_the_allocation() {
  %c7 = arith.constant 7 : index
  %m = memref.alloc() : memref<4xf32>
  %v = memref.reinterpret_cast %m to offset: [0], sizes: [8], strides: [1] : memref<4xf32> to memref<8xf32>
  %x = memref.load %v[%c7] : memref<8xf32> // error: 4 bytes at byte 28 is outside its allocation of 16 bytes
  return
}

func.func @fails_vector_load() {
  %c1 = arith.constant 1 : index
  %m = memref.alloc() : memref<4xf32>
  %x = vector.load %m[%c1] : memref<4xf32>, vector<4xf32> // error: index [4] is out of bounds
  return
}

func.func @fails_after_free() {
  %m = memref.alloc() : memref<f32>
  memref.dealloc %m : memref<f32>
  %reuses_the_slot = memref.alloc() : memref<f32>
  %x = memref.load %m[] : memref<f32> // error: after it was freed
  return
}

func.func @local() -> memref<f32> {
  %m = memref.alloca() : memref<f32>
  return %m : memref<f32>
}

func.func @fails_after_return() {
  %m = call @local() : () -> memref<f32>
  %x = memref.load %m[] : memref<f32> // error: after it was freed
  return
}

func.func @fails_division() {
  %zero = arith.constant 0 : i32
  %x = arith.remui %zero, %zero : i32 // error: division by zero
  return
}

func.func @fails_large_allocation() {
  %n = arith.constant 1000000000000 : index
  %m = memref.alloc(%n) : memref<?xf32> // error: is 4000000000000, over the limit
  return
}

func.func @fails_overflowing_allocation() {
  %n = arith.constant 4294967296 : index
  %m = memref.alloc(%n, %n, %n) : memref<?x?x?xf32> // error: too large to address
  return
}

func.func @fails_negative_allocation() {
  %n = arith.constant -1 : index
  %m = memref.alloc(%n) : memref<?xf32> // error: cannot allocate a memref of sizes [-1]
  return
}

func.func @fails_cast() {
  %n = arith.constant 3 : index
  %m = memref.alloc(%n) : memref<?xf32>
  %four = memref.cast %m : memref<?xf32> to memref<4xf32> // error: is no `memref<4xf32>`
  return
}

func.func @fails_step() {
  %c1 = arith.constant 1 : index
  %c0 = arith.subi %c1, %c1 : index
  scf.for %i = %c0 to %c1 step %c0 { // error: the step of a loop must be positive
  }
  return
}

func.func @fails_recursion() {
  call @fails_recursion() : () -> () // error: calls nest more than 100000 deep
  return
}

func.func @fails_external() {
  call @mystery() : () -> () // error: `@mystery` has no body
  return
}

func.func @fails_wide_integer() {
  %x = arith.constant 1 : i128 // error: values of type `i128` cannot be computed with
  return
}

func.func @fails_unknown_op() {
  %x = vector.vscale // error: 'vector.vscale' op cannot be run
  return
}

func.func @fails_absent_data() {
  %m = memref.alloc() : memref<4xf32>
  %c = gangplank.data_clause <present> %m {name = "m"} : memref<4xf32> // error: `m[0:4]`: the data is not present
  gangplank.data_enter %c : memref<4xf32>
  return
}

func.func @fails_assertion() {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c4, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    %sum = arith.addi %tx, %bx : index
    %holds = arith.cmpi ult, %sum, %c4 : index
    cf.assert %holds, "small" // error: assertion failed: small (thread [3, 0, 0] of block [1, 0, 0])
    gpu.terminator
  }
  return
}

func.func @fails_divergent_barrier() {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    %first = arith.cmpi ult, %tx, %c1 : index
    scf.if %first {
      gpu.barrier // error: barrier in divergent flow: of 4 threads, 1 wait here and 3 at other barriers
    }
    gpu.barrier
    gpu.terminator
  }
  return
}
