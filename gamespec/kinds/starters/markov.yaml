# A game written state by state. Edit it, then run `gamespec verify`, `solve` or `compare` on this file.
kind: markov
description: Two farmers share a pasture that overgrazing wears out.

params:
  recovery: 1/4  # change it for a single run with --set recovery=1/2

actions: [rest, graze]
start: green  # or chances: {green: 3/4, bare: 1/4}

# In each state, the first rule whose `when` matches the players' actions applies.
# `any` matches every action, and a rule with no `when` matches all that is left.
# `next` is a state, `end`, or chances that sum to 1.
states:
  green:
    - {when: [rest, rest], reward: [2, 2], next: green}
    - {when: [graze, rest], reward: [4, 1], next: {green: 1/2, bare: 1/2}}
    - {when: [rest, graze], reward: [1, 4], next: {green: 1/2, bare: 1/2}}
    - {reward: [3, 3], next: bare}
  bare:
    - {when: [rest, rest], next: {green: recovery, bare: 1 - recovery}}
    - {next: bare}

discount: 0.9  # the chance that a stage goes on after each step; or `horizon: 20` for a fixed length
