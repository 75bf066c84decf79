# colcon reads this when it is run here.
build:
  base-paths: [src]
  symlink-install: true
test:
  base-paths: [src]
list:
  base-paths: [src]
