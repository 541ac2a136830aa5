name: cake
description: Share, rob or poison. One robber, drawn at random, takes the loot; this is its expectation.
source: Jacq, Perolat, Geist and Pietquin, Foolproof Cooperative Learning (ACML 2020)
kind: matrix
params: {n: 3}
players: n
actions: [share, rob, poison]
let:
  cost: count(poison) / (n - 1)
rewards:
  share: (1 - cost) / count(share) if count(rob) == 0 else 0
  rob: (1/2 - cost) / count(rob)
  poison: 0
expect:  # closed forms
  verdict: symmetric
  states: 1
  egalitarian: 1/n
  minimax: 0
  defection: 1/2
  k_formula: 1
  k: 1
