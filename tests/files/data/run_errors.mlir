// Each function fails, on the reference and on a device.
// RUN: for device in cpu vulkan; do \
// RUN:   for entry in absent partly update outside address default map device; do \
// RUN:     exits 1 gangplank run %s --device $device --entry $entry 2>&1 | FileCheck %s --check-prefix=${entry^^} || exit; \
// RUN:   done; \
// RUN: done

func.func @absent() {
  %a = memref.alloc() : memref<8xi32>
  // ABSENT-DAG: `a[0:8]`: the data is not present on the device
  // ABSENT-DAG: .mlir:[[@LINE+1]]:
  %a_dev = acc.present varPtr(%a : memref<8xi32>) -> memref<8xi32> {name = "a"}
  acc.data dataOperands(%a_dev : memref<8xi32>) {
    acc.terminator
  }
  acc.delete accPtr(%a_dev : memref<8xi32>)
  return
}

func.func @partly() {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %a = memref.alloc() : memref<8xi32>
  %low = acc.bounds lowerbound(%c0 : index) extent(%c4 : index)
  %middle = acc.bounds lowerbound(%c2 : index) extent(%c4 : index)
  %a_dev1 = acc.copyin varPtr(%a : memref<8xi32>) bounds(%low) -> memref<8xi32> {structured = false, name = "a"}
  acc.enter_data dataOperands(%a_dev1 : memref<8xi32>)
  // PARTLY-DAG: `a[2:4]`: the data is only partly present on the device: 8 of its 16 bytes
  // PARTLY-DAG: .mlir:[[@LINE+1]]:
  %a_dev2 = acc.copyin varPtr(%a : memref<8xi32>) bounds(%middle) -> memref<8xi32> {structured = false, name = "a"}
  acc.enter_data dataOperands(%a_dev2 : memref<8xi32>)
  return
}

func.func @update() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %m = memref.alloc() : memref<3x4xi32>
  %left = acc.bounds lowerbound(%c1 : index) extent(%c2 : index)
  // UPDATE-DAG: `m[0:3][1:2]`: the data is not present
  // UPDATE-DAG: .mlir:[[@LINE+1]]:
  %m_dev3 = acc.update_device varPtr(%m : memref<3x4xi32>) bounds(%left) -> memref<3x4xi32> {structured = false, name = "m"}
  acc.update dataOperands(%m_dev3 : memref<3x4xi32>)
  return
}

func.func @outside() {
  %c3 = arith.constant 3 : index
  %c6 = arith.constant 6 : index
  %a = memref.alloc() : memref<8xi32>
  %past = acc.bounds lowerbound(%c6 : index) extent(%c3 : index)
  // OUTSIDE-DAG: `a[6:3]`: the section is outside the variable, whose sizes are [8]
  // OUTSIDE-DAG: .mlir:[[@LINE+1]]:
  %a_dev4 = acc.copyin varPtr(%a : memref<8xi32>) bounds(%past) -> memref<8xi32> {structured = false, name = "a"}
  acc.enter_data dataOperands(%a_dev4 : memref<8xi32>)
  return
}

func.func @address() {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %a = memref.alloc() : memref<8xi32>
  %low = acc.bounds lowerbound(%c1 : index) extent(%c3 : index)
  // ADDRESS-DAG: `a[1:3]`: the data is not present
  // ADDRESS-DAG: .mlir:[[@LINE+1]]:
  %a_dev = acc.use_device varPtr(%a : memref<8xi32>) bounds(%low) -> memref<8xi32> {name = "a"}
  acc.host_data dataOperands(%a_dev : memref<8xi32>) {
    acc.terminator
  }
  return
}

func.func @default() {
  %c0 = arith.constant 0 : index
  %k1 = arith.constant 1 : i32
  %a = memref.alloc() : memref<8xi32>
  acc.serial {
    // DEFAULT-DAG: `[0:8]` of this `memref<8xi32>`: the data is not present
    // DEFAULT-DAG: .mlir:[[@LINE+1]]:
    memref.store %k1, %a[%c0] : memref<8xi32>
    acc.yield
  } attributes {defaultAttr = #acc<defaultvalue present>}
  return
}

func.func @map() {
  %c2 = arith.constant 2 : index
  %c5 = arith.constant 5 : index
  %a = memref.alloc() : memref<8xi32>
  %high = omp.map.bounds lower_bound(%c5 : index) extent(%c2 : index)
  // MAP-DAG: `a[5:2]`: the data is not present
  // MAP-DAG: .mlir:[[@LINE+1]]:
  %a_map5 = omp.map.info var_ptr(%a : memref<8xi32>, i32) map_clauses(present, to) capture(ByRef) bounds(%high) -> memref<8xi32> {name = "a"}
  omp.target_update map_entries(%a_map5 : memref<8xi32>)
  return
}

func.func @device() {
  %k3 = arith.constant 3 : i32
  %a = memref.alloc() : memref<8xi32>
  // DEVICE-DAG: names neither the device, 0, nor the host, 1
  // DEVICE-DAG: .mlir:[[@LINE+2]]:
  %a_map6 = omp.map.info var_ptr(%a : memref<8xi32>, i32) map_clauses(to) capture(ByRef) -> memref<8xi32> {name = "a"}
  omp.target_enter_data device(%k3 : i32) map_entries(%a_map6 : memref<8xi32>)
  return
}
