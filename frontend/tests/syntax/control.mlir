func.func private @declared(i32 {other.a}, f32) -> (i32 {other.b})
func.func nested @"a name"() -> ((i32) -> i32)

func.func @calls(%x: i32 {other.a = 1}, %f: f32) -> i32 attributes {no_inline, other.c} {
  %0 = call @declared(%x, %f) {no_inline} : (i32, f32) -> i32
  %1 = func.constant @declared : (i32, f32) -> i32
  %2 = func.call_indirect %1(%0, %f) : (i32, f32) -> i32
  return %2 : i32
}

func.func @branches(%c: i1, %x: i32) {
  cf.assert %c, "it holds"
  cf.br ^second(%x : i32)
^third(%a: i32, %b: i1):
  cf.switch %later : i32, [default: ^end, -1: ^second(%a : i32), 7: ^third(%a, %c : i32, i1)]
^second(%y: i32):
  %later = arith.addi %y, %y : i32
  cf.cond_br %c weights([3, 1]), ^third(%y, %c : i32, i1), ^only_default
^only_default:
  cf.switch %x : i32, [default: ^end]
^never_reached:
  %unused = arith.addi %later, %a : i32
  cf.br ^end
^end:
  return
}

func.func @structured(%c: i1, %n: index, %i: i32, %f: f32, %t: tensor<4xf32>) {
  scf.for unsigned %k = %i to %i step %i : i32 {
  } {other.a}
  %0:2 = scf.for %k = %n to %n step %n iter_args(%a = %f, %b = %i) -> (f32, i32) {
    scf.yield %a, %b : f32, i32
  }
  %1 = scf.while (%a = %i) : (i32) -> f32 {
    scf.condition(%c) %f : f32
  } do {
  ^bb0(%b: f32):
    scf.yield %i : i32
  } attributes {other.a}
  scf.while : () -> () {
    scf.condition(%c)
  } do {
    scf.yield
  }
  scf.if %c {
  } else {
  }
  %2 = scf.if %c -> f32 {
    scf.yield %0#0 : f32
  } else {
    scf.yield %1 : f32
  }
  %3 = scf.index_switch %n {other.a} -> i32
  case -2 {
    scf.yield %i : i32
  }
  default {
    scf.yield %i : i32
  }
  %4 = scf.execute_region -> i32 no_inline {
    cf.br ^next
  ^next:
    scf.yield %i : i32
  }
  scf.parallel (%a) = (%n) to (%n) step (%n) {
  } {mapping = [#gpu.loop_dim_map<processor = block_x, map = (d0) -> (d0), bound = (d0) -> (d0)>]}
  %5:2 = scf.parallel (%a, %b) = (%n, %n) to (%n, %n) step (%n, %n) init (%f, %i) -> (f32, i32) {
    scf.reduce(%f, %i : f32, i32) {
    ^bb0(%x: f32, %y: f32):
      scf.reduce.return %x : f32
    }, {
    ^bb0(%x: i32, %y: i32):
      scf.reduce.return %y : i32
    }
  }
  scf.forall (%a, %b) in (4, %n) {
  } {mapping = [#gpu.thread<y>, #gpu.thread<x>]}
  %6 = scf.forall (%a) = (%n) to (8) step (2) shared_outs(%o = %t) -> (tensor<4xf32>) {
    scf.forall.in_parallel {
    }
  }
  return
}

func.func @affine(%n: index, %f: f32, %m: memref<8x8xf32>, %near: memref<8xf32, 1>, %tag: memref<1xi32>) {
  %0 = affine.apply affine_map<(d0)[s0] -> (d0 + s0)>(%n)[%n]
  %1 = affine.min affine_map<(d0) -> (d0, 4)>(%n)
  %2 = affine.max affine_map<()[s0] -> (s0, 4)>()[%n]
  affine.for %i = -1 to %n step 2 {
    %x = affine.load %m[%i + 1, symbol(%n) * 2 - %i] : memref<8x8xf32>
    affine.store %x, %m[%i, %i] : memref<8x8xf32>
    %v = affine.vector_load %m[0, %i] : memref<8x8xf32>, vector<4xf32>
    affine.vector_store %v, %m[%i floordiv 2, 0] : memref<8x8xf32>, vector<4xf32>
    affine.prefetch %m[%i, 3], write, locality<2>, data : memref<8x8xf32>
    affine.dma_start %m[%i, 0], %near[%i + 1], %tag[0], %n, %n, %n : memref<8x8xf32>, memref<8xf32, 1>, memref<1xi32>
    affine.dma_wait %tag[0], %n : memref<1xi32>
    %y = affine.if affine_set<(d0)[s0] : (d0 - s0 >= 0)>(%i)[%n] -> f32 {
      affine.yield %x : f32
    } else {
      affine.yield %f : f32
    }
  }
  %3 = affine.for %i = max affine_map<(d0) -> (d0, 0)>(%n) to affine_map<()[s0] -> (s0 * 2)>()[%n] iter_args(%a = %f) -> f32 {
    affine.yield %a : f32
  }
  %4 = affine.parallel (%i, %j) = (0, max(%n, 1)) to (min(symbol(%n), 8), %0) step (1, 2) reduce ("addf") -> f32 {
    affine.yield %f : f32
  }
  affine.parallel (%i, %j) = (0, 0) to (4, 4) {
  }
  %5:3 = affine.delinearize_index %n into (%n, 4) : index, index, index
  %6 = affine.linearize_index disjoint [%n, %n] by (2, %n) : index
  %7 = affine.linearize_index [%n, %n] by (4) : index
  return
}

func.func @switch_without_results(%i: index, %m: memref<index>) {
  scf.index_switch %i
  case 0 {
    scf.yield
  }
  default {
    memref.store %i, %m[] : memref<index>
    scf.yield
  }
  return
}

// Subscripts can't say these, so they are printed in generic form.
func.func @inexpressible(%i: index, %j: index, %m: memref<4x4xf32>) {
  %parts:2 = affine.delinearize_index %i into (4, 4) : index, index
  %0 = "affine.load"(%m, %parts#1, %parts#0) <{map = affine_map<(d0, d1) -> (d0, d1)>}> : (memref<4x4xf32>, index, index) -> f32
  %1 = "affine.load"(%m, %i, %j) <{map = affine_map<(d0, d1) -> (d1, d0)>}> : (memref<4x4xf32>, index, index) -> f32
  %2 = "affine.load"(%m, %i, %j) <{map = affine_map<(d0, d1) -> (d0, 0)>}> : (memref<4x4xf32>, index, index) -> f32
  %3 = "affine.load"(%m, %i, %i) <{map = affine_map<(d0, d1) -> (d0, d1)>}> : (memref<4x4xf32>, index, index) -> f32
  %plain = memref.alloc() : memref<4xf32, affine_map<(d0)[s0] -> (d0)>>
  return
}
