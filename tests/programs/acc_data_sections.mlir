// Sections of arrays: only they are on the device and move, and kernels index them as they would the whole.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %c7 = arith.constant 7 : index
  %c9000 = arith.constant 9000 : index
  %c90000 = arith.constant 90000 : index
  %c90001 = arith.constant 90001 : index
  %c99000 = arith.constant 99000 : index
  %c99001 = arith.constant 99001 : index
  %k1 = arith.constant 1 : i32
  %k9 = arith.constant 9 : i32
  %k10 = arith.constant 10 : i32
  %k20 = arith.constant 20 : i32
  %k70 = arith.constant 70 : i32
  %k80 = arith.constant 80 : i32
  %k100 = arith.constant 100 : i32
  // copy(a[3:4]), which a construct with no clause finds.
  %a = func.call @ramp() : () -> memref<8xi32>
  %middle = acc.bounds lowerbound(%c3 : index) extent(%c4 : index)
  %a_dev = acc.copyin varPtr(%a : memref<8xi32>) bounds(%middle) -> memref<8xi32> {dataClause = #acc<data_clause acc_copy>, name = "a"}
  acc.data dataOperands(%a_dev : memref<8xi32>) {
    memref.store %k70, %a[%c2] : memref<8xi32>
    memref.store %k80, %a[%c3] : memref<8xi32>
    acc.parallel {
      acc.loop gang vector control(%i : index) = (%c3 : index) to (%c7 : index) step (%c1 : index) {
        %old = memref.load %a[%i] : memref<8xi32>
        %new = arith.addi %old, %k10 : i32
        memref.store %new, %a[%i] : memref<8xi32>
        acc.yield
      } attributes {independent = [#acc.device_type<none>]}
      acc.yield
    }
    acc.terminator
  }
  acc.copyout accPtr(%a_dev : memref<8xi32>) bounds(%middle) to varPtr(%a : memref<8xi32>)
  func.call @show(%a) : (memref<8xi32>) -> () // prints ( 0, 1, 70, 13, 14, 15, 16, 7 )
  // Two sections of one array: b[5:3] = b[1:3] + 100.
  %b = func.call @ramp() : () -> memref<8xi32>
  %low = acc.bounds lowerbound(%c1 : index) extent(%c3 : index)
  %high = acc.bounds lowerbound(%c5 : index) extent(%c3 : index)
  %b_low = acc.copyin varPtr(%b : memref<8xi32>) bounds(%low) -> memref<8xi32> {name = "b"}
  %b_high = acc.create varPtr(%b : memref<8xi32>) bounds(%high) -> memref<8xi32> {dataClause = #acc<data_clause acc_copyout>, name = "b"}
  acc.parallel dataOperands(%b_low, %b_high : memref<8xi32>, memref<8xi32>) {
    acc.loop gang vector control(%i : index) = (%c1 : index) to (%c4 : index) step (%c1 : index) {
      %old = memref.load %b_low[%i] : memref<8xi32>
      %new = arith.addi %old, %k100 : i32
      %to = arith.addi %i, %c4 : index
      memref.store %new, %b_high[%to] : memref<8xi32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  acc.delete accPtr(%b_low : memref<8xi32>)
  acc.copyout accPtr(%b_high : memref<8xi32>) bounds(%high) to varPtr(%b : memref<8xi32>)
  func.call @show(%b) : (memref<8xi32>) -> () // prints ( 0, 1, 2, 3, 4, 101, 102, 103 )
  // Bounds start at the innermost dimension. Updates move column 2, then m[1:2][0:2].
  %m = memref.alloc() : memref<3x4xi32>
  %rows = arith.constant dense<[[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]> : vector<3x4xi32>
  vector.transfer_write %rows, %m[%c0, %c0] {in_bounds = [true, true]} : vector<3x4xi32>, memref<3x4xi32>
  %m_dev1 = acc.copyin varPtr(%m : memref<3x4xi32>) -> memref<3x4xi32> {structured = false, name = "m"}
  acc.enter_data dataOperands(%m_dev1 : memref<3x4xi32>)
  acc.parallel {
    acc.loop gang vector control(%i : index) = (%c0 : index) to (%c3 : index) step (%c1 : index) {
      scf.for %j = %c0 to %c4 step %c1 {
        %old = memref.load %m[%i, %j] : memref<3x4xi32>
        %new = arith.addi %old, %k20 : i32
        memref.store %new, %m[%i, %j] : memref<3x4xi32>
      }
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  %column = acc.bounds lowerbound(%c2 : index) extent(%c1 : index)
  %all_rows = acc.bounds lowerbound(%c0 : index) extent(%c3 : index)
  %m_dev2 = acc.getdeviceptr varPtr(%m : memref<3x4xi32>) bounds(%column, %all_rows) -> memref<3x4xi32> {dataClause = #acc<data_clause acc_update_host>, structured = false, name = "m"}
  acc.update dataOperands(%m_dev2 : memref<3x4xi32>)
  acc.update_host accPtr(%m_dev2 : memref<3x4xi32>) bounds(%column, %all_rows) to varPtr(%m : memref<3x4xi32>) {structured = false}
  func.call @show_matrix(%m) : (memref<3x4xi32>) -> () // prints ( ( 0, 1, 22, 3 ), ( 4, 5, 26, 7 ), ( 8, 9, 30, 11 ) )
  %left = acc.bounds lowerbound(%c0 : index) extent(%c2 : index)
  %last_rows = acc.bounds lowerbound(%c1 : index) extent(%c2 : index)
  %m_dev3 = acc.update_device varPtr(%m : memref<3x4xi32>) bounds(%left, %last_rows) -> memref<3x4xi32> {structured = false, name = "m"}
  acc.update dataOperands(%m_dev3 : memref<3x4xi32>)
  %m_dev4 = acc.getdeviceptr varPtr(%m : memref<3x4xi32>) -> memref<3x4xi32> {dataClause = #acc<data_clause acc_copyout>, structured = false, name = "m"}
  acc.exit_data dataOperands(%m_dev4 : memref<3x4xi32>)
  acc.copyout accPtr(%m_dev4 : memref<3x4xi32>) to varPtr(%m : memref<3x4xi32>) {structured = false}
  func.call @show_matrix(%m) : (memref<3x4xi32>) -> () // prints ( ( 20, 21, 22, 23 ), ( 4, 5, 26, 27 ), ( 8, 9, 30, 31 ) )
  // copyout(m[1:2][0:2]) leaves alone what lies between its rows.
  %m_part = acc.create varPtr(%m : memref<3x4xi32>) bounds(%left, %last_rows) -> memref<3x4xi32> {dataClause = #acc<data_clause acc_copyout>, name = "m"}
  acc.parallel dataOperands(%m_part : memref<3x4xi32>) {
    acc.loop gang vector control(%i : index) = (%c1 : index) to (%c3 : index) step (%c1 : index) {
      scf.for %j = %c0 to %c2 step %c1 {
        memref.store %k1, %m_part[%i, %j] : memref<3x4xi32>
      }
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  acc.copyout accPtr(%m_part : memref<3x4xi32>) bounds(%left, %last_rows) to varPtr(%m : memref<3x4xi32>)
  func.call @show_matrix(%m) : (memref<3x4xi32>) -> () // prints ( ( 20, 21, 22, 23 ), ( 1, 1, 26, 27 ), ( 1, 1, 30, 31 ) )
  // A section of bytes that starts and ends inside words.
  %bytes = memref.alloc() : memref<8xi8>
  %ones = arith.constant dense<1> : vector<8xi8>
  vector.store %ones, %bytes[%c0] : memref<8xi8>, vector<8xi8>
  %bytes_dev = acc.copyin varPtr(%bytes : memref<8xi8>) bounds(%middle) -> memref<8xi8> {dataClause = #acc<data_clause acc_copy>, name = "bytes"}
  acc.parallel dataOperands(%bytes_dev : memref<8xi8>) {
    acc.loop gang vector control(%i : index) = (%c3 : index) to (%c7 : index) step (%c1 : index) {
      %old = memref.load %bytes_dev[%i] : memref<8xi8>
      %amount = arith.index_cast %i : index to i8
      %new = arith.addi %old, %amount : i8
      memref.store %new, %bytes_dev[%i] : memref<8xi8>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  acc.copyout accPtr(%bytes_dev : memref<8xi8>) bounds(%middle) to varPtr(%bytes : memref<8xi8>)
  %all = vector.load %bytes[%c0] : memref<8xi8>, vector<8xi8>
  vector.print %all : vector<8xi8> // prints ( 1, 1, 1, 4, 5, 6, 7, 1 )
  // An empty section maps nothing, and stands for what is present: c[3:4]. The loop asks its bounds.
  %c = func.call @ramp() : () -> memref<8xi32>
  %nothing = acc.bounds lowerbound(%c0 : index) extent(%c0 : index)
  %c_dev5 = acc.copyin varPtr(%c : memref<8xi32>) bounds(%middle) -> memref<8xi32> {structured = false, name = "c"}
  acc.enter_data dataOperands(%c_dev5 : memref<8xi32>)
  %from = acc.get_lowerbound %middle : (!acc.data_bounds_ty) -> index
  %to_last = acc.get_upperbound %middle : (!acc.data_bounds_ty) -> index
  %c_dev = acc.copyin varPtr(%c : memref<8xi32>) bounds(%nothing) -> memref<8xi32> {dataClause = #acc<data_clause acc_copy>, name = "c"}
  acc.parallel dataOperands(%c_dev : memref<8xi32>) {
    acc.loop gang vector control(%i : index) = (%from : index) to (%to_last : index) step (%c1 : index) {
      %old = memref.load %c_dev[%i] : memref<8xi32>
      %new = arith.addi %old, %k10 : i32
      memref.store %new, %c_dev[%i] : memref<8xi32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  acc.copyout accPtr(%c_dev : memref<8xi32>) bounds(%nothing) to varPtr(%c : memref<8xi32>)
  func.call @show(%c) : (memref<8xi32>) -> () // prints ( 0, 1, 2, 3, 4, 5, 6, 7 )
  %c_dev6 = acc.getdeviceptr varPtr(%c : memref<8xi32>) bounds(%middle) -> memref<8xi32> {dataClause = #acc<data_clause acc_copyout>, structured = false, name = "c"}
  acc.exit_data dataOperands(%c_dev6 : memref<8xi32>)
  acc.copyout accPtr(%c_dev6 : memref<8xi32>) bounds(%middle) to varPtr(%c : memref<8xi32>) {structured = false}
  func.call @show(%c) : (memref<8xi32>) -> () // prints ( 0, 1, 2, 13, 14, 15, 6, 7 )
  // A section far into a long array.
  %long = memref.alloc() : memref<100000xi32>
  memref.store %k9, %long[%c90000] : memref<100000xi32>
  %far = acc.bounds lowerbound(%c90001 : index) extent(%c9000 : index)
  %long_dev = acc.create varPtr(%long : memref<100000xi32>) bounds(%far) -> memref<100000xi32> {dataClause = #acc<data_clause acc_copyout>, name = "long"}
  acc.parallel dataOperands(%long_dev : memref<100000xi32>) {
    acc.loop gang vector control(%i : index) = (%c90001 : index) to (%c99001 : index) step (%c1 : index) {
      %value = arith.index_cast %i : index to i32
      memref.store %value, %long_dev[%i] : memref<100000xi32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  acc.copyout accPtr(%long_dev : memref<100000xi32>) bounds(%far) to varPtr(%long : memref<100000xi32>)
  %first = vector.load %long[%c90000] : memref<100000xi32>, vector<2xi32>
  vector.print %first : vector<2xi32> // prints ( 9, 90001 )
  %last = memref.load %long[%c99000] : memref<100000xi32>
  vector.print %last : i32 // prints 99000
  return
}

func.func private @show_matrix(%m: memref<3x4xi32>) {
  %c0 = arith.constant 0 : index
  %k0 = arith.constant 0 : i32
  %values = vector.transfer_read %m[%c0, %c0], %k0 {in_bounds = [true, true]} : memref<3x4xi32>, vector<3x4xi32>
  vector.print %values : vector<3x4xi32>
  return
}

// 0, 1, ..., 7.
func.func private @ramp() -> memref<8xi32> {
  %c0 = arith.constant 0 : index
  %a = memref.alloc() : memref<8xi32>
  %values = arith.constant dense<[0, 1, 2, 3, 4, 5, 6, 7]> : vector<8xi32>
  vector.store %values, %a[%c0] : memref<8xi32>, vector<8xi32>
  return %a : memref<8xi32>
}

func.func private @show(%a: memref<8xi32>) {
  %c0 = arith.constant 0 : index
  %values = vector.load %a[%c0] : memref<8xi32>, vector<8xi32>
  vector.print %values : vector<8xi32>
  return
}
