about: One connected and one unconnected pair of cues in each of 237 mazes, at the same distance.
factors:
  answer:
    connected: {same: true, path_length: {max: 55}}
    apart: {same: false}
stimuli:
  - maze: {count: 237}
  - dots: {where: $answer, match: {distance: 0}}
