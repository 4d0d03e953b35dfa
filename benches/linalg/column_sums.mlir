// iree-compile: --iree-dispatch-creation-enable-split-reduction
func.func private @column_sums(%a: tensor<?x?xf32>, %sums: tensor<?xf32>) -> tensor<?xf32> {
  %zero = arith.constant 0.0 : f32
  %zeros = linalg.fill ins(%zero : f32) outs(%sums : tensor<?xf32>) -> tensor<?xf32>
  %result = linalg.reduce { arith.addf } ins(%a : tensor<?x?xf32>) outs(%zeros : tensor<?xf32>) dimensions = [0]
  return %result : tensor<?xf32>
}
