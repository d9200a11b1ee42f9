about: How does ξ vary with the cue's position, for one fixation? (Goetschalckx et al. 2023, Fig. 3)
stimuli:
  - shapes: {twins: true, kind: animal, size: 100, count: 1}
  - dots: {among: {grid: 5, fix: centre}}   # 30 x 30 cues
model: grouping
analyses:
  - correlate: xi ~ cone   # the paper shows maps, and gives no number
    versus: distance
    where: {same: true, on_line: false, cone: {min: 0}}
labels: {choice: Choice (1 = same)}
figures:
  - map: {name: fig-3}
  - map: {value: choice, name: choices}
