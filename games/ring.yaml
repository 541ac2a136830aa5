name: ring
description: Three cars on three lanes, where each can have a lane to itself.
source: After Laumonier and Chaib-draa (ECAI 2006); the speed rule, penalty and sizes are this project's.
kind: ring
lanes: 3
length: 7
max_speed: 5
cars: 3
collision_reward: -10
horizon: 10
expect:  # from an independent implementation, with SciPy's HiGHS
  verdict: symmetric
  states: 226422
  egalitarian: 40
  k: 0
