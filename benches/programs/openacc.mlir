// The loops of saxpy.mlir, sum.mlir and stencil.mlir in OpenACC. Their arrays are on the device from @enter on.
acc.reduction.recipe @add : memref<f32> reduction_operator <add> init {
^bb0(%original: memref<f32>):
  %zero = arith.constant 0.0 : f32
  %copy = memref.alloca() : memref<f32>
  memref.store %zero, %copy[] : memref<f32>
  acc.yield %copy : memref<f32>
} combiner {
^bb0(%lhs: memref<f32>, %rhs: memref<f32>):
  %a = memref.load %lhs[] : memref<f32>
  %b = memref.load %rhs[] : memref<f32>
  %both = arith.addf %a, %b : f32
  memref.store %both, %lhs[] : memref<f32>
  acc.yield %lhs : memref<f32>
}

func.func @enter(%a: memref<?xf32>) {
  %a_dev = acc.copyin varPtr(%a : memref<?xf32>) -> memref<?xf32> {structured = false}
  acc.enter_data dataOperands(%a_dev : memref<?xf32>)
  return
}

func.func @fetch(%a: memref<?xf32>) {
  %a_dev = acc.getdeviceptr varPtr(%a : memref<?xf32>) -> memref<?xf32> {dataClause = #acc<data_clause acc_update_host>, structured = false}
  acc.update dataOperands(%a_dev : memref<?xf32>)
  acc.update_host accPtr(%a_dev : memref<?xf32>) to varPtr(%a : memref<?xf32>) {structured = false}
  return
}

func.func @saxpy(%rounds: index, %x: memref<?xf32>, %y: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %y, %c0 : memref<?xf32>
  scf.for %round = %c0 to %rounds step %c1 {
    acc.parallel {
      acc.loop gang vector control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
        %quarter = arith.constant 0.25 : f32
        %xi = memref.load %x[%i] : memref<?xf32>
        %yi = memref.load %y[%i] : memref<?xf32>
        %product = arith.mulf %xi, %quarter fastmath<contract> : f32
        %sum = arith.addf %product, %yi fastmath<contract> : f32
        memref.store %sum, %y[%i] : memref<?xf32>
        acc.yield
      } attributes {independent = [#acc.device_type<none>]}
      acc.yield
    }
  }
  return
}

func.func @sum(%rounds: index, %x: memref<?xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %n = memref.dim %x, %c0 : memref<?xf32>
  %total = memref.alloca() : memref<f32>
  scf.for %round = %c0 to %rounds step %c1 {
    memref.store %zero, %total[] : memref<f32>
    acc.parallel {
      %mine = acc.reduction varPtr(%total : memref<f32>) recipe(@add) -> memref<f32>
      acc.loop gang vector reduction(%mine : memref<f32>) control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
        %xi = memref.load %x[%i] : memref<?xf32>
        %before = memref.load %mine[] : memref<f32>
        %after = arith.addf %before, %xi : f32
        memref.store %after, %mine[] : memref<f32>
        acc.yield
      } attributes {independent = [#acc.device_type<none>]}
      acc.yield
    }
  }
  %last = memref.load %total[] : memref<f32>
  return %last : f32
}

func.func @stencil(%rounds: index, %x: memref<?x?xf32>, %y: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %side = memref.dim %y, %c0 : memref<?x?xf32>
  %end = arith.subi %side, %c1 : index
  scf.for %round = %c0 to %rounds step %c1 {
    acc.parallel {
      acc.loop gang vector control(%i : index, %j : index) = (%c1, %c1 : index, index) to (%end, %end : index, index) step (%c1, %c1 : index, index) {
        func.call @point(%x, %y, %i, %j) : (memref<?x?xf32>, memref<?x?xf32>, index, index) -> ()
        acc.yield
      } attributes {collapse = [2], collapseDeviceType = [#acc.device_type<none>], independent = [#acc.device_type<none>]}
      acc.yield
    }
  }
  return
}
