name: turn-trap
description: Players take turns to serve. Shirking on one's own turn beats Eq. 5's K.
source: This project's own example.
kind: matrix
actions: [feast, serve, shirk]
symmetric_payoffs:
  - [-5, 12, -12]
  - [-10, -5, -10]
  - [9, -5, -5]
expect:  # closed forms, from the table
  verdict: symmetric
  states: 1
  egalitarian: 1
  minimax: -5
  defection: 12
  k_formula: 2
  k: 4
