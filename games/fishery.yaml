name: fishery
description: Boats share a lake. Restraint keeps the stock growing, but each gains by fishing hard.
source: After the common-pool example of Jacq et al., Foolproof Cooperative Learning (ACML 2020); the numbers are this project's.
kind: rules
params:
  n: 2
  capacity: 4 * n
  growth: 1/2
players: n
actions: [0, 1, 2]  # fish to try for
shared:
  stock: {values: 0..capacity, start: capacity}
let:
  wanted: sum(action)
  landed: min(wanted, stock)
rules:
  # When there are too few fish, they are shared in proportion to what each boat tried for.
  - when: action > 0
    reward: landed * action / wanted
  - set: {stock: stock - landed}
  - when: stock == 0
    end: true
  # What is left breeds. A fraction of a fish is the chance of one more.
  - let:
      grown: min(stock * (1 + growth), capacity)
    outcomes:
      - chance: grown - floor(grown)
        set: {stock: ceil(grown)}
      - set: {stock: floor(grown)}
discount: 0.9
expect:  # from --method lp
  verdict: symmetric
  states: 8
  egalitarian: 12.75
  minimax: 5.5
