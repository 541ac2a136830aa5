name: grid-dilemma
description: A near goal that only one can take, or a far goal for each.
source: Jacq, Perolat, Geist and Pietquin, Foolproof Cooperative Learning (ACML 2020)
kind: grid
players: [A, B]
map: |
  ####$####
  a..A.B..b
cells:
  $: {reward: 100}
  a: {reward: 100, only: A}
  b: {reward: 100, only: B}
move_reward: -1
horizon: 30
expect:  # from an independent implementation, with SciPy's HiGHS
  verdict: symmetric
  states: 21
  egalitarian: 97.5
  minimax: 48.5
