// Host control flow: loops that swap their values, switches, branches, recursion, indirect calls and affine loops.
func.func @fibonacci(%n: i32) -> i32 {
  %one = arith.constant 1 : i32
  %small = arith.cmpi sle, %n, %one : i32
  cf.cond_br %small, ^done(%n : i32), ^recurse
^recurse:
  %a = arith.subi %n, %one : i32
  %b = arith.subi %a, %one : i32
  %x = call @fibonacci(%a) : (i32) -> i32
  %y = call @fibonacci(%b) : (i32) -> i32
  %sum = arith.addi %x, %y : i32
  cf.br ^done(%sum : i32)
^done(%result: i32):
  return %result : i32
}

func.func @negate(%n: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %negated = arith.subi %zero, %n : i32
  return %negated : i32
}

func.func @classify(%flag: i8) -> i32 {
  %ten = arith.constant 10 : i32
  %twenty = arith.constant 20 : i32
  cf.switch %flag : i8, [default: ^pair(%ten, %ten : i32, i32), -3: ^pair(%twenty, %ten : i32, i32), 5: ^one(%twenty : i32)]
^pair(%a: i32, %b: i32):
  %difference = arith.subi %a, %b : i32
  return %difference : i32
^one(%c: i32):
  return %c : i32
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c7 = arith.constant 7 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %twelve = arith.constant 12 : i32

  %rotated:3 = scf.for %i = %c0 to %c7 step %c1 iter_args(%a = %zero, %b = %one, %c = %twelve) -> (i32, i32, i32) {
    scf.yield %b, %c, %a : i32, i32, i32
  }
  vector.print %rotated#0 : i32
  vector.print %rotated#2 : i32

  %low = arith.constant -5 : i8
  %high = arith.constant 100 : i8
  %step = arith.constant 20 : i8
  scf.for %i = %low to %high step %step : i8 {
    vector.print %i : i8 punctuation <comma>
  }
  %top = arith.constant 200 : i8
  scf.for unsigned %i = %high to %top step %step : i8 {
    vector.print %i : i8 punctuation <comma>
  }
  vector.print str "end\n"

  %x = arith.constant 1071 : i32
  %y = arith.constant 462 : i32
  %gcd:2 = scf.while (%a = %x, %b = %y) : (i32, i32) -> (i32, i32) {
    %more = arith.cmpi ne, %b, %zero : i32
    scf.condition(%more) %b, %a : i32, i32
  } do {
  ^bb0(%divisor: i32, %dividend: i32):
    %rest = arith.remsi %dividend, %divisor : i32
    scf.yield %divisor, %rest : i32, i32
  }
  vector.print %gcd#1 : i32

  %f = constant @fibonacci : (i32) -> i32
  %g = constant @negate : (i32) -> i32
  scf.for %i = %c0 to %c3 step %c1 {
    %first = arith.cmpi eq, %i, %c0 : index
    %callee = arith.select %first, %f, %g : (i32) -> i32
    %argument = scf.index_switch %i -> i32
    case 1 { scf.yield %x : i32 }
    case 2 { scf.yield %y : i32 }
    default { scf.yield %twelve : i32 }
    %value = func.call_indirect %callee(%argument) : (i32) -> i32
    vector.print %value : i32
  }

  %minus3 = arith.constant -3 : i8
  %five = arith.constant 5 : i8
  %k0 = call @classify(%minus3) : (i8) -> i32
  %k1 = call @classify(%five) : (i8) -> i32
  %k2 = call @classify(%high) : (i8) -> i32
  %kinds = vector.from_elements %k0, %k1, %k2 : vector<3xi32>
  vector.print %kinds : vector<3xi32>

  %last = scf.execute_region -> i32 {
    cf.br ^loop(%zero, %one : i32, i32)
  ^loop(%a: i32, %b: i32):
    %next = arith.addi %a, %b : i32
    %more = arith.cmpi slt, %next, %x : i32
    cf.cond_br %more, ^loop(%b, %next : i32, i32), ^exit
  ^exit:
    scf.yield %a : i32
  }
  vector.print %last : i32

  %table = memref.alloca() : memref<4x8xindex>
  %total = affine.for %i = max affine_map<()[s] -> (s - 9, 1)>()[%c7] to min affine_map<()[s] -> (s * 5, 30)>()[%c7] step 3
      iter_args(%sum = %c0) -> index {
    %mixed = affine.apply affine_map<(d) -> ((d - 11) floordiv 4 + (d - 11) mod 5 + (d - 11) ceildiv 3 + 9)>(%i)
    affine.store %mixed, %table[%i floordiv 8, %i mod 8] : memref<4x8xindex>
    %kept = affine.if affine_set<(d)[s] : (d - s >= 0, d mod 2 == 0)>(%i)[%c7] -> index {
      %stored = affine.load %table[%i floordiv 8, %i mod 8] : memref<4x8xindex>
      affine.yield %stored : index
    } else {
      %least = affine.min affine_map<(d) -> (d, 5)>(%i)
      affine.yield %least : index
    }
    %next = arith.addi %sum, %kept : index
    affine.yield %next : index
  }
  vector.print %total : index
  %parts:3 = affine.delinearize_index %total into (%c3, 4) : index, index, index
  %again = affine.linearize_index [%parts#2, %parts#1, %parts#0] by (4, %c3, %c7) : index
  vector.print %again : index
  return
}
