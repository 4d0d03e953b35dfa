// RUN: gangplank opt %s --lift-cf-to-scf > %t/out && FileCheck %s < %t/out && mlir-opt %t/out

// CHECK-LABEL: @host
// CHECK-NEXT: cf.br
func.func @host() {
  cf.br ^end
^end:
  return
}

gpu.module @kernels {
  // CHECK-LABEL: @diamond
  // CHECK-NEXT: %[[R:.*]] = scf.if %arg0 -> (i32)
  // CHECK-NEXT: arith.addi
  // CHECK-NEXT: scf.yield
  // CHECK-NEXT: else
  // CHECK-NEXT: scf.yield %arg1
  // CHECK-NEXT: }
  // CHECK-NEXT: gpu.barrier
  // CHECK-NEXT: return %[[R]]
  func.func @diamond(%c: i1, %x: i32) -> i32 {
    cf.cond_br %c, ^then, ^join(%x : i32)
  ^then:
    %twice = arith.addi %x, %x : i32
    cf.br ^join(%twice : i32)
  ^join(%r: i32):
    gpu.barrier
    return %r : i32
  }

  // CHECK-LABEL: @do_while
  // CHECK-NEXT: scf.while (%[[I:[a-z0-9]*]] = %arg0) : (i32) -> i32
  // CHECK-NEXT: %[[NEXT:.*]] = arith.addi %[[I]], %[[I]]
  // CHECK-NEXT: %[[MORE:.*]] = arith.cmpi slt
  // CHECK: scf.condition(%[[MORE]]) %[[NEXT]]
  func.func @do_while(%x: i32, %limit: i32) -> i32 {
    cf.br ^loop(%x : i32)
  ^loop(%i: i32):
    %next = arith.addi %i, %i : i32
    %more = arith.cmpi slt, %next, %limit : i32
    cf.cond_br %more, ^loop(%next : i32), ^end
  ^end:
    return %next : i32
  }

  // A loop that tests first gets its body in the second region.
  // CHECK-LABEL: @while
  // CHECK-NEXT: scf.while (%[[I:[a-z0-9]*]] = %arg0)
  // CHECK-NEXT: %[[SQUARE:.*]] = arith.muli %[[I]], %[[I]]
  // CHECK-NEXT: %[[MORE:.*]] = arith.cmpi slt, %[[SQUARE]]
  // CHECK-NEXT: scf.condition(%[[MORE]]) {{.*}}%[[SQUARE]]
  // CHECK-NEXT: } do {
  // CHECK-NOT: scf.if
  // CHECK: %[[NEXT:.*]] = arith.addi
  // CHECK-NEXT: scf.yield %[[NEXT]]
  func.func @while(%x: i32, %limit: i32) -> i32 {
    cf.br ^test(%x : i32)
  ^test(%i: i32):
    %square = arith.muli %i, %i : i32
    %more = arith.cmpi slt, %square, %limit : i32
    cf.cond_br %more, ^body, ^end
  ^body:
    %next = arith.addi %i, %square : i32
    cf.br ^test(%next : i32)
  ^end:
    return %i : i32
  }

  // No block is copied, so the threads meet at the one barrier.
  // CHECK-LABEL: @irreducible
  // CHECK-NOT: {{ cf\.}}
  // CHECK: scf.while
  // CHECK: gpu.barrier
  // CHECK-NOT: {{ cf\.|gpu.barrier}}
  // CHECK: gpu.return
  gpu.func @irreducible(%c: i1, %m: memref<i32>) kernel {
    cf.cond_br %c, ^a, ^b
  ^a:
    gpu.barrier
    cf.br ^b
  ^b:
    %flag = memref.load %m[] : memref<i32>
    cf.switch %flag : i32, [default: ^a, 1: ^b, 2: ^end]
  ^end:
    gpu.return
  }

  // CHECK-LABEL: @other_regions
  // CHECK-NOT: {{execute_region|index_switch|alloca_scope| cf\.}}
  // CHECK: return
  func.func @other_regions(%i: index, %c: i1, %x: i32) -> i32 {
    %r = scf.index_switch %i -> i32
    case 4 {
      %e = scf.execute_region -> i32 {
        cf.cond_br %c, ^good, ^bad
      ^good:
        %square = arith.muli %x, %x : i32
        scf.yield %square : i32
      ^bad:
        ub.unreachable
      }
      scf.yield %e : i32
    }
    case 2 {
      %s = memref.alloca_scope -> i32 {
        %twice = arith.addi %x, %x : i32
        memref.alloca_scope.return %twice : i32
      }
      scf.yield %s : i32
    }
    default {
      scf.yield %x : i32
    }
    return %r : i32
  }
}
