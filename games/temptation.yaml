name: temptation
description: Every goal costs the other player, and the richer ones are a step further.
source: Jacq, Perolat, Geist and Pietquin, Foolproof Cooperative Learning (ACML 2020)
kind: grid
players: [A, B]
map: |
  sABs
  w..w
cells:
  s: {reward: 20, others: -10}
  w: {reward: 40, others: -20}
move_reward: -1
horizon: 30
expect:  # from an independent implementation, with SciPy's HiGHS
  verdict: symmetric
  states: 12
  egalitarian: 18
  minimax: 9
