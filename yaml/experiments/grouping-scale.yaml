about: Does ξ grow with an object's scale, when the growth-cone distance stays the same? (Not in the paper)
factors:
  zoom: [0.5, 0.75, 1]
stimuli:
  - shapes: {objects: 1, size: {min: 90, max: 110}, count: 24}
  - dots: {where: {same: true, cone: 2, fix_edge: {min: 5}, cue_edge: {min: 5}}}
  - transform: {scale: $zoom}   # after the dots, so they move with the object; lengths in the table are those at scale 1
model: grouping
analyses:
  - regress: xi ~ zoom + (1 | outline)   # a growth cone that takes no account of scale predicts a slope of 0
labels: {zoom: Scale}
figures:
  - line: {x: zoom, y: xi, name: xi}
  - curves: {color: zoom, name: curves}
