name: hu-wellman-1
description: Two robots cross to opposite corners, and bounce back if they aim at one cell.
source: Hu and Wellman, Nash Q-Learning for General-Sum Stochastic Games (JMLR 2003), grid game 1
kind: grid
players: [A, B]
actions: [up, down, left, right]
map: |
  b.a
  ...
  A.B
cells:
  a: {reward: 100, only: A}
  b: {reward: 100, only: B}
conflicts: {contested: bounce, collision_reward: -1, swap: allow}
discount: 0.99
expect:  # the paper's 57 states and value of 97.0, which is a goal on the fourth step
  verdict: symmetric
  states: 57
  egalitarian: 100 * 0.99^3
