about: Does growth-cone distance predict ξ better than Euclidean distance? (Goetschalckx et al. 2023, section 4.2 and SI F)
stimuli: grouping-abcd   # as in the paper, the 66 stimuli of conditions A to C
model: grouping
analyses:
  - correlate: xi ~ cone   # as Jeurissen et al. (2016) define it
    versus: distance
    where: {same: true}
    paper: {r: 0.80, r_versus: 0.45, t: 4.68, df: 63}
  - correlate: xi ~ cone_discs   # as the paper describes it
    versus: distance
    where: {same: true}
    paper: {r: 0.80, r_versus: 0.45, t: 4.68, df: 63}
labels: {cone: Growth-cone distance, cone_discs: Growth-cone discs, distance: Euclidean distance (px)}
figures:
  - points: {x: cone, y: xi, where: {same: true}, name: cone}
  - points: {x: cone_discs, y: xi, where: {same: true}, name: discs}
  - points: {x: distance, y: xi, where: {same: true}, name: distance}
