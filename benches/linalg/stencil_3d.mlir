func.func private @stencil_3d(%a: tensor<?x?x?xf32>, %b: tensor<?x?x?xf32>) -> tensor<?x?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %six = arith.constant 6.0 : f32
  %all_planes = tensor.dim %a, %c0 : tensor<?x?x?xf32>
  %planes = arith.subi %all_planes, %c2 : index
  %all_rows = tensor.dim %a, %c1 : tensor<?x?x?xf32>
  %rows = arith.subi %all_rows, %c2 : index
  %all_columns = tensor.dim %a, %c2 : tensor<?x?x?xf32>
  %columns = arith.subi %all_columns, %c2 : index
  %front = tensor.extract_slice %a[0, 1, 1] [%planes, %rows, %columns] [1, 1, 1]
      : tensor<?x?x?xf32> to tensor<?x?x?xf32>
  %rear = tensor.extract_slice %a[2, 1, 1] [%planes, %rows, %columns] [1, 1, 1]
      : tensor<?x?x?xf32> to tensor<?x?x?xf32>
  %north = tensor.extract_slice %a[1, 0, 1] [%planes, %rows, %columns] [1, 1, 1]
      : tensor<?x?x?xf32> to tensor<?x?x?xf32>
  %south = tensor.extract_slice %a[1, 2, 1] [%planes, %rows, %columns] [1, 1, 1]
      : tensor<?x?x?xf32> to tensor<?x?x?xf32>
  %west = tensor.extract_slice %a[1, 1, 0] [%planes, %rows, %columns] [1, 1, 1]
      : tensor<?x?x?xf32> to tensor<?x?x?xf32>
  %east = tensor.extract_slice %a[1, 1, 2] [%planes, %rows, %columns] [1, 1, 1]
      : tensor<?x?x?xf32> to tensor<?x?x?xf32>
  %centre = tensor.extract_slice %a[1, 1, 1] [%planes, %rows, %columns] [1, 1, 1]
      : tensor<?x?x?xf32> to tensor<?x?x?xf32>
  %empty = tensor.empty(%planes, %rows, %columns) : tensor<?x?x?xf32>
  %inner = linalg.map
      ins(%front, %rear, %north, %south, %west, %east, %centre
          : tensor<?x?x?xf32>, tensor<?x?x?xf32>, tensor<?x?x?xf32>, tensor<?x?x?xf32>,
            tensor<?x?x?xf32>, tensor<?x?x?xf32>, tensor<?x?x?xf32>)
      outs(%empty : tensor<?x?x?xf32>)
    (%f: f32, %r: f32, %n: f32, %s: f32, %w: f32, %e: f32, %c: f32, %unused: f32) {
      %across = arith.addf %f, %r : f32
      %vertical = arith.addf %n, %s : f32
      %horizontal = arith.addf %w, %e : f32
      %four = arith.addf %across, %vertical : f32
      %sum = arith.addf %four, %horizontal fastmath<contract> : f32
      %scaled = arith.mulf %c, %six fastmath<contract> : f32
      %laplacian = arith.subf %sum, %scaled fastmath<contract> : f32
      linalg.yield %laplacian : f32
    }
  %result = tensor.insert_slice %inner into %b[1, 1, 1] [%planes, %rows, %columns] [1, 1, 1]
      : tensor<?x?x?xf32> into tensor<?x?x?xf32>
  return %result : tensor<?x?x?xf32>
}
