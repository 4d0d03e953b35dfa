func.func private @saxpy(%a: f32, %x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %result = linalg.map ins(%x, %y : tensor<?xf32>, tensor<?xf32>) outs(%y : tensor<?xf32>)
    (%xi: f32, %yi: f32, %unused: f32) {
      %product = arith.mulf %a, %xi fastmath<contract> : f32
      %sum = arith.addf %product, %yi fastmath<contract> : f32
      linalg.yield %sum : f32
    }
  return %result : tensor<?xf32>
}
