// RUN: gangplank opt %s --split-input-file --verify-diagnostics --convert-acc-to-compute-regions --lower-data-directives

// expected-error @+1 {{`requires unified_shared_memory` can't be met}}
module attributes {omp.requires = #omp<clause_requires unified_shared_memory>} {
}

// -----

func.func @default_none() {
  %c0 = arith.constant 0 : index
  %k1 = arith.constant 1 : i32
  %a = memref.alloc() : memref<8xi32>
  // expected-note @+1 {{in this construct}}
  acc.parallel {
    // expected-error @+1 {{needs a data clause, because of `default(none)`}}
    memref.store %k1, %a[%c0] : memref<8xi32>
    acc.yield
  } attributes {defaultAttr = #acc<defaultvalue none>}
  return
}

// -----

func.func @varying_pointer() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %k1 = arith.constant 1 : i32
  %pair = memref.alloca() : memref<2xmemref<8xi32>>
  acc.parallel {
    acc.loop gang vector control(%i : index) = (%c0 : index) to (%c2 : index) step (%c1 : index) {
      // expected-error @+1 {{picks a memref by an index that is only known on the device}}
      %a = memref.load %pair[%i] : memref<2xmemref<8xi32>>
      memref.store %k1, %a[%c0] : memref<8xi32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}

// -----

func.func @stored_pointer() {
  %c0 = arith.constant 0 : index
  %a = memref.alloc() : memref<8xi32>
  %pair = memref.alloca() : memref<2xmemref<8xi32>>
  acc.parallel {
    // expected-error @+1 {{whose memory holds no pointers}}
    memref.store %a, %pair[%c0] : memref<2xmemref<8xi32>>
    acc.yield
  }
  return
}

// -----

func.func @too_many_bounds() {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %a = memref.alloc() : memref<8xi32>
  %low = acc.bounds lowerbound(%c0 : index) extent(%c4 : index)
  // expected-error @+1 {{has more bounds than a `memref<8xi32>` has dimensions}}
  %a_dev7 = acc.copyin varPtr(%a : memref<8xi32>) bounds(%low, %low) -> memref<8xi32> {structured = false, name = "a"}
  acc.enter_data dataOperands(%a_dev7 : memref<8xi32>)
  return
}

// -----

func.func @host_as_device() {
  // expected-error @+1 {{can't make the host the current device}}
  acc.set attributes {device_type = #acc.device_type<host>}
  return
}
