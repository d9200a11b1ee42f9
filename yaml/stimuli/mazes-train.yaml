about: One connected and one unconnected pair of cues in each 21 x 21 maze, at the same distance.
factors:
  answer: [true, false]
stimuli:
  - maze: {count: 100000}
  - dots: {where: {same: $answer}, match: {distance: 0}}
