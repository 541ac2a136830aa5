name: ring-small
description: Three cars start anywhere on a short two-lane ring.
source: After Laumonier and Chaib-draa (ECAI 2006); the speed rule, penalty and sizes are this project's.
kind: ring
lanes: 2
length: 5
max_speed: 2
cars: 3
collision_reward: -10
horizon: 10
expect:  # from an independent implementation, with SciPy's HiGHS
  verdict: symmetric
  states: 2820
  egalitarian: 15.944444
  minimax: -7.518320
  k: 0
