// RUN: gangplank compile %s --emit mlir -o %t/out --remarks 2>&1 | FileCheck %s
// RUN: gangplank compile %s --emit mlir -o %t/out 2>&1 | FileCheck %s --allow-empty --check-prefix=QUIET
// QUIET-NOT: remark

func.func @subscripts(%a: memref<?xi32>, %n: index) {
  %c1 = arith.constant 1 : index
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c2 = arith.constant 2 : index
  %a_dev = acc.copyin varPtr(%a : memref<?xi32>) -> memref<?xi32> {name = "a"}
  acc.kernels dataOperands(%a_dev : memref<?xi32>) {
    // CHECK: :[[@LINE+1]]:{{[0-9]+}}: remark: loop is sequential: one iteration may read the part of `a` that another writes{{$}}
    acc.loop control(%i : index) = (%c1 : index) to (%n : index) step (%c1 : index) {
      // a[i] = a[i - 1]
      %0 = arith.subi %i, %c1 : index
      %1 = memref.load %a_dev[%0] : memref<?xi32>
      memref.store %1, %a_dev[%i] : memref<?xi32>
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>]}
    // CHECK: :[[@LINE+1]]:{{[0-9]+}}: remark: loop is parallel over block_x, thread_x{{$}}
    acc.loop control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      // a[i] = a[i + n]
      %2 = arith.addi %i, %n : index
      %3 = memref.load %a_dev[%2] : memref<?xi32>
      memref.store %3, %a_dev[%i] : memref<?xi32>
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>]}
    // CHECK: :[[@LINE+1]]:{{[0-9]+}}: remark: loop is sequential: one iteration may read the part of `a` that another writes{{$}}
    acc.loop control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      // a[i] = a[i + n]
      %4 = arith.addi %i, %n : index
      %5 = memref.load %a_dev[%4] : memref<?xi32>
      memref.store %5, %a_dev[%i] : memref<?xi32>
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>], inclusiveUpperbound = array<i1: true>}
    // CHECK: :[[@LINE+1]]:{{[0-9]+}}: remark: loop is parallel over block_x, thread_x{{$}}
    acc.loop control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      // a[2 * i] = a[4 * i + 1]
      %6 = arith.muli %c4, %i : index
      %7 = arith.addi %6, %c1 : index
      %8 = memref.load %a_dev[%7] : memref<?xi32>
      %9 = arith.muli %c2, %i : index
      memref.store %8, %a_dev[%9] : memref<?xi32>
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>]}
    // CHECK: :[[@LINE+1]]:{{[0-9]+}}: remark: loop is parallel over block_x, thread_x{{$}}
    acc.loop control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      scf.for %j = %c1 to %n step %c1 {
        // a[i * n + j] = a[i * n + j - 1]
        %10 = arith.muli %i, %n : index
        %11 = arith.addi %10, %j : index
        %12 = arith.subi %11, %c1 : index
        %13 = memref.load %a_dev[%12] : memref<?xi32>
        %14 = arith.muli %i, %n : index
        %15 = arith.addi %14, %j : index
        memref.store %13, %a_dev[%15] : memref<?xi32>
      }
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>]}
    // CHECK: :[[@LINE+1]]:{{[0-9]+}}: remark: loop is sequential: one iteration may read the part of `a` that another writes{{$}}
    acc.loop control(%i : index) = (%c1 : index) to (%n : index) step (%c1 : index) {
      scf.for %j = %c0 to %n step %c1 {
        // a[i * n + j] = a[i * n + j - 1]
        %16 = arith.muli %i, %n : index
        %17 = arith.addi %16, %j : index
        %18 = arith.subi %17, %c1 : index
        %19 = memref.load %a_dev[%18] : memref<?xi32>
        %20 = arith.muli %i, %n : index
        %21 = arith.addi %20, %j : index
        memref.store %19, %a_dev[%21] : memref<?xi32>
      }
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>]}
    // CHECK: :[[@LINE+1]]:{{[0-9]+}}: remark: loop is sequential: one iteration may write the part of `a` that another writes{{$}}
    acc.loop control(%i : index, %j : index) = (%c0, %c0 : index, index) to (%n, %n : index, index) step (%c1, %c1 : index, index) {
      // a[i + j] = i
      %22 = arith.index_cast %i : index to i32
      %23 = arith.addi %i, %j : index
      memref.store %22, %a_dev[%23] : memref<?xi32>
      acc.yield
    } attributes {collapse = [2], collapseDeviceType = [#acc.device_type<none>], auto_ = [#acc.device_type<none>]}
    // CHECK: :[[@LINE+1]]:{{[0-9]+}}: remark: loop is sequential: one iteration may write the part of `a` that another writes{{$}}
    acc.loop control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      // a[i // 2] = i
      %24 = arith.index_cast %i : index to i32
      %25 = arith.divsi %i, %c2 : index
      memref.store %24, %a_dev[%25] : memref<?xi32>
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>]}
    acc.terminator
  }
  return
}

func.func @scalars(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2_i32 = arith.constant 2 : i32
  %a = memref.alloca() : memref<100xi32>
  %s = memref.alloca() : memref<i32>
  %t = memref.alloca() : memref<i32>
  %a_dev = acc.copyin varPtr(%a : memref<100xi32>) -> memref<100xi32> {name = "a"}
  %s_dev = acc.copyin varPtr(%s : memref<i32>) -> memref<i32> {name = "s"}
  %t_dev = acc.copyin varPtr(%t : memref<i32>) -> memref<i32> {name = "t"}
  acc.kernels dataOperands(%a_dev, %s_dev, %t_dev : memref<100xi32>, memref<i32>, memref<i32>) {
    // CHECK: :[[@LINE+1]]:{{[0-9]+}}: remark: loop is parallel over block_x, thread_x; each iteration has its own copy of `t`; `s` is a reduction{{$}}
    acc.loop control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      // t = a[i]
      %0 = memref.load %a_dev[%i] : memref<100xi32>
      memref.store %0, %t_dev[] : memref<i32>
      // s += t
      %1 = memref.load %s_dev[] : memref<i32>
      %2 = memref.load %t_dev[] : memref<i32>
      %3 = arith.addi %1, %2 : i32
      memref.store %3, %s_dev[] : memref<i32>
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>]}
    // CHECK: :[[@LINE+1]]:{{[0-9]+}}: remark: loop is sequential: one iteration may read the part of `s` that another writes{{$}}
    acc.loop control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      // s = s * 2 + a[i]
      %4 = memref.load %s_dev[] : memref<i32>
      %5 = arith.muli %4, %c2_i32 : i32
      %6 = memref.load %a_dev[%i] : memref<100xi32>
      %7 = arith.addi %5, %6 : i32
      memref.store %7, %s_dev[] : memref<i32>
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>]}
    // CHECK: :[[@LINE+1]]:{{[0-9]+}}: remark: loop is sequential: one iteration may read the part of `s` that another writes{{$}}
    acc.loop control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      // s = a[i] - s
      %8 = memref.load %a_dev[%i] : memref<100xi32>
      %9 = memref.load %s_dev[] : memref<i32>
      %10 = arith.subi %8, %9 : i32
      memref.store %10, %s_dev[] : memref<i32>
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>]}
    acc.terminator
  }
  return
}

func.func @arguments(%a: memref<?xi32>, %b: memref<?xi32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a_dev = acc.copyin varPtr(%a : memref<?xi32>) -> memref<?xi32> {name = "a"}
  %b_dev = acc.copyin varPtr(%b : memref<?xi32>) -> memref<?xi32> {name = "b"}
  acc.kernels dataOperands(%a_dev, %b_dev : memref<?xi32>, memref<?xi32>) {
    // CHECK: :[[@LINE+1]]:{{[0-9]+}}: remark: loop is parallel over block_x, thread_x; it runs in order if `b` and `a` turn out to overlap{{$}}
    acc.loop control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      // a[i] = b[i]
      %0 = memref.load %b_dev[%i] : memref<?xi32>
      memref.store %0, %a_dev[%i] : memref<?xi32>
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>]}
    acc.terminator
  }
  return
}

func.func @levels(%a: memref<?x?xi32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  acc.parallel {
    // CHECK: :[[@LINE+1]]:{{[0-9]+}}: remark: loop is parallel over block_x{{$}}
    acc.loop gang control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      // CHECK: :[[@LINE+1]]:{{[0-9]+}}: remark: loop is parallel over thread_x{{$}}
      acc.loop vector control(%j : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
        // CHECK: :[[@LINE+1]]:{{[0-9]+}}: remark: loop is sequential: no level of parallelism is left for it{{$}}
        acc.loop control(%k : index) = (%c0 : index) to (%c1 : index) step (%c1 : index) {
          // CHECK: remark: {{.*}} is implicitly copied
          // a[i, j] = k
          %0 = arith.index_cast %k : index to i32
          memref.store %0, %a[%i, %j] : memref<?x?xi32>
          acc.yield
        } attributes {independent = [#acc.device_type<none>]}
        acc.yield
      } attributes {independent = [#acc.device_type<none>]}
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}
