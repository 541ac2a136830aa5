name: three-pennies
description: A wants to match B, B to match C, and C to differ from A. Only a rotation of the players fits.
source: Jordan, Three Problems in Learning Mixed-Strategy Nash Equilibria (Games and Economic Behavior, 1993)
kind: matrix
actions: [heads, tails]
payoffs:
  - - [[1, 1, -1], [1, -1, 1]]
    - [[-1, -1, -1], [-1, 1, 1]]
  - - [[-1, 1, 1], [-1, -1, -1]]
    - [[1, -1, 1], [1, 1, -1]]
expect:  # closed forms: at most two of the three can win
  verdict: cyclic
  egalitarian: 1/3
  minimax: 0
