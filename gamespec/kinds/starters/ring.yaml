# A team of cars on a ring road. Edit it, then run `gamespec verify`, `solve` or `compare` on this file.
kind: ring
description: Two cars change lanes to keep their mean speed up.

params:
  n: 2  # change it for a single run with --set n=3

lanes: 2
length: 6  # cells in a lane; the last leads back to the first
max_speed: 2  # cells a step

# A count starts the cars at rest in random cells. A list places them:
# cars:
#   - {lane: 0, position: 0}
#   - {lane: 0, position: 2, max_speed: 1}
cars: n

collision_reward: -10  # to every car when two steer into one cell, which ends the stage
horizon: 10  # the most steps in a stage
