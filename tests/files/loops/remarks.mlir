// RUN: gangplank compile %s --remarks --target desktop --emit mlir -o %t/out 2>&1 | FileCheck %s

func.func @remarks(%x: memref<400x400xf32>, %v: f32) -> f32 {
  // CHECK: :[[@LINE+1]]:3: remark: loop stays on the host: it holds the `vector.print` at {{.*}}:[[@LINE+2]]:5
  affine.for %t = 0 to 3 {
    vector.print %t : index
    // CHECK: :[[@LINE+1]]:5: remark: loop runs in order in each thread of the device: one iteration may read what another writes at {{.*}}:[[@LINE+5]]:9
    affine.for %i = 1 to 400 {
      // CHECK: :[[@LINE+1]]:7: remark: loop is parallel, and runs on the device
      affine.for %j = 0 to 400 {
        %above = affine.load %x[%i - 1, %j] : memref<400x400xf32>
        affine.store %above, %x[%i, %j] : memref<400x400xf32>
      }
    }
  }
  // CHECK: :[[@LINE+1]]:3: remark: loop stays on the host: it is too small to gain from the device
  affine.for %i = 0 to 4 {
    affine.store %v, %x[%i, %i] : memref<400x400xf32>
  }
  // CHECK: :[[@LINE+1]]:3: remark: loop stays on the host: `gangplank.keep_on_host` asks for that
  affine.for %i = 0 to 400 {
    // CHECK: :[[@LINE+1]]:5: remark: loop stays on the host: `gangplank.keep_on_host`
    affine.for %j = 0 to 400 {
      affine.store %v, %x[%i, %j] : memref<400x400xf32>
    }
  } {gangplank.keep_on_host}
  // CHECK: :[[@LINE+1]]:10: remark: loop stays on the host: floats keep their order, unless there is `fastmath<reassoc>` on the op at {{.*}}:[[@LINE+3]]:13
  %sum = affine.for %i = 0 to 400 iter_args(%so_far = %v) -> f32 {
    %term = affine.load %x[%i, %i] : memref<400x400xf32>
    %next = arith.addf %so_far, %term : f32
    affine.yield %next : f32
  }
  return %sum : f32
}

func.func private @double(%x: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : memref<?xf32>
  affine.parallel (%i) = (0) to (%n) {
    %old = affine.load %x[%i] : memref<?xf32>
    %new = arith.addf %old, %old : f32
    affine.store %new, %x[%i] : memref<?xf32>
  }
  return
}

// A loop that is there to time a function launches it each time.
func.func @timed(%x: memref<?xf32>) {
  // CHECK: :[[@LINE+1]]:3: remark: loop stays on the host: it repeats the same launches
  affine.for %round = 0 to 100 {
    func.call @double(%x) : (memref<?xf32>) -> ()
  }
  return
}
