# A game of variables and rules. Edit it, then run `gamespec verify`, `solve` or `compare` on this file.
kind: rules
description: Climbers race to a summit. Rushing is quick, but brings on storms that stop everyone.

params:
  n: 2  # change it for a single run with --set n=3
  summit: 3

players: n
actions: [walk, rush]  # names, numbers, or a range such as 0..3

shared:  # variables of the whole game
  weather: {values: [calm, storm], start: calm}
each:  # variables of which each player has one
  height: {values: 0..summit, start: 0}

let:  # named expressions, worked out at the start of each step
  pace: 2 if action == rush else 1

# One step. The rules run in order, each for all players at once; `action` and `height` are the player's own.
# count(), sum(), mean(), min(), max(), any() and all() range over the players.
rules:
  - reward: -1
  - when: weather == calm
    set:
      height: min(height + pace, summit)
  - when: height == summit
    reward: 12 / count(height == summit)
    end: true
  - outcomes:  # one of these is drawn
      - chance: 0.8 * count(rush) / n
        set: {weather: storm}
      - set: {weather: calm}  # with no `chance`, it takes what remains

horizon: 10  # the most steps in a stage; or `discount: 0.9` for the chance that it goes on
