func.func private @stencil_2d(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %quarter = arith.constant 0.25 : f32
  %all_rows = tensor.dim %a, %c0 : tensor<?x?xf32>
  %rows = arith.subi %all_rows, %c2 : index
  %all_columns = tensor.dim %a, %c1 : tensor<?x?xf32>
  %columns = arith.subi %all_columns, %c2 : index
  %north = tensor.extract_slice %a[0, 1] [%rows, %columns] [1, 1]
      : tensor<?x?xf32> to tensor<?x?xf32>
  %south = tensor.extract_slice %a[2, 1] [%rows, %columns] [1, 1]
      : tensor<?x?xf32> to tensor<?x?xf32>
  %west = tensor.extract_slice %a[1, 0] [%rows, %columns] [1, 1]
      : tensor<?x?xf32> to tensor<?x?xf32>
  %east = tensor.extract_slice %a[1, 2] [%rows, %columns] [1, 1]
      : tensor<?x?xf32> to tensor<?x?xf32>
  %empty = tensor.empty(%rows, %columns) : tensor<?x?xf32>
  %inner = linalg.map
      ins(%north, %south, %west, %east
          : tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>)
      outs(%empty : tensor<?x?xf32>)
    (%n: f32, %s: f32, %w: f32, %e: f32, %unused: f32) {
      %vertical = arith.addf %n, %s : f32
      %horizontal = arith.addf %w, %e : f32
      %sum = arith.addf %vertical, %horizontal : f32
      %mean = arith.mulf %sum, %quarter : f32
      linalg.yield %mean : f32
    }
  %result = tensor.insert_slice %inner into %b[1, 1] [%rows, %columns] [1, 1]
      : tensor<?x?xf32> into tensor<?x?xf32>
  return %result : tensor<?x?xf32>
}
