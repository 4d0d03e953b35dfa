#i = affine_map<(i, j) -> (i)>
#j = affine_map<(i, j) -> (j)>
!bodies = tensor<?xf32>

func.func private @nbody(%x: !bodies, %y: !bodies, %z: !bodies, %mass: !bodies, %ax: !bodies, %ay: !bodies, %az: !bodies)
    -> (!bodies, !bodies, !bodies) {
  %zero = arith.constant 0.0 : f32
  %softening = arith.constant 0.01 : f32
  %x0 = linalg.fill ins(%zero : f32) outs(%ax : !bodies) -> !bodies
  %y0 = linalg.fill ins(%zero : f32) outs(%ay : !bodies) -> !bodies
  %z0 = linalg.fill ins(%zero : f32) outs(%az : !bodies) -> !bodies
  %a:3 = linalg.generic {indexing_maps = [#i, #i, #i, #j, #j, #j, #j, #i, #i, #i], iterator_types = ["parallel", "reduction"]}
      ins(%x, %y, %z, %x, %y, %z, %mass : !bodies, !bodies, !bodies, !bodies, !bodies, !bodies, !bodies)
      outs(%x0, %y0, %z0 : !bodies, !bodies, !bodies) {
  ^bb0(%xi: f32, %yi: f32, %zi: f32, %xj: f32, %yj: f32, %zj: f32, %mj: f32, %sx: f32, %sy: f32, %sz: f32):
    %dx = arith.subf %xj, %xi : f32
    %dy = arith.subf %yj, %yi : f32
    %dz = arith.subf %zj, %zi : f32
    %dx2 = arith.mulf %dx, %dx fastmath<contract> : f32
    %dy2 = arith.mulf %dy, %dy fastmath<contract> : f32
    %dz2 = arith.mulf %dz, %dz fastmath<contract> : f32
    %with_x = arith.addf %softening, %dx2 fastmath<contract> : f32
    %with_y = arith.addf %with_x, %dy2 fastmath<contract> : f32
    %r2 = arith.addf %with_y, %dz2 fastmath<contract> : f32
    %inverse = math.rsqrt %r2 : f32
    %inverse2 = arith.mulf %inverse, %inverse : f32
    %inverse3 = arith.mulf %inverse2, %inverse : f32
    %pull = arith.mulf %mj, %inverse3 : f32
    %fx = arith.mulf %dx, %pull fastmath<contract> : f32
    %fy = arith.mulf %dy, %pull fastmath<contract> : f32
    %fz = arith.mulf %dz, %pull fastmath<contract> : f32
    %tx = arith.addf %sx, %fx fastmath<contract> : f32
    %ty = arith.addf %sy, %fy fastmath<contract> : f32
    %tz = arith.addf %sz, %fz fastmath<contract> : f32
    linalg.yield %tx, %ty, %tz : f32, f32, f32
  } -> (!bodies, !bodies, !bodies)
  return %a#0, %a#1, %a#2 : !bodies, !bodies, !bodies
}
