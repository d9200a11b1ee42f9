about: One fixation and four cues on each outline, after the conditions of Jeurissen et al. (2016).
factors:
  condition:
    A: {same: true, distance: 22, cone: {max: 1}, cue_edge: &clear {min: 2.5}, fix_edge: *clear}   # near
    B: {same: true, distance: 44, cone: {max: 2}, cue_edge: *clear, fix_edge: *clear}   # twice as far
    C: {same: true, distance: 44, cone: {min: 3}, cue_edge: *clear, fix_edge: *clear}   # as far, but more growth cones away
    D: {same: false, background: false, distance: 44, cue_edge: *clear, fix_edge: *clear}   # on the other object
stimuli:
  - shapes: {twins: true, size: {min: 95, max: 135}, count: 22}
  - dots: {where: $condition, match: {fix_x: 0, fix_y: 0}}
