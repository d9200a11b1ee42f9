about: Does a gap in the outline matter more when the cue is close to it? (Not in the paper)
factors:
  margin: [4, 8, 12]
  opening: [0, 6, 12]
stimuli:
  - shapes: {objects: 1, size: {min: 85, max: 110}, count: 24}
  - dots:
      where: {same: true, distance: 42, detour: {max: 1.05}, fix_edge: {min: 8}, cue_edge: $margin}
      match: {fix_edge: 1}
  - gap: {near: cue, length: $opening}   # after the dots, so that every opening shares them
model: grouping
analyses:
  - anova: xi ~ opening * margin
    within: outline
labels: {margin: Cue to gap (px), opening: Gap (px)}
figures:
  - line: {x: margin, y: xi, color: opening, name: xi}
  - line: {x: margin, y: correct, color: opening, name: accuracy}
