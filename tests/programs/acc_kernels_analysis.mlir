// What the dependence analysis must get right: unstated reductions, temporaries with and without a last value, a time loop
// around two sweeps, flattened and strided subscripts, an indirect store, and arguments that overlap in one call of two.

func.func @shift(%source: memref<64xi32>, %dest: memref<64xi32>) {
  %c0 = arith.constant 0 : index
  %c63 = arith.constant 63 : index
  %c1 = arith.constant 1 : index
  %c2_i32 = arith.constant 2 : i32
  acc.kernels {
    acc.loop control(%i : index) = (%c0 : index) to (%c63 : index) step (%c1 : index) {
      // dest[i + 1] = source[i] + 2
      %0 = memref.load %source[%i] : memref<64xi32>
      %1 = arith.addi %0, %c2_i32 : i32
      %2 = arith.addi %i, %c1 : index
      memref.store %1, %dest[%2] : memref<64xi32>
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>]}
    acc.terminator
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c500 = arith.constant 500 : index
  %c1 = arith.constant 1 : index
  %c29 = arith.constant 29 : index
  %c3 = arith.constant 3 : index
  %c83 = arith.constant 83 : index
  %c0_i32 = arith.constant 0 : i32
  %c9_i32 = arith.constant 9 : i32
  %c-1_i32 = arith.constant -1 : i32
  %c50_i32 = arith.constant 50 : i32
  %c1_i32 = arith.constant 1 : i32
  %c4_i32 = arith.constant 4 : i32
  %c2_i32 = arith.constant 2 : i32
  %c100 = arith.constant 100 : index
  %c9 = arith.constant 9 : index
  %c3_i32 = arith.constant 3 : i32
  %c8_i32 = arith.constant 8 : i32
  %c99 = arith.constant 99 : index
  %c120 = arith.constant 120 : index
  %c10 = arith.constant 10 : index
  %c11 = arith.constant 11 : index
  %c12 = arith.constant 12 : index
  %c98 = arith.constant 98 : index
  %c2 = arith.constant 2 : index
  %c10_i32 = arith.constant 10 : i32
  %c64 = arith.constant 64 : index
  // x[i] = (i * 29 + 3) % 83
  %x = memref.alloca() : memref<500xi32>
  scf.for %i = %c0 to %c500 step %c1 {
    %0 = arith.muli %i, %c29 : index
    %1 = arith.addi %0, %c3 : index
    %2 = arith.remsi %1, %c83 : index
    %3 = arith.index_cast %2 : index to i32
    memref.store %3, %x[%i] : memref<500xi32>
  }
  // y[i] = 0
  %y = memref.alloca() : memref<500xi32>
  scf.for %i = %c0 to %c500 step %c1 {
    memref.store %c0_i32, %y[%i] : memref<500xi32>
  }
  %sum = memref.alloca() : memref<i32>
  memref.store %c9_i32, %sum[] : memref<i32>
  %top = memref.alloca() : memref<i32>
  memref.store %c-1_i32, %top[] : memref<i32>
  %least = memref.alloca() : memref<i32>
  memref.store %c50_i32, %least[] : memref<i32>
  %temporary = memref.alloca() : memref<i32>
  memref.store %c0_i32, %temporary[] : memref<i32>
  %last_odd = memref.alloca() : memref<i32>
  memref.store %c0_i32, %last_odd[] : memref<i32>
  %running = memref.alloca() : memref<i32>
  memref.store %c0_i32, %running[] : memref<i32>
  acc.kernels {
    acc.loop control(%i : index) = (%c0 : index) to (%c500 : index) step (%c1 : index) {
      // temporary = x[i] + 1
      %4 = memref.load %x[%i] : memref<500xi32>
      %5 = arith.addi %4, %c1_i32 : i32
      memref.store %5, %temporary[] : memref<i32>
      // y[i] = temporary * temporary
      %6 = memref.load %temporary[] : memref<i32>
      %7 = memref.load %temporary[] : memref<i32>
      %8 = arith.muli %6, %7 : i32
      memref.store %8, %y[%i] : memref<500xi32>
      // sum = sum + x[i] - 1
      %9 = memref.load %sum[] : memref<i32>
      %10 = memref.load %x[%i] : memref<500xi32>
      %11 = arith.addi %9, %10 : i32
      %12 = arith.subi %11, %c1_i32 : i32
      memref.store %12, %sum[] : memref<i32>
      // least = min(least, x[i] + 4)
      %13 = memref.load %least[] : memref<i32>
      %14 = memref.load %x[%i] : memref<500xi32>
      %15 = arith.addi %14, %c4_i32 : i32
      %16 = arith.minsi %13, %15 : i32
      memref.store %16, %least[] : memref<i32>
      %17 = memref.load %y[%i] : memref<500xi32>
      %18 = memref.load %top[] : memref<i32>
      %19 = arith.cmpi sgt, %17, %18 : i32
      scf.if %19 {
        // top = v
        memref.store %17, %top[] : memref<i32>
      }
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>]}
    acc.loop control(%i : index) = (%c0 : index) to (%c500 : index) step (%c1 : index) {
      %20 = memref.load %x[%i] : memref<500xi32>
      %21 = arith.remsi %20, %c2_i32 : i32
      %22 = arith.cmpi eq, %21, %c1_i32 : i32
      scf.if %22 {
        // last_odd = i
        %23 = arith.index_cast %i : index to i32
        memref.store %23, %last_odd[] : memref<i32>
      }
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>]}
    acc.loop control(%i : index) = (%c0 : index) to (%c500 : index) step (%c1 : index) {
      // running += x[i]
      %24 = memref.load %running[] : memref<i32>
      %25 = memref.load %x[%i] : memref<500xi32>
      %26 = arith.addi %24, %25 : i32
      memref.store %26, %running[] : memref<i32>
      // y[i] += running
      %27 = memref.load %y[%i] : memref<500xi32>
      %28 = memref.load %running[] : memref<i32>
      %29 = arith.addi %27, %28 : i32
      memref.store %29, %y[%i] : memref<500xi32>
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>]}
    acc.terminator
  }
  %30 = memref.cast %y : memref<500xi32> to memref<?xi32>
  func.call @print_checksum(%30) : (memref<?xi32>) -> ()
  %31 = memref.load %sum[] : memref<i32>
  vector.print %31 : i32
  %32 = memref.load %top[] : memref<i32>
  vector.print %32 : i32
  %33 = memref.load %least[] : memref<i32>
  vector.print %33 : i32
  %34 = memref.load %temporary[] : memref<i32>
  vector.print %34 : i32
  %35 = memref.load %last_odd[] : memref<i32>
  vector.print %35 : i32
  %36 = memref.load %running[] : memref<i32>
  vector.print %36 : i32
  // u[i] = i % 9
  %u = memref.alloca() : memref<100xi32>
  scf.for %i = %c0 to %c100 step %c1 {
    %37 = arith.remsi %i, %c9 : index
    %38 = arith.index_cast %37 : index to i32
    memref.store %38, %u[%i] : memref<100xi32>
  }
  // v[i] = 0
  %v = memref.alloca() : memref<100xi32>
  scf.for %i = %c0 to %c100 step %c1 {
    memref.store %c0_i32, %v[%i] : memref<100xi32>
  }
  %steps = memref.alloca() : memref<i32>
  memref.store %c4_i32, %steps[] : memref<i32>
  acc.kernels {
    %39 = memref.load %steps[] : memref<i32>
    acc.loop control(%step : i32) = (%c1_i32 : i32) to (%39 : i32) step (%c1_i32 : i32) {
      acc.loop gang({num=%c3_i32 : i32}) vector(%c8_i32 : i32) control(%i : index) = (%c1 : index) to (%c99 : index) step (%c1 : index) {
        // v[i] = (u[i - 1] + u[i + 1]) % 50
        %40 = arith.subi %i, %c1 : index
        %41 = memref.load %u[%40] : memref<100xi32>
        %42 = arith.addi %i, %c1 : index
        %43 = memref.load %u[%42] : memref<100xi32>
        %44 = arith.addi %41, %43 : i32
        %45 = arith.remsi %44, %c50_i32 : i32
        memref.store %45, %v[%i] : memref<100xi32>
        acc.yield
      } attributes {auto_ = [#acc.device_type<none>]}
      acc.loop control(%i : index) = (%c1 : index) to (%c99 : index) step (%c1 : index) {
        // u[i] = v[i]
        %46 = memref.load %v[%i] : memref<100xi32>
        memref.store %46, %u[%i] : memref<100xi32>
        acc.yield
      } attributes {auto_ = [#acc.device_type<none>]}
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>], inclusiveUpperbound = array<i1: true>}
    acc.terminator
  }
  // flat[i] = i
  %flat = memref.alloca() : memref<120xi32>
  scf.for %i = %c0 to %c120 step %c1 {
    %47 = arith.index_cast %i : index to i32
    memref.store %47, %flat[%i] : memref<120xi32>
  }
  // even[i] = i
  %even = memref.alloca() : memref<100xi32>
  scf.for %i = %c0 to %c100 step %c1 {
    %48 = arith.index_cast %i : index to i32
    memref.store %48, %even[%i] : memref<100xi32>
  }
  // latest[i] = 0
  %latest = memref.alloca() : memref<10xi32>
  scf.for %i = %c0 to %c10 step %c1 {
    memref.store %c0_i32, %latest[%i] : memref<10xi32>
  }
  acc.kernels {
    acc.loop control(%i : index) = (%c0 : index) to (%c10 : index) step (%c1 : index) {
      acc.loop control(%j : index) = (%c1 : index) to (%c11 : index) step (%c1 : index) {
        // flat[i * 12 + j] += flat[i * 12 + j - 1]
        %49 = arith.muli %i, %c12 : index
        %50 = arith.addi %49, %j : index
        %51 = memref.load %flat[%50] : memref<120xi32>
        %52 = arith.muli %i, %c12 : index
        %53 = arith.addi %52, %j : index
        %54 = arith.subi %53, %c1 : index
        %55 = memref.load %flat[%54] : memref<120xi32>
        %56 = arith.addi %51, %55 : i32
        %57 = arith.muli %i, %c12 : index
        %58 = arith.addi %57, %j : index
        memref.store %56, %flat[%58] : memref<120xi32>
        acc.yield
      } attributes {auto_ = [#acc.device_type<none>]}
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>]}
    acc.loop control(%i : index) = (%c0 : index) to (%c98 : index) step (%c2 : index) {
      // even[i] = even[i + 1] + even[i + 3]
      %59 = arith.addi %i, %c1 : index
      %60 = memref.load %even[%59] : memref<100xi32>
      %61 = arith.addi %i, %c3 : index
      %62 = memref.load %even[%61] : memref<100xi32>
      %63 = arith.addi %60, %62 : i32
      memref.store %63, %even[%i] : memref<100xi32>
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>]}
    acc.loop control(%i : index) = (%c0 : index) to (%c500 : index) step (%c1 : index) {
      // latest[x[i] % 10] = i
      %64 = arith.index_cast %i : index to i32
      %65 = memref.load %x[%i] : memref<500xi32>
      %66 = arith.remsi %65, %c10_i32 : i32
      %67 = arith.index_cast %66 : i32 to index
      memref.store %64, %latest[%67] : memref<10xi32>
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>]}
    acc.terminator
  }
  // one[i] = i
  %one = memref.alloca() : memref<64xi32>
  scf.for %i = %c0 to %c64 step %c1 {
    %68 = arith.index_cast %i : index to i32
    memref.store %68, %one[%i] : memref<64xi32>
  }
  // other[i] = 0
  %other = memref.alloca() : memref<64xi32>
  scf.for %i = %c0 to %c64 step %c1 {
    memref.store %c0_i32, %other[%i] : memref<64xi32>
  }
  func.call @shift(%one, %other) : (memref<64xi32>, memref<64xi32>) -> ()
  func.call @shift(%one, %one) : (memref<64xi32>, memref<64xi32>) -> ()
  %69 = memref.cast %u : memref<100xi32> to memref<?xi32>
  func.call @print_checksum(%69) : (memref<?xi32>) -> ()
  %70 = memref.cast %flat : memref<120xi32> to memref<?xi32>
  func.call @print_checksum(%70) : (memref<?xi32>) -> ()
  %71 = memref.cast %even : memref<100xi32> to memref<?xi32>
  func.call @print_checksum(%71) : (memref<?xi32>) -> ()
  %72 = memref.cast %latest : memref<10xi32> to memref<?xi32>
  func.call @print_checksum(%72) : (memref<?xi32>) -> ()
  %73 = memref.cast %other : memref<64xi32> to memref<?xi32>
  func.call @print_checksum(%73) : (memref<?xi32>) -> ()
  %74 = memref.cast %one : memref<64xi32> to memref<?xi32>
  func.call @print_checksum(%74) : (memref<?xi32>) -> ()
  return
}

// Prints the sum of a[p] * (p + 1).
func.func @print_checksum(%a: memref<?xi32>) {
  %c0_i64 = arith.constant 0 : i64
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %first = arith.constant 0 : index
  %len = memref.dim %a, %first : memref<?xi32>
  %sum = memref.alloca() : memref<i64>
  memref.store %c0_i64, %sum[] : memref<i64>
  scf.for %p = %c0 to %len step %c1 {
    // sum += a[p] * (p + 1)
    %0 = memref.load %sum[] : memref<i64>
    %1 = memref.load %a[%p] : memref<?xi32>
    %2 = arith.addi %p, %c1 : index
    %3 = arith.index_cast %2 : index to i32
    %4 = arith.muli %1, %3 : i32
    %5 = arith.extsi %4 : i32 to i64
    %6 = arith.addi %0, %5 : i64
    memref.store %6, %sum[] : memref<i64>
  }
  %7 = memref.load %sum[] : memref<i64>
  vector.print %7 : i64
  return
}
