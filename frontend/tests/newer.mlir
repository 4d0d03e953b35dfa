// The ops and attributes that MLIR 22 does not have, our own dialect among them.
func.func @dimensions(%n: index, %m: memref<?xi32>, %x: i32) -> i32 {
  %aligned = gangplank.is_aligned %m : memref<?xi32>
  %overlap = gangplank.overlap %m, %m : memref<?xi32>, memref<?xi32>
  %has_cap = gangplank.has_loop_cap
  gangplank.discard %m if %aligned : memref<?xi32>
  %blocks = acc.par_width {par_dim = #acc.par_dim<"block_x">}
  %threads = acc.par_width %n par_dim(#acc.par_dim<thread_x>)
  %result = acc.compute_region launch(%b = %blocks, %t = %threads) ins(%m = %m, %y = %x) : (memref<?xi32>, i32) -> i32 {
    gangplank.replicate #acc<par_dims[thread_x]> limit %b {
    ^bb0(%id: index, %width: index):
      %sum = gangplank.all_reduce #acc<par_dims["thread_x"]> %y : (i32) -> i32 {
      ^bb0(%l: i32, %r: i32):
        gangplank.yield %l : i32
      }
      gangplank.yield
    }
    scf.parallel (%i) = (%b) to (%b) step (%b) {
      scf.parallel (%j) = (%t) to (%t) step (%t) {
        scf.parallel (%k) = (%t) to (%t) step (%t) {
        } {acc.par_dims = #acc<par_dims[thread_x]>}
      } {acc.par_dims = #acc<par_dims[sequential]>}
    } {acc.par_dims = #acc<par_dims[block_x, thread_y]>}
    acc.yield %y : i32
  } <{origin = "acc.parallel"}>
  return %result : i32
}

gpu.module @flattened {
  gpu.func @kernel(%m: memref<4xi32>) kernel attributes {gangplank.guard = #gangplank.expr<"1">} {
    %words = gangplank.binding 0 : memref<?xi32>
    %locks = gangplank.locks : memref<256xi32>
    %exact = gangplank.exact_division
    %at = gangplank.parameter #gangplank.expr<"1"> : index
    %high = gangplank.parameter #gangplank.expr<"1"> high : i32
    %found = gangplank.compare_exchange %high, %high, %words[%at] : memref<?xi32>
    %real = gangplank.from_words %high, %found
    %halves:2 = gangplank.to_words %real
    %curve = gangplank.polynomial %real {coefficients = array<f64: 1.0, 0.5>} : f64
    gangplank.print "%d" [i32] (%found)
    %valid = gangplank.in_bounds %at in %at to %at origin %at {subject = {}}
    gangplank.report_subscript %high, %found {faults = []}
    gpu.return
  }
}

func.func @borrow(%x: i32, %y: i32) -> (i32, i1) {
  %difference, %borrow = arith.subui_extended %x, %y : i32, i1
  return %difference, %borrow : i32, i1
}

func.func @data(%m: memref<?xi32>, %n: index) {
  %clause = gangplank.data_clause <to> %m[%n, %n, %n] {name = "m"} : memref<?xi32>
  gangplank.data_enter %clause : memref<?xi32>
  %view = gangplank.device_view %clause : memref<?xi32>
  gangplank.data_update %clause : memref<?xi32>
  gangplank.data_exit %clause : memref<?xi32>
  return
}

func.func @generated(%n: index, %x: f32) {
  %row = gangplank.generate "linalg.fill" [%n] {
  ^bb0(%i: index):
    gangplank.yield %x : f32
  } : tensor<?xf32>
  %same = gangplank.reshape %row[%n] : tensor<?xf32> to tensor<?xf32>
  return
}

// The ops that importers leave among `linalg`.
!row = tensor<?xf32>
!places = tensor<?xi32>
!batch = tensor<2x?x4xf32>
func.func @imported(%x: !row, %i: !places, %column: tensor<?x1xi64>, %mask: tensor<?xi1>, %first: tensor<f32>, %q: !batch, %stage: index) {
  %0 = iree_linalg_ext.scatter dimension_map = [0] unique_indices(false) ins(%x, %i, %mask : !row, !places, tensor<?xi1>) outs(%x : !row) {
  ^bb0(%new: f32, %old: f32):
    iree_linalg_ext.yield %new : f32
  } -> !row
  %1:2 = iree_linalg_ext.scan dimension(0) inclusive(true) ins(%x : !row) outs(%x, %first : !row, tensor<f32>) {
  ^bb0(%total: f32, %term: f32):
    iree_linalg_ext.yield %term : f32
  } -> !row, tensor<f32>
  %2 = iree_linalg_ext.sort dimension(0) is_stable(true) ins(%i : !places) outs(%i : !places) {
  ^bb0(%a: i32, %b: i32):
    %less = arith.cmpi slt, %a, %b : i32
    iree_linalg_ext.yield %less : i1
  } -> !places
  %3:2 = iree_linalg_ext.topk dimension(0) ins(%x : !row) outs(%x, %i : !row, !places) {
  ^bb0(%a: f32, %b: f32):
    %greater = arith.cmpf ogt, %a, %b : f32
    iree_linalg_ext.yield %greater : i1
  } -> !row, !places
  %4:2 = iree_linalg_ext.fft ins(%stage, %x, %x : index, !row, !row) outs(%q, %q : !batch, !batch) : !batch, !batch
  %5 = tm_tensor.scatter <dimension_map = [0]> unique_indices(true) ins(%x, %column : !row, tensor<?x1xi64>) outs(%x : !row) {
  ^bb0(%new: f32, %old: f32):
    tm_tensor.yield %new : f32
  } -> !row
  %6 = tm_tensor.scatter {dimension_map = array<i64: 0>} unique_indices(true) ins(%x, %column : !row, tensor<?x1xi64>) outs(%x : !row) {
  ^bb0(%new: f32, %old: f32):
    tm_tensor.yield %new : f32
  } -> !row
  %7:2 = tm_tensor.scan dimension(0) inclusive(false) ins(%x : !row) outs(%x, %first : !row, tensor<f32>) {
  ^bb0(%total: f32, %term: f32):
    tm_tensor.yield %term : f32
  } -> !row, tensor<f32>
  %8 = tm_tensor.sort dimension(0) outs(%i : !places) {
  ^bb0(%a: i32, %b: i32):
    %less = arith.cmpi sle, %a, %b : i32
    tm_tensor.yield %less : i1
  } -> !places
  %9 = tm_tensor.attention <scale = 0.5> ins(%q, %q, %q : !batch, !batch, !batch) outs(%q : !batch) -> !batch
  return
}
