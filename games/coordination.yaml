name: coordination
description: The goals lie in opposite corners, so the two paths have to cross.
source: Jacq, Perolat, Geist and Pietquin, Foolproof Cooperative Learning (ACML 2020)
kind: grid
players: [A, B]
map: |
  b.a
  ...
  A.B
cells:
  a: {reward: 100, only: A}
  b: {reward: 100, only: B}
move_reward: -1
horizon: 30
expect:  # from an independent implementation, with SciPy's HiGHS
  verdict: symmetric
  states: 57
  egalitarian: 96
  minimax: 0
