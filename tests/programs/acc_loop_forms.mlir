// Loops with i8, i32 and i64 variables, steps of either sign and one read at run time, empty ranges, collapse, tile, three
// gang dimensions, device_type variants, a cache directive, a body with several blocks and a loop around an scf.for.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c200 = arith.constant 200 : index
  %c1 = arith.constant 1 : index
  %c0_i32 = arith.constant 0 : i32
  %c-4_i32 = arith.constant -4 : i32
  %c3_i64 = arith.constant 3 : i64
  %c197_i64 = arith.constant 197 : i64
  %c7_i64 = arith.constant 7 : i64
  %c3_i32 = arith.constant 3 : i32
  %c5_i32 = arith.constant 5 : i32
  %c199_i32 = arith.constant 199 : i32
  %c-3_i32 = arith.constant -3 : i32
  %c1000_i32 = arith.constant 1000 : i32
  %c-100_i8 = arith.constant -100 : i8
  %c100_i8 = arith.constant 100 : i8
  %c25_i8 = arith.constant 25 : i8
  %c25_i32 = arith.constant 25 : i32
  %c4_i32 = arith.constant 4 : i32
  %c150_i32 = arith.constant 150 : i32
  %c9_i32 = arith.constant 9 : i32
  %c7_i32 = arith.constant 7 : i32
  %c1_i32 = arith.constant 1 : i32
  %c-1_i32 = arith.constant -1 : i32
  %c17 = arith.constant 17 : index
  %c13 = arith.constant 13 : index
  %c10 = arith.constant 10 : index
  %c21 = arith.constant 21 : index
  %c17_i32 = arith.constant 17 : i32
  %c12_i32 = arith.constant 12 : i32
  %c100_i32 = arith.constant 100 : i32
  %c8_i32 = arith.constant 8 : i32
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %c2_i32 = arith.constant 2 : i32
  %c50 = arith.constant 50 : index
  %c7 = arith.constant 7 : index
  %c70 = arith.constant 70 : index
  %c90 = arith.constant 90 : index
  // a[i] = 0
  %a = memref.alloca() : memref<200xi32>
  scf.for %i = %c0 to %c200 step %c1 {
    memref.store %c0_i32, %a[%i] : memref<200xi32>
  }
  %back = memref.alloca() : memref<i32>
  memref.store %c-4_i32, %back[] : memref<i32>
  acc.parallel {
    acc.loop gang worker control(%i : i64) = (%c3_i64 : i64) to (%c197_i64 : i64) step (%c7_i64 : i64) {
      // a[i] += i
      %0 = arith.index_cast %i : i64 to index
      %1 = memref.load %a[%0] : memref<200xi32>
      %2 = arith.extsi %1 : i32 to i64
      %3 = arith.addi %2, %i : i64
      %4 = arith.trunci %3 : i64 to i32
      %5 = arith.index_cast %i : i64 to index
      memref.store %4, %a[%5] : memref<200xi32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>], inclusiveUpperbound = array<i1: true>}
    acc.yield
  }
  acc.parallel num_workers(%c3_i32 : i32) vector_length(%c5_i32 : i32) {
    acc.loop worker vector control(%i : i32) = (%c199_i32 : i32) to (%c0_i32 : i32) step (%c-3_i32 : i32) {
      // a[i] += 1000
      %6 = arith.index_cast %i : i32 to index
      %7 = memref.load %a[%6] : memref<200xi32>
      %8 = arith.addi %7, %c1000_i32 : i32
      %9 = arith.index_cast %i : i32 to index
      memref.store %8, %a[%9] : memref<200xi32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>], inclusiveUpperbound = array<i1: true>}
    acc.yield
  }
  acc.parallel {
    acc.loop control(%i : i8) = (%c-100_i8 : i8) to (%c100_i8 : i8) step (%c25_i8 : i8) {
      %10 = arith.extsi %i : i8 to i32
      // a[wide // 25 + 4] += wide
      %11 = arith.divsi %10, %c25_i32 : i32
      %12 = arith.addi %11, %c4_i32 : i32
      %13 = arith.index_cast %12 : i32 to index
      %14 = memref.load %a[%13] : memref<200xi32>
      %15 = arith.addi %14, %10 : i32
      %16 = arith.divsi %10, %c25_i32 : i32
      %17 = arith.addi %16, %c4_i32 : i32
      %18 = arith.index_cast %17 : i32 to index
      memref.store %15, %a[%18] : memref<200xi32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>], inclusiveUpperbound = array<i1: true>}
    acc.yield
  }
  acc.parallel {
    %19 = memref.load %back[] : memref<i32>
    acc.loop gang vector control(%i : i32) = (%c150_i32 : i32) to (%c9_i32 : i32) step (%19 : i32) {
      // a[i] += 7
      %20 = arith.index_cast %i : i32 to index
      %21 = memref.load %a[%20] : memref<200xi32>
      %22 = arith.addi %21, %c7_i32 : i32
      %23 = arith.index_cast %i : i32 to index
      memref.store %22, %a[%23] : memref<200xi32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.loop gang vector control(%i : i32) = (%c5_i32 : i32) to (%c4_i32 : i32) step (%c1_i32 : i32) {
      // a[i] = -1
      %24 = arith.index_cast %i : i32 to index
      memref.store %c-1_i32, %a[%24] : memref<200xi32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>], inclusiveUpperbound = array<i1: true>}
    %25 = memref.load %back[] : memref<i32>
    acc.loop gang vector control(%i : i32) = (%c4_i32 : i32) to (%c5_i32 : i32) step (%25 : i32) {
      // a[i] = -1
      %26 = arith.index_cast %i : i32 to index
      memref.store %c-1_i32, %a[%26] : memref<200xi32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>], inclusiveUpperbound = array<i1: true>}
    acc.yield
  }
  // m[i, j] = 0
  %m = memref.alloca() : memref<17x13xi32>
  scf.for %i = %c0 to %c17 step %c1 {
    scf.for %j = %c0 to %c13 step %c1 {
      memref.store %c0_i32, %m[%i, %j] : memref<17x13xi32>
    }
  }
  // t[i, j] = 0
  %t = memref.alloca() : memref<10x21xi32>
  scf.for %i = %c0 to %c10 step %c1 {
    scf.for %j = %c0 to %c21 step %c1 {
      memref.store %c0_i32, %t[%i, %j] : memref<10x21xi32>
    }
  }
  acc.parallel {
    acc.loop gang vector control(%i : i32, %j : i32) = (%c1_i32, %c12_i32 : i32, i32) to (%c17_i32, %c0_i32 : i32, i32) step (%c1_i32, %c-1_i32 : i32, i32) {
      // m[i - 1, j] += (i - 1) * 100 + j
      %27 = arith.subi %i, %c1_i32 : i32
      %28 = arith.index_cast %27 : i32 to index
      %29 = arith.index_cast %j : i32 to index
      %30 = memref.load %m[%28, %29] : memref<17x13xi32>
      %31 = arith.subi %i, %c1_i32 : i32
      %32 = arith.muli %31, %c100_i32 : i32
      %33 = arith.addi %32, %j : i32
      %34 = arith.addi %30, %33 : i32
      %35 = arith.subi %i, %c1_i32 : i32
      %36 = arith.index_cast %35 : i32 to index
      %37 = arith.index_cast %j : i32 to index
      memref.store %34, %m[%36, %37] : memref<17x13xi32>
      acc.yield
    } attributes {collapse = [2], collapseDeviceType = [#acc.device_type<none>], independent = [#acc.device_type<none>], inclusiveUpperbound = array<i1: true, true>}
    acc.loop gang vector tile({%c4_i32 : i32, %c8_i32 : i32}) control(%i : index, %j : index) = (%c0, %c0 : index, index) to (%c10, %c21 : index, index) step (%c1, %c1 : index, index) {
      // t[i, j] += (i + 1) * (j + 2)
      %38 = memref.load %t[%i, %j] : memref<10x21xi32>
      %39 = arith.addi %i, %c1 : index
      %40 = arith.addi %j, %c2 : index
      %41 = arith.muli %39, %40 : index
      %42 = arith.index_cast %41 : index to i32
      %43 = arith.addi %38, %42 : i32
      memref.store %43, %t[%i, %j] : memref<10x21xi32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  // g[i, j, k] = 0
  %g = memref.alloca() : memref<3x4x5xi32>
  scf.for %i = %c0 to %c3 step %c1 {
    scf.for %j = %c0 to %c4 step %c1 {
      scf.for %k = %c0 to %c5 step %c1 {
        memref.store %c0_i32, %g[%i, %j, %k] : memref<3x4x5xi32>
      }
    }
  }
  acc.parallel num_gangs({%c2_i32 : i32, %c3_i32 : i32, %c2_i32 : i32}) {
    acc.loop gang({dim=%c3_i32 : i32}) control(%i : index) = (%c0 : index) to (%c3 : index) step (%c1 : index) {
      acc.loop gang({dim=%c2_i32 : i32}) control(%j : index) = (%c0 : index) to (%c4 : index) step (%c1 : index) {
        acc.loop gang({dim=%c1_i32 : i32}) control(%k : index) = (%c0 : index) to (%c5 : index) step (%c1 : index) {
          // g[i, j, k] += i * 50 + j * 7 + k
          %44 = memref.load %g[%i, %j, %k] : memref<3x4x5xi32>
          %45 = arith.muli %i, %c50 : index
          %46 = arith.muli %j, %c7 : index
          %47 = arith.addi %45, %46 : index
          %48 = arith.addi %47, %k : index
          %49 = arith.index_cast %48 : index to i32
          %50 = arith.addi %44, %49 : i32
          memref.store %50, %g[%i, %j, %k] : memref<3x4x5xi32>
          acc.yield
        } attributes {independent = [#acc.device_type<none>]}
        acc.yield
      } attributes {independent = [#acc.device_type<none>]}
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  // d[i] = i
  %d = memref.alloca() : memref<70xi32>
  scf.for %i = %c0 to %c70 step %c1 {
    %51 = arith.index_cast %i : index to i32
    memref.store %51, %d[%i] : memref<70xi32>
  }
  acc.parallel num_gangs({%c2_i32 : i32}, {%c9_i32 : i32} [#acc.device_type<nvidia>]) vector_length(%c4_i32 : i32 [#acc.device_type<star>]) {
    acc.loop gang([#acc.device_type<star>]) control(%i : index) = (%c0 : index) to (%c70 : index) step (%c1 : index) {
      %cached = acc.cache varPtr(%d : memref<70xi32>) -> memref<70xi32> {name = "d"}
      // d[i] = cached[i] * 3 + 1
      %52 = memref.load %cached[%i] : memref<70xi32>
      %53 = arith.muli %52, %c3_i32 : i32
      %54 = arith.addi %53, %c1_i32 : i32
      memref.store %54, %d[%i] : memref<70xi32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>, #acc.device_type<star>], seq = [#acc.device_type<radeon>]}
    acc.yield
  }
  // branchy[i] = -1
  %branchy = memref.alloca() : memref<50xi32>
  scf.for %i = %c0 to %c50 step %c1 {
    memref.store %c-1_i32, %branchy[%i] : memref<50xi32>
  }
  acc.parallel {
    acc.loop gang vector control(%i : index) = (%c0 : index) to (%c50 : index) step (%c1 : index) {
      %55 = arith.remsi %i, %c3 : index
      %56 = arith.cmpi eq, %55, %c0 : index
      cf.cond_br %56, ^skip, ^write
      ^skip:
      acc.yield
      ^write:
      // branchy[i] = i * 2
      %57 = arith.muli %i, %c2 : index
      %58 = arith.index_cast %57 : index to i32
      memref.store %58, %branchy[%i] : memref<50xi32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  // plain[i] = 0
  %plain = memref.alloca() : memref<90xi32>
  scf.for %i = %c0 to %c90 step %c1 {
    memref.store %c0_i32, %plain[%i] : memref<90xi32>
  }
  acc.parallel {
    acc.loop gang vector {
    scf.for %i = %c0 to %c90 step %c1 {
      // plain[i] += i * i
      %59 = memref.load %plain[%i] : memref<90xi32>
      %60 = arith.muli %i, %i : index
      %61 = arith.index_cast %60 : index to i32
      %62 = arith.addi %59, %61 : i32
      memref.store %62, %plain[%i] : memref<90xi32>
    }
    acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  %63 = memref.cast %a : memref<200xi32> to memref<?xi32>
  func.call @print_checksum(%63) : (memref<?xi32>) -> ()
  %64 = memref.collapse_shape %m [[0, 1]] : memref<17x13xi32> into memref<221xi32>
  %65 = memref.cast %64 : memref<221xi32> to memref<?xi32>
  func.call @print_checksum(%65) : (memref<?xi32>) -> ()
  %66 = memref.collapse_shape %t [[0, 1]] : memref<10x21xi32> into memref<210xi32>
  %67 = memref.cast %66 : memref<210xi32> to memref<?xi32>
  func.call @print_checksum(%67) : (memref<?xi32>) -> ()
  %68 = memref.collapse_shape %g [[0, 1, 2]] : memref<3x4x5xi32> into memref<60xi32>
  %69 = memref.cast %68 : memref<60xi32> to memref<?xi32>
  func.call @print_checksum(%69) : (memref<?xi32>) -> ()
  %70 = memref.cast %d : memref<70xi32> to memref<?xi32>
  func.call @print_checksum(%70) : (memref<?xi32>) -> ()
  %71 = memref.cast %branchy : memref<50xi32> to memref<?xi32>
  func.call @print_checksum(%71) : (memref<?xi32>) -> ()
  %72 = memref.cast %plain : memref<90xi32> to memref<?xi32>
  func.call @print_checksum(%72) : (memref<?xi32>) -> ()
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
