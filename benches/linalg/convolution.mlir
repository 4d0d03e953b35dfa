func.func private @convolution(%image: tensor<?x?xf32>, %filter: tensor<?x?xf32>, %out: tensor<?x?xf32>)
    -> tensor<?x?xf32> {
  %result = linalg.conv_2d ins(%image, %filter : tensor<?x?xf32>, tensor<?x?xf32>) outs(%out : tensor<?x?xf32>)
      -> tensor<?x?xf32>
  return %result : tensor<?x?xf32>
}
