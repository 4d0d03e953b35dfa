// RUN: gangplank opt %s --exit-loops-at-top | FileCheck %s

// CHECK: scf.while (%[[GOES_ON:[a-z0-9_]+]] = %[[TRUE:[a-z0-9_]+]], %[[CARRIED:[a-z0-9_]+]] = %[[START:[a-z0-9_]+]], %[[FOUND:[a-z0-9_]+]] ={{.*}}){{.*}}{
// CHECK:   scf.condition(%[[GOES_ON]]) %[[CARRIED]], %[[FOUND]]
// CHECK: } do {
// CHECK:   %[[PARENT:[a-z0-9_]+]] = memref.load %[[PARENTS:[a-z0-9_]+]][%[[NODE:[a-z0-9_]+]]]
// CHECK:   %[[AGAIN:[a-z0-9_]+]] = arith.cmpi ne, %[[PARENT]], %[[NODE]]
// CHECK:   %[[NEXT:[a-z0-9_]+]] = scf.if %[[AGAIN]]{{.*}}
// CHECK:   scf.yield %[[AGAIN]], %[[NEXT]], %[[PARENT]]
module attributes {dlti.target_system_spec = #dlti.target_system_spec<
    "GPU" = #dlti.target_device_spec<"workarounds" = "loop-exit">>} {
  gpu.module @m {
    func.func @root(%parents: memref<?xindex>, %start: index) -> index {
      %root = scf.while (%node = %start) : (index) -> index {
        %parent = memref.load %parents[%node] : memref<?xindex>
        %again = arith.cmpi ne, %parent, %node : index
        scf.condition(%again) %parent : index
      } do {
      ^bb0(%next: index):
        scf.yield %next : index
      }
      return %root : index
    }
  }
}
