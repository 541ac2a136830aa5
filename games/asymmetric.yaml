name: asymmetric
description: B starts between A and A's nearer goal, and A between B and its only one.
source: The map is from psycholab, by the authors of Foolproof Cooperative Learning; the rewards and horizon are this project's.
kind: grid
players: [A, B]
map: |
  a.b...ABa.
cells:
  a: {reward: 100, only: A}
  b: {reward: 100, only: B}
move_reward: -1
horizon: 30
expect:  # from an independent implementation, with SciPy's HiGHS
  verdict: asymmetric
  states: 34
  egalitarian: 94.039604
  minimax: 0
