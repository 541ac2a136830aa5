name: compromise
description: Each stands in the way of the other's goal, so one must step aside and wait.
source: Jacq, Perolat, Geist and Pietquin, Foolproof Cooperative Learning (ACML 2020)
kind: grid
players: [A, B]
map: |
  .#b#.#a#.
  ..A...B..
cells:
  a: {reward: 100, only: A}
  b: {reward: 100, only: B}
move_reward: -1
horizon: 30
expect:  # from an independent implementation, with SciPy's HiGHS
  verdict: symmetric
  states: 157
  egalitarian: 94
  minimax: 0
