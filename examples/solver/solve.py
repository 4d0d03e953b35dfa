import numpy as np

import gangplank

program = gangplank.load("solver.gpk")

# One edge of the plate is hot.
plate = np.zeros((15, 15), np.float32)
plate[0] = 100

sweeps = program.call("solve", plate, 0.01)
print(f"{sweeps} sweeps, and the centre is at {plate[7, 7]:.1f}")
