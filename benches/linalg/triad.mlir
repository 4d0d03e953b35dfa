func.func private @triad(%s: f32, %b: tensor<?xf32>, %c: tensor<?xf32>, %a: tensor<?xf32>) -> tensor<?xf32> {
  %result = linalg.map ins(%b, %c : tensor<?xf32>, tensor<?xf32>) outs(%a : tensor<?xf32>)
    (%bi: f32, %ci: f32, %unused: f32) {
      %product = arith.mulf %s, %ci fastmath<contract> : f32
      %sum = arith.addf %bi, %product fastmath<contract> : f32
      linalg.yield %sum : f32
    }
  return %result : tensor<?xf32>
}
