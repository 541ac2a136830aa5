name: turn-trap
description: Players take turns to serve. Shirking on one's own turn beats Eq. 5's K.
source: This project's own example.
kind: matrix
actions: [feast, serve, shirk]
symmetric_payoffs:
  - [-5, 12, -12]
  - [-10, -5, -10]
  - [9, -5, -5]
