about: Is grouping slower in inverted than in upright animals and vehicles? (After Korjoukov et al. 2012; symmetric kernels, as in the default model, rule the effect out)
factors:
  orientation: {upright: none, inverted: vertical}
  category: [animal, vehicle]
  answer: [true, false]
stimuli:
  - shapes: {kind: $category, twins: true, pose: upright, size: {min: 95, max: 135}, count: 20}
  - dots:
      where: {same: $answer, background: false, distance: {min: 28}, fix_edge: {min: 3}, cue_edge: {min: 3}}
      match: {distance: 1}
  - transform: {flip: $orientation}   # after the dots, so they are flipped with the objects
model: grouping
analyses:
  - anova: xi ~ orientation * category * answer
    within: outline
labels: {orientation: Orientation, answer: Same object}
figures:
  - box: {x: orientation, y: xi, link: outline, facet: answer, name: xi}
  - gallery: {facet: [orientation, category], count: 3, name: stimuli}
