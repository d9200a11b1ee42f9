about: One yes and one no pair of dots on each outline, at the same distance and clear of the lines.
factors:
  answer: [true, false]
stimuli:
  - shapes: {count: 180000}
  - dots:
      where: {same: $answer, fix_edge: {min: 4}, cue_edge: {min: 4}}
      match: {distance: 1}
