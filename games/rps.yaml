name: rps
description: Rock, paper, scissors. It is zero-sum, so no threat can hold a plan together.
source: Jacq, Perolat, Geist and Pietquin, Foolproof Cooperative Learning (ACML 2020)
kind: matrix
actions: [rock, paper, scissors]
symmetric_payoffs:
  - [0, -1, 1]
  - [1, 0, -1]
  - [-1, 1, 0]
expect:  # closed forms, from the table
  verdict: symmetric
  states: 1
  egalitarian: 0
  minimax: 0
  defection: 1
  k_formula: infinite
  k: infinite
