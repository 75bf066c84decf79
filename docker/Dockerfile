# Drillyard, built on ROS 2. From the repository's root: docker build -f docker/Dockerfile -t drillyard .
ARG DISTRO=jazzy
FROM ros:${DISTRO}-ros-base
SHELL ["/bin/bash", "-o", "pipefail", "-c"]

WORKDIR /opt/drillyard
COPY tools/install_system_packages.sh tools/
# The image's tag fixes the distribution, whose packages only move forward.
# hadolint ignore=DL3008
RUN bash tools/install_system_packages.sh \
    && apt-get update \
    && apt-get install --yes --no-install-recommends make python3-venv tini \
    && rm -rf /var/lib/apt/lists/*

COPY . .
# hadolint ignore=SC1090,SC1091
RUN source "/opt/ros/${ROS_DISTRO}/setup.bash" && PIP_NO_CACHE_DIR=1 make ros

# Runs, saved_model and TensorBoard's logs all land in /data.
ENV HOME=/data NUMBA_CACHE_DIR=/data/.cache/numba
WORKDIR /data
# Fast DDS's shared memory passes nothing between root and a user, or between a container and its host.
ENV FASTDDS_BUILTIN_TRANSPORTS=UDPv4
# `docker stop` acts as Ctrl-C does: tini gives SIGINT to every node, which stops its robot and saves.
STOPSIGNAL SIGINT
ENTRYPOINT ["tini", "-g", "--", "/ros_entrypoint.sh", "bash", "-c", ". /opt/drillyard/tools/env.sh && exec \"$@\"", "--"]
CMD ["ros2", "launch", "drillyard_bringup", "train.launch.py"]
