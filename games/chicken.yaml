name: chicken
description: Two drivers head for each other. Each wants the other to swerve.
source: Jacq, Perolat, Geist and Pietquin, Foolproof Cooperative Learning (ACML 2020)
kind: matrix
actions: [swerve, straight]
symmetric_payoffs:
  - [2, 1]
  - [3, 0]
expect:  # closed forms, from the table
  verdict: symmetric
  states: 1
  egalitarian: 2
  minimax: 1
  defection: 3
  k_formula: 1
