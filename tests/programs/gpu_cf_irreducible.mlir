// A loop with two entries, a switch, early returns and stack slots in device functions, with affine loops and a barrier after the threads have parted.

// Collatz steps until 1, or -1 on passing 1000. Odd and even numbers enter the loop at different blocks.
func.func private @steps(%start: i32) -> i32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c3 = arith.constant 3 : i32
  %limit = arith.constant 1000 : i32
  %count = memref.alloca() : memref<i32>
  memref.store %c0, %count[] : memref<i32>
  %low = arith.trunci %start : i32 to i1
  cf.cond_br %low, ^odd(%start : i32), ^even(%start : i32)
^odd(%n: i32):
  %so_far = memref.load %count[] : memref<i32>
  %done = arith.cmpi eq, %n, %c1 : i32
  cf.cond_br %done, ^finished, ^grow
^finished:
  return %so_far : i32
^grow:
  %triple = arith.muli %n, %c3 : i32
  %grown = arith.addi %triple, %c1 : i32
  %more = arith.addi %so_far, %c1 : i32
  memref.store %more, %count[] : memref<i32>
  %large = arith.cmpi sgt, %grown, %limit : i32
  cf.cond_br %large, ^gave_up, ^even(%grown : i32)
^gave_up:
  %none = arith.constant -1 : i32
  return %none : i32
^even(%m: i32):
  %half = arith.shrui %m, %c1 : i32
  %old = memref.load %count[] : memref<i32>
  %new = arith.addi %old, %c1 : i32
  memref.store %new, %count[] : memref<i32>
  %last_bits = arith.andi %half, %c3 : i32
  cf.switch %last_bits : i32, [default: ^even(%half : i32), 1: ^odd(%half : i32), 3: ^odd(%half : i32)]
}

// The sum of three neighbours, wrapping around.
func.func private @window(%steps: memref<40xi32, #gpu.address_space<workgroup>>, %at: index) -> i32 {
  %zero = arith.constant 0 : i32
  %sum = affine.for %k = -1 to 2 iter_args(%so_far = %zero) -> i32 {
    %x = affine.load %steps[(%k + symbol(%at)) mod 40] : memref<40xi32, #gpu.address_space<workgroup>>
    %next = arith.addi %so_far, %x : i32
    affine.yield %next : i32
  }
  return %sum : i32
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c40 = arith.constant 40 : index
  %out = memref.alloc() : memref<40xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%t, %y, %z) in (%sx = %c40, %sy = %c1, %sz = %c1)
             workgroup(%steps : memref<40xi32, #gpu.address_space<workgroup>>) {
    %number = arith.addi %t, %c1 : index
    %start = arith.index_cast %number : index to i32
    %own = func.call @steps(%start) : (i32) -> i32
    memref.store %own, %steps[%t] : memref<40xi32, #gpu.address_space<workgroup>>
    gpu.barrier
    %kind = arith.remui %t, %c3 : index
    %value = scf.index_switch %kind -> i32
    case 0 {
      scf.yield %own : i32
    }
    case 2 {
      %sum = func.call @window(%steps, %t) : (memref<40xi32, #gpu.address_space<workgroup>>, index) -> i32
      scf.yield %sum : i32
    }
    default {
      %square = arith.muli %own, %own : i32
      scf.yield %square : i32
    }
    memref.store %value, %out[%t] : memref<40xi32>
    gpu.terminator
  }
  %values = vector.load %out[%c0] : memref<40xi32>, vector<40xi32>
  vector.print %values : vector<40xi32>
  return
}
