# Four posts.
walls:
  - {center: [0, 2.425], size: [5, 0.15]}
  - {center: [0, -2.425], size: [5, 0.15]}
  - {center: [2.425, 0], size: [0.15, 5]}
  - {center: [-2.425, 0], size: [0.15, 5]}
posts:
  - {center: [1, 1], radius: 0.15}
  - {center: [-1, 1], radius: 0.15}
  - {center: [-1, -1], radius: 0.15}
  - {center: [1, -1], radius: 0.15}
start: {position: [0, 0], yaw: 0}
goals:
  area: [[-2.1, -2.1], [2.1, 2.1]]
