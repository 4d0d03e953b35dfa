// The loops of saxpy.mlir, sum.mlir and stencil.mlir in OpenMP. Their arrays are on the device from @enter on.
omp.declare_reduction @add : f32 init {
^bb0(%original: f32):
  %zero = arith.constant 0.0 : f32
  omp.yield(%zero : f32)
} combiner {
^bb0(%a: f32, %b: f32):
  %both = arith.addf %a, %b : f32
  omp.yield(%both : f32)
}

func.func @enter(%a: memref<?xf32>) {
  %a_map = omp.map.info var_ptr(%a : memref<?xf32>, f32) map_clauses(to) capture(ByRef) -> memref<?xf32>
  omp.target_enter_data map_entries(%a_map : memref<?xf32>)
  return
}

func.func @fetch(%a: memref<?xf32>) {
  %a_map = omp.map.info var_ptr(%a : memref<?xf32>, f32) map_clauses(from) capture(ByRef) -> memref<?xf32>
  omp.target_update map_entries(%a_map : memref<?xf32>)
  return
}

func.func @saxpy(%rounds: index, %x: memref<?xf32>, %y: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %y, %c0 : memref<?xf32>
  scf.for %round = %c0 to %rounds step %c1 {
    %x_map = omp.map.info var_ptr(%x : memref<?xf32>, f32) map_clauses(tofrom) capture(ByRef) -> memref<?xf32>
    %y_map = omp.map.info var_ptr(%y : memref<?xf32>, f32) map_clauses(tofrom) capture(ByRef) -> memref<?xf32>
    omp.target host_eval(%c0 -> %lower, %n -> %upper, %c1 -> %one : index, index, index) map_entries(%x_map -> %x_dev, %y_map -> %y_dev : memref<?xf32>, memref<?xf32>) {
      omp.teams {
        omp.parallel {
          omp.distribute {
            omp.wsloop {
              omp.loop_nest (%i) : index = (%lower) to (%upper) step (%one) {
                %quarter = arith.constant 0.25 : f32
                %xi = memref.load %x_dev[%i] : memref<?xf32>
                %yi = memref.load %y_dev[%i] : memref<?xf32>
                %product = arith.mulf %xi, %quarter fastmath<contract> : f32
                %sum = arith.addf %product, %yi fastmath<contract> : f32
                memref.store %sum, %y_dev[%i] : memref<?xf32>
                omp.yield
              }
            } {omp.composite}
          } {omp.composite}
          omp.terminator
        } {omp.composite}
        omp.terminator
      }
      omp.terminator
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
    %x_map = omp.map.info var_ptr(%x : memref<?xf32>, f32) map_clauses(tofrom) capture(ByRef) -> memref<?xf32>
    %total_map = omp.map.info var_ptr(%total : memref<f32>, f32) map_clauses(tofrom) capture(ByRef) -> memref<f32>
    omp.target host_eval(%c0 -> %lower, %n -> %upper, %c1 -> %one : index, index, index) map_entries(%x_map -> %x_dev, %total_map -> %total_dev : memref<?xf32>, memref<f32>) {
      omp.teams reduction(@add %total_dev -> %ours : memref<f32>) {
        omp.parallel {
          omp.distribute {
            omp.wsloop reduction(@add %ours -> %mine : memref<f32>) {
              omp.loop_nest (%i) : index = (%lower) to (%upper) step (%one) {
                %xi = memref.load %x_dev[%i] : memref<?xf32>
                %before = memref.load %mine[] : memref<f32>
                %after = arith.addf %before, %xi : f32
                memref.store %after, %mine[] : memref<f32>
                omp.yield
              }
            } {omp.composite}
          } {omp.composite}
          omp.terminator
        } {omp.composite}
        omp.terminator
      }
      omp.terminator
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
    %x_map = omp.map.info var_ptr(%x : memref<?x?xf32>, f32) map_clauses(tofrom) capture(ByRef) -> memref<?x?xf32>
    %y_map = omp.map.info var_ptr(%y : memref<?x?xf32>, f32) map_clauses(tofrom) capture(ByRef) -> memref<?x?xf32>
    omp.target host_eval(%c1 -> %one, %end -> %upper : index, index) map_entries(%x_map -> %x_dev, %y_map -> %y_dev : memref<?x?xf32>, memref<?x?xf32>) {
      omp.teams {
        omp.parallel {
          omp.distribute {
            omp.wsloop {
              omp.loop_nest (%i, %j) : index = (%one, %one) to (%upper, %upper) step (%one, %one) collapse(2) {
                func.call @point(%x_dev, %y_dev, %i, %j) : (memref<?x?xf32>, memref<?x?xf32>, index, index) -> ()
                omp.yield
              }
            } {omp.composite}
          } {omp.composite}
          omp.terminator
        } {omp.composite}
        omp.terminator
      }
      omp.terminator
    }
  }
  return
}
