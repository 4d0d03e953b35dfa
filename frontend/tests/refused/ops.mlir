// Each line that ends in an `error` comment is tried alone. `mlir-opt` must refuse it too, unless it says `our error`.
memref.global @table : memref<4xi32> = dense<1>
func.func private @callee(i32) -> f32
omp.private {type = private} @own : i32
func.func @faults(%c: i1, %i: i32, %l: i64, %n: index, %f: f32, %d: f64, %v: vector<4xf32>, %w: vector<2x4xf32>, %k: vector<4xi1>,
                  %x: memref<i32>, %y: memref<i32>, %a: memref<8xf32>, %m: memref<4x6xf32>, %s: memref<4x6xf32, strided<[12, 2]>>) {
  %0 = arith.addi %f, %f : f32 // error: operand 'lhs' must be integer-like or index-like, but got 'f32'
  %0 = arith.addi %i, %l : i32 // error: expects different type than prior uses: 'i32' vs 'i64'
  %0 = "arith.addi"(%i, %l) : (i32, i64) -> i32 // error: operand 'rhs' must be 'i32' like operand 'lhs'
  %0 = "arith.addi"(%i) : (i32) -> i32 // error: expected 2 operand(s), but found 1
  %0 = "arith.addi"(%i, %i) : (i32) -> i32 // error: has 2 operand(s) but 1 type(s)
  %0, %1 = arith.addi %i, %i : i32 // error: defines 1 results but was provided 2
  %i = arith.addi %i, %i : i32 // error: redefinition of SSA value '%i'
  %0 = arith.addi %i#1, %i : i32 // error: invalid result number
  %0 = arith.addi %0, %i : i32 // error: does not dominate
  %0 = "arith.cmpi"(%i, %i) : (i32, i32) -> i1 // error: requires attribute 'predicate'
  %0 = "arith.cmpi"(%i, %i) <{predicate = 10}> : (i32, i32) -> i1 // error: must be of the kind IntPredicate
  %0 = arith.cmpi lt, %i, %i : i32 // error: expected one of eq, ne, slt
  %0 = arith.constant 1 : f32 // error: unexpected decimal integer literal
  %0 = arith.constant 1.0 : i32 // error: floating-point value is not valid
  %0 = arith.constant 256 : i8 // error: out of range
  %0 = arith.constant -1 : ui8 // error: out of range
  %0 = arith.constant 1 : si8 // error: must be signless
  %0 = arith.constant 0x10000 : f16 // error: not the bits
  %0 = arith.constant dense<[1, 2, 3]> : vector<2xi32> // error: does not match
  %0 = arith.constant dense<"0x010000"> : vector<2xi32> // error: wrong size
  %0 = "arith.constant"() <{value = 1 : i64}> : () -> i32 // error: must be 'i64' like its value
  %0 = arith.extsi %l : i64 to i32 // error: must be wider
  %0 = arith.truncf %f : f32 to f64 // error: must be narrower
  %0 = arith.bitcast %f : f32 to i64 // error: same width
  %0 = arith.index_cast %i : i32 to i64 // error: one must be 'index'
  %0 = arith.fptosi %v : vector<4xf32> to i32 // error: same shape
  %0 = arith.select %k, %f, %f : vector<4xi1>, f32 // our error: needs a condition
  %0 = math.fpowi %v, %i : vector<4xf32>, i32 // error: same shape
  %0 = complex.constant [1.0, 2.0] : complex<f32> // error: real and an imaginary part
  %0 = func.call @calee(%i) : (i32) -> f32 // error: did you mean 'callee'?
  %0 = func.call @callee(%f) : (f32) -> f32 // error: needs arguments of types (i32), but has (f32)
  func.call @callee(%i) : (i32) -> () // error: needs results of types (f32)
  func.call @table() : () -> () // error: to name a 'func.func'
  %0 = func.constant @callee : () -> () // error: needs results of types
  return %i : i32 // error: must be the last operation
  %0 = vector.splat %f : vector<4xf32> // error: now 'vector.broadcast'
  %0 = linalg.index 0 : index // error: must be inside a structured op
  %0 = stablehlo.abs %f : f32 // error: --iree-stablehlo-input-transformation-pipeline
  scf.if %c { cf.br ^nowhere } // error: undefined block
  scf.if %c { func.return } // error: expects regions to end with 'scf.yield'
  %0 = scf.if %c -> i32 { scf.yield %i : i32 } // error: must have an else block
  %0 = scf.if %c -> i32 { scf.yield %i : i32 } else { scf.yield %f : f32 } // error: needs operands of types (i32), but has (f32)
  scf.if %c { %in = arith.addi %i, %i : i32 } else { %out = arith.addi %in, %i : i32 } // error: undeclared SSA value name '%in'
  %0 = scf.for %j = %n to %n step %n iter_args(%p = %i) -> i32 { } // error: needs operands of types (i32), but has ()
  scf.for %j = %n to %n step %n iter_args(%p = %i) { } // error: assigns 1 value(s) but gives 0 type(s)
  "scf.for"(%n, %n, %n) ({ scf.yield }) : (index, index, index) -> () // error: needs region arguments of types (index)
  scf.while : () -> () { scf.yield } do { scf.yield } // error: which needs 'scf.condition'
  scf.index_switch %n case 1 { } case 1 { } default { } // error: duplicate case
  scf.parallel (%p, %q) = (%n) to (%n) step (%n) { } // error: needs region arguments
  %z = arith.constant 0 : index scf.parallel (%p) = (%n) to (%n) step (%z) { } // error: must be positive
  %0 = scf.parallel (%p) = (%n) to (%n) step (%n) init (%i) -> i32 { scf.reduce(%i : i32) } // error: needs a region for each value
  scf.forall (%p) in (4) { } {mapping = [#gpu.thread<x>, #gpu.thread<y>]} // error: must match op rank
  scf.execute_region { cf.br ^b(%i : i32) ^b(%p: f32): scf.yield } // error: operands for successor #0
  scf.execute_region { ^a: cf.br ^a } // error: entry block
  scf.execute_region { cf.cond_br %c, ^a, ^b ^a: %p = arith.addi %i, %i : i32 cf.br ^b ^b: %q = arith.addi %p, %p : i32 scf.yield } // error: does not dominate
  scf.execute_region { cf.switch %i : i32, [default: ^a, 1: ^a(%i : i32)] ^a: scf.yield } // error: operands for successor #1
  %0 = affine.apply affine_map<(i) -> (i * i)>(%n) // error: non-affine
  %0 = affine.apply affine_map<(i)[s] -> (i + s)>(%n, %n) // error: takes 1 dimension(s) and 1 symbol(s)
  %0 = affine.apply affine_map<(i) -> (i, j)>(%n) // error: undeclared identifier 'j'
  %0 = affine.apply affine_map<(i) -> (i, i)>(%n) // error: must produce one value
  %0 = affine.load %m[%n] : memref<4x6xf32> // error: incorrect number of indices
  affine.for %p = 0 to affine_map<() -> (1, 2)>() { } // error: needs 'min'
  affine.for %p = 0 to 4 step -1 { } // error: positive step
  affine.parallel (%p, %q) = (0) to (4) { } // error: needs bounds for each
  %0 = affine.parallel (%p) = (0) to (4) reduce ("addi") -> f32 { affine.yield %f : f32 } // error: cannot apply 'addi'
  %0:2 = affine.delinearize_index %n into (2, 0) : index, index // error: non-positive
  %0 = memref.alloc() : memref<?xf32> // error: needs a size for each
  %0 = memref.alloc() : memref<4xf32, strided<[1, 1]>> // error: same rank
  %0 = memref.get_global @table : memref<5xi32> // error: needs results of types (memref<4xi32>)
  memref.store %f, %m[%n, %n, %n] : memref<4x6xf32> // error: incorrect number of indices
  memref.copy %a, %m : memref<8xf32> to memref<4x6xf32> // error: same shape
  %0 = memref.atomic_rmw addi %f, %a[%n] : (f32, memref<8xf32>) -> f32 // error: cannot apply 'addi'
  %0 = memref.generic_atomic_rmw %x[] : memref<i32> { ^b(%p: i32): memref.store %p, %y[] : memref<i32> memref.atomic_yield %p : i32 } // error: side effects
  %0 = memref.dim %x, %n : memref<i32> // error: has dimensions
  %0 = memref.cast %a : memref<8xf32> to memref<9xf32> // error: cast incompatible
  %0 = memref.cast %s : memref<4x6xf32, strided<[12, 2]>> to memref<?x?xf32> // error: cast incompatible
  %0 = memref.subview %m[1, 0] [2, 3] [1, 1] : memref<4x6xf32> to memref<2x3xf32> // error: 'memref<2x3xf32, strided<[6, 1], offset: 6>>' or a rank-reduced
  %0 = memref.subview %m[%n, 0] [1, 6] [1, 1] : memref<4x6xf32> to memref<6xf32> // error: offset: ?
  %0 = memref.subview %m[0, 4] [1, 3] [1, 1] : memref<4x6xf32> to memref<3xf32, strided<[1], offset: 4>> // error: out-of-bounds
  %0 = memref.subview %m[0] [1] [1] : memref<4x6xf32> to memref<1xf32> // error: expected 2 value(s) for 'offsets'
  %0 = memref.reinterpret_cast %a to offset: [1], sizes: [4], strides: [1] : memref<8xf32> to memref<4xf32> // error: offset: 1
  %0 = memref.collapse_shape %m [[0, 1]] : memref<4x6xf32> into memref<25xf32> // error: product of its group
  %0 = memref.collapse_shape %s [[0, 1]] : memref<4x6xf32, strided<[12, 2]>> into memref<24xf32> // error: strided<[2]>
  %0 = memref.expand_shape %a [[1, 0]] output_shape [2, 4] : memref<8xf32> into memref<2x4xf32> // error: contiguous
  %0 = memref.transpose %m (i, j) -> (j, i) : memref<4x6xf32> to memref<6x4xf32> // error: strided<[1, 6]>
  %0 = memref.view %a[%n][] : memref<8xf32> to memref<2xi32> // error: memref of 'i8'
  %0:2 = memref.extract_strided_metadata %a : memref<8xf32> -> memref<f32>, index // error: needs results of types
  vector.print %a : memref<8xf32> // our error: printMemrefF32
  %0 = vector.broadcast %v : vector<4xf32> to vector<8xf32> // error: cannot broadcast
  %0 = vector.from_elements %f : vector<2xf32> // error: has 1 element(s)
  %0 = vector.extract %v[4] : f32 from vector<4xf32> // error: has position 4
  %0 = vector.extract %w[0] : f32 from vector<2x4xf32> // error: to have the shape [4]
  %0 = vector.insert %i, %v[0] : i32 into vector<4xf32> // error: the elements of 'dest'
  %0 = vector.extract_strided_slice %v {offsets = [3], sizes = [2], strides = [1]} : vector<4xf32> to vector<2xf32> // error: runs out
  %0 = vector.insert_strided_slice %v, %w {offsets = [2, 0], strides = [1]} : vector<4xf32> into vector<2x4xf32> // error: runs out
  %0 = vector.shuffle %v, %v [8] : vector<4xf32>, vector<4xf32> // error: indices below 8
  %0 = vector.bitcast %v : vector<4xf32> to vector<4xi16> // error: same bits
  %0 = vector.shape_cast %w : vector<2x4xf32> to vector<6xf32> // error: same number
  %0 = vector.transpose %w, [0, 0] : vector<2x4xf32> to vector<2x2xf32> // error: different dimensions
  %0 = vector.reduction <xor>, %v : vector<4xf32> into f32 // error: cannot combine
  %0 = vector.multi_reduction <add>, %w, %v [1] : vector<2x4xf32> to vector<4xf32> // error: to have the shape [2]
  %0 = vector.constant_mask [5] : vector<4xi1> // error: beyond
  vector.mask %k { %0 = vector.reduction <add>, %v : vector<4xf32> into f32 vector.yield } : vector<4xi1> // error: must yield the results
  %0 = vector.load %s[%n, %n] : memref<4x6xf32, strided<[12, 2]>>, vector<4xf32> // error: unit stride
  %0 = vector.load %a[%n] : memref<8xf32>, vector<4xi32> // error: same elements
  %0 = vector.transfer_read %a[%n], %f, %k : memref<8xf32>, vector<2xf32> // error: needs a mask of shape [2]
  %0 = vector.transfer_read %a[%n], %f {permutation_map = affine_map<(i) -> (i + 1)>} : memref<8xf32>, vector<2xf32> // error: picks dimensions
  %0 = gpu.all_reduce %f {} : (f32) -> f32 // error: either an op attribute or a non-empty body
  %0 = gpu.all_reduce %f { ^b(%p: f32, %q: f32): gpu.yield %f : f32 } : (f32) -> f32 // error: defined outside the region
  %0 = gpu.subgroup_reduce add %f cluster(size = 3) : (f32) -> f32 // error: powers of two
  gpu.wait async // error: needs to be named
  gpu.launch_func @a::@b blocks in (%n, %n, %n) threads in (%n, %n, %n) // error: 'gpu.container_module'
  gpu.launch blocks(%p) in (%q = %n) threads(%r) in (%t = %n) { gpu.terminator } // error: three ids
  acc.parallel if(%c) if(%c) { acc.yield } // error: at most once
  acc.parallel dataOperands(%x : memref<i32>) { acc.yield } // our error: expect data entry
  acc.parallel private(%x : memref<i32>) { acc.yield } // our error: 'acc.private' with a recipe
  acc.parallel num_gangs({%i : i32, %i : i32, %i : i32, %i : i32}) { acc.yield } // error: 'numGangs'
  acc.loop control(%p : index) = (%n : index) to (%n : index) step (%n : index) { acc.yield } // error: at least one of auto
  acc.loop gang control(%p : index) = (%n : index) to (%n : index) step (%n : index) { acc.yield } attributes {seq = [#acc.device_type<none>]} // error: cannot appear with seq
  %0 = acc.copyin varPtr(%x : memref<i32>) -> memref<f32> // error: host and device variables
  %0 = acc.bounds lowerbound(%n : index) // error: extent or upperbound
  acc.atomic.write %x = %f : memref<i32>, f32 // error: must dereference
  acc.compute_region launch(%p = %n) { acc.yield } // error: 'acc.par_width'
  %0 = acc.par_width par_dim(#acc.par_dim<block_x>) acc.compute_region launch(%p = %0, %q = %0) { acc.yield } // error: two widths
  acc.compute_region { vector.print %i : i32 } // error: defined outside the region
  scf.forall (%p) in (4) { } {acc.par_dims = #acc<par_dims[thread_x, thread_x]>} // error: names a dimension twice
  scf.forall (%p) in (4) { } {acc.par_dims = #acc<par_dims[thread_w]>} // error: expected one of sequential
  scf.forall (%p) in (4) { } {acc.par_dims = [1]} // our error: to be an #acc<par_dims
  scf.forall (%p) in (4) { scf.forall (%q) in (4) { } {acc.par_dims = #acc<par_dims[thread_x]>} } {acc.par_dims = #acc<par_dims[thread_x]>} // error: only lower
  scf.forall (%p) in (4) { scf.forall (%q) in (4) { } {acc.par_dims = #acc<par_dims[block_x]>} } {acc.par_dims = #acc<par_dims[block_y, thread_y]>} // error: only lower
  gangplank.replicate #acc<par_dims[thread_x]> { gangplank.yield } // error: needs region arguments of types (index, index)
  omp.target map_entries(%x -> %p : memref<i32>) { omp.terminator } // error: not a map entry
  %0 = omp.map.info var_ptr(%x : memref<i32>, i32) map_clauses(from) capture(ByRef) -> memref<i32> omp.target_enter_data map_entries(%0 : memref<i32>) // error: only to and alloc
  %0 = omp.map.info var_ptr(%x : memref<i32>, i32) map_clauses(tofro) capture(ByRef) -> memref<i32> // our error: did you mean 'tofrom'?
  omp.parallel reduction(@own %x -> %p : memref<i32>) { omp.terminator } // error: to name a 'omp.declare_reduction'
  omp.parallel { omp.terminator } {omp.composite} // error: outside a composite construct
  omp.parallel { omp.teams { omp.terminator } omp.terminator } // error: nested inside of omp.target
  omp.wsloop { } // error: exactly one nested op
  omp.loop_nest (%p) : index = (%n) to (%n) step (%n) { omp.yield } // error: to be a loop wrapper
  omp.wsloop { omp.simd { omp.loop_nest (%p) : index = (%n) to (%n) step (%n) { omp.yield } } } // error: 'omp.composite' attribute missing
  omp.simd { omp.simd { omp.loop_nest (%p) : index = (%n) to (%n) step (%n) { omp.yield } } {omp.composite} } {omp.composite} // error: cannot wrap
  omp.wsloop { omp.loop_nest (%p) : index = (%n) to (%n) step (%n) collapse(2) { omp.yield } } // error: cannot collapse 2
  omp.atomic.write %x = %i hint(contended, uncontended) : memref<i32>, i32 // error: contradict
  omp.atomic.capture { omp.atomic.read %y = %x : memref<i32>, memref<i32>, i32 omp.atomic.write %y = %i : memref<i32>, i32 } // error: the variable that it changes
  return
}
func.func @public() // error: cannot have public visibility
func.func @gives() -> i32 { return } // error: needs operands of types (i32), but has ()
func.func @empty() { } // error: empty block
func.func @outer() { func.func private @inner() return } // error: belongs in a module
func.func private @shape(vector<0xf32>) // error: positive sizes
func.func private @shape(memref<4f32>) // error: expected 'x'
func.func private @shape(memref<4xtuple<>>) // error: invalid memref element type
func.func private @shape(!missing) // error: undefined symbol alias id 'missing'
func.func private @shape(!gpu.token) // error: unknown type 'gpu.token'
func.func private @keys() attributes {a = 1, a = 2} // error: duplicate key 'a'
func.func private @text() attributes {a = "\q"} // error: unknown escape
func.func private @text() attributes {a = "open} // error: to end this string
"other.op"() : () -> () // our error: --allow-unregistered-dialect
memref.global @sized : memref<?xi32> = uninitialized // error: static shaped
"memref.global"() <{sym_name = "g", type = memref<2xi32>, initial_value = dense<1> : tensor<3xi32>}> : () -> () // error: elements of the shape
gpu.module @m { gpu.func @k() -> i32 kernel { %0 = arith.constant 0 : i32 gpu.return %0 : i32 } } // error: void return type
gpu.module @m { gpu.func @k() workgroup(%p : memref<1xi32, #gpu.address_space<private>>) { gpu.return } } // error: memory space workgroup
gpu.module @m { gpu.func @k() { func.return } } // error: expects parent op 'func.func'
module attributes {dlti.map = #dlti.map<"a" = 1, "a" = 2>} { } // error: repeated DLTI key: "a"
module attributes {dlti.map = #dlti.map<"" = 1>} { } // error: empty string
module attributes {dlti.dl_spec = #dlti.dl_spec<index = 16>} { } // our error: 32 or 64
module attributes {dlti.target_system_spec = #dlti.target_system_spec<"GPU" = 1>} { } // error: must be a #dlti.target_device_spec
module attributes {spirv.target_env = #spirv.vce<v1.0, [], []>} { } // error: to be a #spirv.target_env
module attributes {a = #spirv.vce<v1.9, [], []>} { } // error: unknown version
module attributes {a = #spirv.vce<v1.0, [Flaot16], []>} { } // error: did you mean 'Float16'?
module attributes {a = #spirv.resource_limits<subgroup_sise = 4>} { } // error: did you mean 'subgroup_size'?
