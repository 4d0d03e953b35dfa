// Passes run in the order of their flags, which take one dash or two.
// RUN: gangplank opt %s -cse --inline=all --cse -dump-pass-pipeline 2>&1 >/dev/null | FileCheck %s --check-prefix=ORDER
// ORDER: builtin.module(cse,inline{all=true},cse)

// RUN: gangplank opt - --canonicalize < %s | FileCheck %s --check-prefix=FOLDED
// RUN: gangplank opt %s -p 'builtin.module(func.func(canonicalize))' | FileCheck %s --check-prefix=FOLDED
// RUN: gangplank opt %s -pass-pipeline='any(canonicalize)' -o %t/out.mlir && FileCheck %s --check-prefix=FOLDED < %t/out.mlir
// FOLDED: arith.constant 4 : i32
// FOLDED-NEXT: return

// RUN: gangplank opt %s -mlir-print-op-generic | FileCheck %s --check-prefix=GENERIC
// GENERIC: "arith.addi"

// RUN: gangplank opt %s --cse --canonicalize --mlir-print-ir-after-all --mlir-timing 2>&1 >/dev/null | FileCheck %s --check-prefix=TRACE
// TRACE: IR Dump After cse
// TRACE: arith.addi
// TRACE: IR Dump After canonicalize
// TRACE-NOT: arith.addi
// TRACE: ms ({{.*}}%) cse
// TRACE-NEXT: ms ({{.*}}%) canonicalize

// Bad usage is status 2, and says what would be right.
// RUN: exits 2 gangplank opt %s --canonicalise 2>&1 | FileCheck %s --check-prefix=TYPO
// RUN: exits 2 gangplank opt %s -p canonicalise 2>&1 | FileCheck %s --check-prefix=TYPO
// TYPO: canonicalize'
// RUN: exits 2 gangplank opt %s -p 'inline{al}' 2>&1 | FileCheck %s --check-prefix=OPTION
// OPTION: the pass 'inline' has no option 'al'; it has all
// RUN: exits 2 gangplank opt %s --inline=all=maybe 2>&1 | FileCheck %s --check-prefix=VALUE
// VALUE: takes true or false, not 'maybe'
// RUN: exits 2 gangplank opt %s -p 'func.func(cse' 2>&1 | FileCheck %s --check-prefix=SYNTAX
// SYNTAX: expected ',' or ')' at the end of the pipeline
// RUN: exits 2 gangplank opt %s -p 'scf.for(cse)' 2>&1 | FileCheck %s --check-prefix=NESTING
// NESTING: 'scf.for', which is not isolated from above
// RUN: exits 2 gangplank opt %s --target nonesuch

// Bad input is status 1, and leaves the output file as it was.
// RUN: echo kept > %t/kept && echo 'func.func' | exits 1 gangplank opt -o %t/kept && grep -qx kept %t/kept
// RUN: exits 1 gangplank opt %t/missing.mlir 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: can't read {{.*}}missing.mlir
// RUN: printf 'ML\xefR' | exits 1 gangplank opt 2>&1 | FileCheck %s --check-prefix=BYTECODE
// BYTECODE: is MLIR bytecode
// BYTECODE: mlir-opt FILE.mlirbc -o FILE.mlir

// A reader that has gone is no error.
// RUN: seq 20000 | sed 's/.*/func.func private @f&()/' | gangplank opt 2>%t/errors | head -c 1 && test ! -s %t/errors

func.func @four() -> i32 {
  %two = arith.constant 2 : i32
  %four = arith.addi %two, %two : i32
  return %four : i32
}
