name: ipd
description: The prisoner's dilemma. Defecting pays alone, but both lose by it.
source: Jacq, Perolat, Geist and Pietquin, Foolproof Cooperative Learning (ACML 2020)
kind: matrix
actions: [cooperate, defect]
payoffs:
  - [[-1, -1], [-3, 0]]
  - [[0, -3], [-2, -2]]
expect:  # closed forms, from the table
  verdict: symmetric
  states: 1
  egalitarian: -1
  minimax: -2
  defection: 0
  k_formula: 1
  k: 1
