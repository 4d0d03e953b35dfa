// RUN: gangplank opt %s --split-input-file --convert-acc-to-compute-regions --convert-omp-to-compute-regions --verify-diagnostics

func.func @f(%a: memref<8xi32>) {
  %a_map = omp.map.info var_ptr(%a : memref<8xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<8xi32> {name = "a"}
  omp.target map_entries(%a_map -> %a_dev : memref<8xi32>) {
    omp.parallel {
      // expected-error @+1 {{only a barrier orders}}
      omp.flush
      omp.terminator
    }
    omp.terminator
  }
  return
}

// -----

func.func @f(%a: memref<8xi32>) {
  %a_map = omp.map.info var_ptr(%a : memref<8xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<8xi32> {name = "a"}
  omp.target map_entries(%a_map -> %a_dev : memref<8xi32>) {
    %c4_i32_t = arith.constant 4 : i32
    %c0_t = arith.constant 0 : index
    %c1_t = arith.constant 1 : index
    %c2_t = arith.constant 2 : index
    %c1_i32_t = arith.constant 1 : i32
    // a[0] = 4
    memref.store %c4_i32_t, %a_dev[%c0_t] : memref<8xi32>
    %0 = memref.load %a_dev[%c1_t] : memref<8xi32>
    // expected-error @+1 {{must be known before the launch}}
    omp.teams num_teams(to %0 : i32) {
      // atomic: a[2] = old + 1
      %1 = memref.subview %a_dev[%c2_t] [1] [1] : memref<8xi32> to memref<i32, strided<[], offset: ?>>
      omp.atomic.update %1 : memref<i32, strided<[], offset: ?>> {
      ^bb0(%old: i32):
        %2 = arith.addi %old, %c1_i32_t : i32
        omp.yield(%2 : i32)
      }
      omp.distribute {
        omp.loop_nest (%i) : index = (%c0_t) to (%c2_t) step (%c1_t) {
          memref.store %0, %a_dev[%i] : memref<8xi32>
          omp.yield
        }
      }
      omp.terminator
    }
    omp.terminator
  }
  return
}

// -----

func.func private @omp_get_num_procs() -> i32

func.func @f(%a: memref<8xi32>) {
  %a_map = omp.map.info var_ptr(%a : memref<8xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<8xi32> {name = "a"}
  omp.target map_entries(%a_map -> %a_dev : memref<8xi32>) {
    // expected-error @+1 {{calls `omp_get_num_procs`, which device code}}
    %0 = func.call @omp_get_num_procs() : () -> i32
    omp.terminator
  }
  return
}

// -----

func.func private @on_host() attributes {omp.declare_target = #omp.declaretarget<device_type = (host), capture_clause = (to)>}
func.func @f(%a: memref<8xi32>) {
  %a_map = omp.map.info var_ptr(%a : memref<8xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<8xi32> {name = "a"}
  omp.target map_entries(%a_map -> %a_dev : memref<8xi32>) {
    // expected-error @+1 {{is declared for the host only}}
    func.call @on_host() : () -> ()
    omp.terminator
  }
  return
}

// -----

func.func @f(%a: memref<8xi32>) {
  %a_map = omp.map.info var_ptr(%a : memref<8xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<8xi32> {name = "a"}
  omp.target map_entries(%a_map -> %a_dev : memref<8xi32>) {
    %c1_i32_t = arith.constant 1 : i32
    %c0_t = arith.constant 0 : index
    // expected-error @+1 {{is not supported}}
    omp.workshare {
      // a[0] = 1
      memref.store %c1_i32_t, %a_dev[%c0_t] : memref<8xi32>
      omp.terminator
    }
    omp.terminator
  }
  return
}

// -----

func.func @f(%a: memref<8xi32>) {
  %a_map = omp.map.info var_ptr(%a : memref<8xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<8xi32> {name = "a"}
  omp.target map_entries(%a_map -> %a_dev : memref<8xi32>) {
    %c0_i32_t = arith.constant 0 : i32
    %flag = memref.alloca() : memref<i32>
    memref.store %c0_i32_t, %flag[] : memref<i32>
    omp.parallel {
      %seen = memref.alloca() : memref<i32>
      scf.while : () -> () {
        // expected-error @+1 {{may wait forever}}
        omp.atomic.read %seen = %flag memory_order(acquire) : memref<i32>, memref<i32>, i32
        %0 = memref.load %seen[] : memref<i32>
        %1 = arith.cmpi eq, %0, %c0_i32_t : i32
        scf.condition(%1)
        } do {
        scf.yield
      }
      omp.terminator
    }
    omp.terminator
  }
  return
}

// -----

func.func @f(%a: memref<8xi32>) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c1 = arith.constant 1 : index
  acc.parallel {
    acc.loop vector control(%i : index) = (%c0 : index) to (%c8 : index) step (%c1 : index) {
      // expected-error @+1 {{a loop around it has taken}}
      acc.loop worker control(%j : index) = (%c0 : index) to (%c8 : index) step (%c1 : index) {
        // a[i] = j
        %0 = arith.index_cast %j : index to i32
        memref.store %0, %a[%i] : memref<8xi32>
        acc.yield
      } attributes {independent = [#acc.device_type<none>]}
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}

// -----

func.func @f(%a: memref<8xi32>) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  acc.parallel {
    // expected-error @+1 {{has a step of zero}}
    acc.loop gang control(%i : index) = (%c0 : index) to (%c8 : index) step (%c0 : index) {
      // a[i] = i
      %0 = arith.index_cast %i : index to i32
      memref.store %0, %a[%i] : memref<8xi32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}

// -----

func.func @f() {
  acc.serial {
    func.call @g() : () -> ()
    acc.yield
  }
  return
}

func.func @g() {
  // expected-error @+1 {{run inside a compute construct}}
  acc.serial {
    acc.yield
  }
  return
}

// -----

// expected-error @+1 {{binds a name that is no function}}
acc.routine @r func(@g) bind("elsewhere") seq
func.func @g() {
  return
}

func.func @f() {
  acc.serial {
    func.call @g() : () -> ()
    acc.yield
  }
  return
}
