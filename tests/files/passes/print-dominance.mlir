// RUN: gangplank opt %s --print-dominance | FileCheck %s

// CHECK-LABEL: @diamond
// CHECK-COUNT-3: {gangplank.idom = "^bb0"}

// The loop of ^bb2 and ^bb3 has two entries, so neither dominates the other. ^bb5 never runs.
// CHECK-LABEL: @irreducible
// CHECK: cf.cond_br %arg0, ^bb2, ^bb3 {gangplank.idom = "^bb0"}
// CHECK: cf.br ^bb3 {gangplank.idom = "^bb1"}
// CHECK: cf.cond_br %arg0, ^bb2, ^bb4 {gangplank.idom = "^bb1"}
// CHECK: return {gangplank.idom = "^bb3"}
// CHECK: cf.br ^bb4{{$}}
func.func @diamond(%c: i1) {
  cf.cond_br %c, ^bb1, ^bb2
^bb1:
  cf.br ^bb3
^bb2:
  cf.br ^bb3
^bb3:
  return
}

func.func @irreducible(%c: i1) {
  cf.br ^bb1
^bb1:
  cf.cond_br %c, ^bb2, ^bb3
^bb2:
  cf.br ^bb3
^bb3:
  cf.cond_br %c, ^bb2, ^bb4
^bb4:
  return
^bb5:
  cf.br ^bb4
}
