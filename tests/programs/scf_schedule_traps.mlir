// Loops that look like ones that scheduling rewrites, and aren't quite.
func.func @fill(%a: memref<?xi32>, %n: index) attributes {gangplank.keep_on_host} {
  affine.for %i = 0 to %n {
    %number = affine.apply affine_map<(i) -> (i * 7 mod 97)>(%i)
    %value = arith.index_cast %number : index to i32
    affine.store %value, %a[%i] : memref<?xi32>
  }
  return
}

func.func @print_sum(%a: memref<?xi32>, %n: index) attributes {gangplank.keep_on_host} {
  %zero = arith.constant 0 : i32
  %sum = affine.for %i = 0 to %n iter_args(%before = %zero) -> i32 {
    %value = affine.load %a[%i] : memref<?xi32>
    %after = arith.addi %before, %value : i32
    affine.yield %after : i32
  }
  vector.print %sum : i32
  return
}

// Each iteration draws another ticket, although the atomic's operands never change.
func.func @tickets(%a: memref<?xi32>, %b: memref<?xi32>, %n: index) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %next = memref.alloc() : memref<i32>
  memref.store %zero, %next[] : memref<i32>
  affine.parallel (%i) = (0) to (symbol(%n)) {
    %value = affine.load %a[%i] : memref<?xi32>
    %ticket = memref.atomic_rmw addi %one, %next[] : (i32, memref<i32>) -> i32
    %slot = arith.index_cast %ticket : i32 to index
    memref.store %value, %b[%slot] : memref<?xi32>
  }
  return
}

// It overwrites all of x, but in order, and so may read what is not overwritten yet.
func.func @in_order(%a: memref<?xi32>, %b: memref<?xi32>) {
  acc.compute_region ins(%x = %a, %y = %b) : (memref<?xi32>, memref<?xi32>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %five = arith.constant 5 : i32
    %n = memref.dim %x, %c0 : memref<?xi32>
    %last = arith.subi %n, %c1 : index
    scf.parallel (%i) = (%c0) to (%n) step (%c1) {
      memref.store %five, %x[%i] : memref<?xi32>
      %mirror = arith.subi %last, %i : index
      %value = memref.load %x[%mirror] : memref<?xi32>
      memref.store %value, %y[%i] : memref<?xi32>
    } {acc.par_dims = #acc<par_dims[sequential]>}
    acc.yield
  }
  return
}

// A row is read twice, by counters whose span doesn't fit their type.
func.func @narrow_counters(%a: memref<?xi32>, %b: memref<?xi32>) {
  %zero = arith.constant 0 : i32
  %from = arith.constant -100 : i8
  %to = arith.constant 100 : i8
  %step = arith.constant 1 : i8
  affine.parallel (%i) = (100) to (300) {
    %sum = scf.for %k = %from to %to step %step iter_args(%before = %zero) -> i32 : i8 {
      %shift = arith.index_cast %k : i8 to index
      %at = arith.addi %i, %shift : index
      %value = memref.load %a[%at] : memref<?xi32>
      %after = arith.addi %before, %value : i32
      scf.yield %after : i32
    }
    %mixed = scf.for %k = %from to %to step %step iter_args(%before = %zero) -> i32 : i8 {
      %shift = arith.index_cast %k : i8 to index
      %at = arith.addi %i, %shift : index
      %value = memref.load %a[%at] : memref<?xi32>
      %term = arith.xori %value, %sum : i32
      %after = arith.addi %before, %term : i32
      scf.yield %after : i32
    }
    affine.store %mixed, %b[%i] : memref<?xi32>
  }
  return
}

// Through naga this is a loop, which the lanes that pad a block of one thread must leave too.
func.func @lone_minimum(%b: memref<?xi32>) {
  %c1 = arith.constant 1 : index
  %negative = arith.constant -500 : i32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %before = memref.atomic_rmw mins %negative, %b[%c1] : (i32, memref<?xi32>) -> i32
    gpu.terminator
  }
  return
}

func.func @main() {
  %n = arith.constant 512 : index
  %a = memref.alloc(%n) : memref<?xi32>
  %b = memref.alloc(%n) : memref<?xi32>
  call @fill(%a, %n) : (memref<?xi32>, index) -> ()
  call @tickets(%a, %b, %n) : (memref<?xi32>, memref<?xi32>, index) -> ()
  call @print_sum(%b, %n) : (memref<?xi32>, index) -> ()
  call @fill(%b, %n) : (memref<?xi32>, index) -> ()
  call @narrow_counters(%a, %b) : (memref<?xi32>, memref<?xi32>) -> ()
  call @print_sum(%b, %n) : (memref<?xi32>, index) -> ()
  call @fill(%a, %n) : (memref<?xi32>, index) -> ()
  call @in_order(%a, %b) : (memref<?xi32>, memref<?xi32>) -> ()
  call @lone_minimum(%b) : (memref<?xi32>) -> ()
  call @print_sum(%b, %n) : (memref<?xi32>, index) -> ()
  return
}
