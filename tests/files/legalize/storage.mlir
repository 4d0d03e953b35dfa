// RUN: gangplank opt %s --target webgpu --emulate-storage --canonicalize | FileCheck %s

gpu.module @m {
  // CHECK: memref.global "private" constant @table : memref<2xi32> = dense<[67305985, 255]>
  memref.global "private" constant @table : memref<5xi8> = dense<[1, 2, 3, 4, -1]>

  // A byte is stored without disturbing its neighbours.
  // CHECK-LABEL: gpu.func @bytes
  // CHECK: %[[WORDS:.*]] = gangplank.binding 0 : memref<?xi32>
  // CHECK: memref.atomic_rmw andi %{{.*}}, %[[WORDS]]
  // CHECK-NEXT: memref.atomic_rmw ori %{{.*}}, %[[WORDS]]
  gpu.func @bytes(%unused: memref<?xi8>) kernel {
    %i = gpu.thread_id x
    %table = memref.get_global @table : memref<5xi8>
    %out = gangplank.binding 0 : memref<?xi8>
    %v = memref.load %table[%i] : memref<5xi8>
    memref.store %v, %out[%i] : memref<?xi8>
    gpu.return
  }

  // CHECK-LABEL: gpu.func @doubles
  // CHECK: gangplank.parameter {{.*}} : i32
  // CHECK: gangplank.parameter {{.*}} high : i32
  // CHECK-COUNT-2: memref.store {{.*}} : memref<?xi32>
  gpu.func @doubles(%unused: memref<?xf64>, %also_unused: f64) kernel {
    %i = gpu.thread_id x
    %out = gangplank.binding 0 : memref<?xf64>
    %v = gangplank.parameter #gangplank.expr<"argument(1)"> : f64
    memref.store %v, %out[%i] : memref<?xf64>
    gpu.return
  }
}
