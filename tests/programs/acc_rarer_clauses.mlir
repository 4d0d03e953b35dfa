// `alwaysin`, `alwaysout`, `device_resident`, `link`, and widths that a loop of a `kernels` region gives.

memref.global @linked : memref<4xi32> = dense<[1, 2, 3, 4]> {acc.declare = #acc.declare<dataClause = acc_declare_link>}

func.func @print(%a: memref<4xi32>) {
  %c0 = arith.constant 0 : index
  %all = vector.load %a[%c0] : memref<4xi32>, vector<4xi32>
  vector.print %all : vector<4xi32>
  return
}

// to[i] = from[3 - i] * 2
func.func @mirror(%from: memref<4xi32>, %to: memref<4xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %two = arith.constant 2 : i32
  acc.kernels {
    acc.loop worker(%two : i32) vector(%two : i32) control(%i : index) = (%c0 : index) to (%c4 : index) step (%c1 : index) {
      %mirror = arith.subi %c3, %i : index
      %value = memref.load %from[%mirror] : memref<4xi32>
      %twice = arith.muli %value, %two : i32
      memref.store %twice, %to[%i] : memref<4xi32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.terminator
  } attributes {defaultAttr = #acc<defaultvalue present>}
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %ten = arith.constant 10 : i32
  %twenty = arith.constant 20 : i32
  %a = memref.get_global @linked : memref<4xi32>
  %scratch = memref.alloc() : memref<4xi32>
  %resident = acc.declare_device_resident varPtr(%scratch : memref<4xi32>) -> memref<4xi32>
  %token = acc.declare_enter dataOperands(%resident : memref<4xi32>)

  // A `link` global is absent until a clause maps it, so the 10 gets to the device: ( 40, 8, 12, 16 ).
  memref.store %ten, %a[%c0] : memref<4xi32>
  %outer = acc.copyin varPtr(%a : memref<4xi32>) -> memref<4xi32>
  acc.data dataOperands(%outer : memref<4xi32>) {
    %out = acc.copyin varPtr(%a : memref<4xi32>) -> memref<4xi32> {dataClause = #acc<data_clause acc_copy>, modifiers = #acc<data_clause_modifier alwaysout>}
    acc.data dataOperands(%out : memref<4xi32>) {
      func.call @mirror(%a, %scratch) : (memref<4xi32>, memref<4xi32>) -> ()
      func.call @mirror(%scratch, %a) : (memref<4xi32>, memref<4xi32>) -> ()
      acc.terminator
    }
    acc.copyout accPtr(%out : memref<4xi32>) to varPtr(%a : memref<4xi32>) {dataClause = #acc<data_clause acc_copy>, modifiers = #acc<data_clause_modifier alwaysout>}
    func.call @print(%a) : (memref<4xi32>) -> ()

    // The 20 goes in though the array is present, and nothing comes back: ( 20, 8, 12, 16 ).
    memref.store %twenty, %a[%c0] : memref<4xi32>
    %in = acc.copyin varPtr(%a : memref<4xi32>) -> memref<4xi32> {dataClause = #acc<data_clause acc_copy>, modifiers = #acc<data_clause_modifier alwaysin>}
    acc.data dataOperands(%in : memref<4xi32>) {
      func.call @mirror(%a, %scratch) : (memref<4xi32>, memref<4xi32>) -> ()
      func.call @mirror(%scratch, %a) : (memref<4xi32>, memref<4xi32>) -> ()
      acc.terminator
    }
    acc.copyout accPtr(%in : memref<4xi32>) to varPtr(%a : memref<4xi32>) {dataClause = #acc<data_clause acc_copy>, modifiers = #acc<data_clause_modifier alwaysin>}
    func.call @print(%a) : (memref<4xi32>) -> ()

    // ( 80, 32, 48, 64 )
    %device = acc.getdeviceptr varPtr(%a : memref<4xi32>) -> memref<4xi32> {dataClause = #acc<data_clause acc_update_host>, structured = false}
    acc.update dataOperands(%device : memref<4xi32>)
    acc.update_host accPtr(%device : memref<4xi32>) to varPtr(%a : memref<4xi32>) {structured = false}
    func.call @print(%a) : (memref<4xi32>) -> ()
    acc.terminator
  }
  acc.delete accPtr(%outer : memref<4xi32>) {dataClause = #acc<data_clause acc_copyin>}
  acc.declare_exit token(%token) dataOperands(%resident : memref<4xi32>)
  acc.delete accPtr(%resident : memref<4xi32>) {dataClause = #acc<data_clause acc_declare_device_resident>}
  return
}
