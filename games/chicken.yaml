name: chicken
description: Two drivers head for each other. Each wants the other to swerve.
source: Jacq, Perolat, Geist and Pietquin, Foolproof Cooperative Learning (ACML 2020)
kind: matrix
actions: [swerve, straight]
symmetric_payoffs:
  - [2, 1]
  - [3, 0]
