name: ipd
description: The prisoner's dilemma. Defecting pays alone, but both lose by it.
source: Jacq, Perolat, Geist and Pietquin, Foolproof Cooperative Learning (ACML 2020)
kind: matrix
actions: [cooperate, defect]
payoffs:
  - [[-1, -1], [-3, 0]]
  - [[0, -3], [-2, -2]]
