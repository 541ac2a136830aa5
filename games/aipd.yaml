name: aipd
description: A prisoner's dilemma whose best plan is to take turns at defecting.
source: Jacq, Perolat, Geist and Pietquin, Foolproof Cooperative Learning (ACML 2020)
kind: matrix
actions: [cooperate, defect]
symmetric_payoffs:
  - [-1, -3]
  - [10, -2]
expect:  # closed forms, from the table
  verdict: symmetric
  states: 1
  egalitarian: 3.5
  minimax: -2
  defection: 10
  k_formula: 2
  k: 1
