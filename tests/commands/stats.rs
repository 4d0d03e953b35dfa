//! What crosses to the device, and how often.

use crate::{main_with, stats};

#[test]
fn inputs_go_up_once_and_launches_share_a_submit() {
    let stats = stats(&main_with(
        "%one = arith.constant 1.0 : f32
         %c100 = arith.constant 100 : index
         %b = memref.alloc() : memref<8xf32>
         scf.for %i = %c0 to %c8 step %c1 {
           memref.store %one, %a[%i] : memref<8xf32>
           memref.store %one, %b[%i] : memref<8xf32>
         }
         scf.for %round = %c0 to %c100 step %c1 {
           scf.parallel (%i) = (%c0) to (%c8) step (%c1) {
             %x = memref.load %a[%i] : memref<8xf32>
             %y = memref.load %b[%i] : memref<8xf32>
             %sum = arith.addf %x, %y : f32
             memref.store %sum, %b[%i] : memref<8xf32>
           }
         }
         %x = memref.load %a[%c1] : memref<8xf32>
         %y = memref.load %b[%c1] : memref<8xf32>
         vector.print %x : f32
         vector.print %y : f32",
    ));
    let counts = ["launches", "submits", "bytes_uploaded", "bytes_downloaded"]
        .map(|key| stats[key].as_u64());
    assert_eq!(counts, [100, 1, 64, 32].map(Some), "{stats:#}");
    assert_eq!(stats["backend"], "vulkan");
    assert!(
        stats["kernels"][0]["seconds"]
            .as_f64()
            .is_some_and(|seconds| seconds > 0.0),
        "{stats:#}"
    );
}

#[test]
fn explicit_copies_cross_once_and_outputs_are_not_uploaded() {
    let stats = stats(&main_with(
        "%one = arith.constant 1.0 : f32
         memref.store %one, %a[%c1] : memref<8xf32>
         %in = acc.copyin varPtr(%a : memref<8xf32>) -> memref<8xf32>
         %ones = gpu.alloc () : memref<8xf32>
         %out = memref.alloc() : memref<8xf32>
         gpu.memset %ones, %one : memref<8xf32>, f32
         scf.for %round = %c0 to %c8 step %c1 {
           scf.parallel (%i) = (%c0) to (%c8) step (%c1) {
             %x = memref.load %in[%i] : memref<8xf32>
             %y = memref.load %ones[%i] : memref<8xf32>
             %sum = arith.addf %x, %y : f32
             memref.store %sum, %out[%i] : memref<8xf32>
           }
           memref.copy %out, %in : memref<8xf32> to memref<8xf32>
         }
         acc.copyout accPtr(%in : memref<8xf32>) to varPtr(%a : memref<8xf32>)
         %x = memref.load %a[%c1] : memref<8xf32>
         %nine = arith.constant 9.0 : f32
         %is_right = arith.cmpf oeq, %x, %nine : f32
         cf.assert %is_right, \"eight rounds each add one\"",
    ));
    let counts = ["launches", "submits", "bytes_uploaded", "bytes_downloaded"]
        .map(|key| stats[key].as_u64());
    assert_eq!(counts, [8, 1, 32, 32].map(Some), "{stats:#}");
}
