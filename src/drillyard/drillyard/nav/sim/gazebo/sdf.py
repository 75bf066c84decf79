"""SDF from our rooms and robots, so that geometry is written once. It refers to nothing to download."""

from pathlib import Path

import numpy as np

from drillyard.nav.robot.model import LIDAR_HEIGHT, RANGE_MAX, RANGE_MIN, Robot
from drillyard.nav.routes.free_space import Room
from drillyard.nav.world.shapes import box_corners

WORLD = "dqn"
MARKER = "goal_box"
HEIGHT = 0.5
BEAMS = 360
# gpu_lidar renders a cube, and a ray exactly on an edge of it returns the range of another direction: a phantom
# post that a policy turns away from. So the cube is turned by half a beam, and the rays are turned back.
OFF_SEAMS = np.pi / BEAMS
WHEEL_MASS, WHEEL_WIDTH, CASTER_RADIUS = 0.03, 0.018, 0.01
GREY, ORANGE, BLUE, GREEN, BLACK, WHITE = (
    "0.45 0.47 0.5", "0.9 0.6 0.2", "0.1 0.4 0.7", "0.1 0.7 0.4", "0.1 0.1 0.1", "0.9 0.9 0.9",
)  # fmt: skip


def world_sdf(
    room: Room, folder: Path, step: float, period: float, noise: float, goal_radius: float, shared: bool
) -> str:
    """A map's mesh is written into `folder`. `shared` adds what a GUI or the `gz` command needs."""
    systems = {"physics": "Physics", "sensors": "Sensors"}
    if shared:
        systems |= {"scene-broadcaster": "SceneBroadcaster", "user-commands": "UserCommands"}
    plugins = "".join(
        f'<plugin filename="gz-sim-{file}-system" name="gz::sim::systems::{name}"/>'
        for file, name in systems.items()
    )
    movers = "".join(
        _static(
            f"mover{index}", _part("body", _cylinder(radius, HEIGHT), (0, 0, HEIGHT / 2), ORANGE, solid=False)
        )
        for index, radius in enumerate(room.shapes.discs[room.moves, 0])
    )
    start = room.draw(np.random.default_rng(0), 1)["start"][0]
    side = 2 * np.abs(room.bounds).max() + 20
    floor = f"<plane><normal>0 0 1</normal><size>{side} {side}</size></plane>"
    return f"""<sdf version="1.8"><world name="{WORLD}">
<physics name="lockstep" type="dart">
<max_step_size>{step}</max_step_size><real_time_factor>0</real_time_factor></physics>
{plugins}
<scene><shadows>false</shadows><ambient>0.7 0.7 0.7</ambient></scene>
<light type="directional" name="sun"><direction>-0.4 0.3 -0.9</direction></light>
{_static("floor", _part("floor", floor, (0, 0, 0), WHITE))}
{_static("room", _obstacles(room, folder))}
{movers}
{marker_model(goal_radius)}
{_robot(room.robot, period, noise, start)}
</world></sdf>"""


def marker_model(radius: float) -> str:
    """A disc on the floor, which the lidar passes over and the wheels do not feel."""
    return _static(MARKER, _part("disc", _cylinder(radius, 0.002), (0, 0, 0.002), GREEN, solid=False))


def _obstacles(room: Room, folder: Path) -> str:
    if room.grid:
        (folder / "map.obj").write_text(_mesh(room.grid.boxes()))
        return _part("map", f"<mesh><uri>{(folder / 'map.obj').as_uri()}</uri></mesh>", (0, 0, 0), GREY)
    parts = [
        _part(
            f"wall{i}",
            _box(2 * length, 2 * width, HEIGHT),
            (x, y, HEIGHT / 2, 0, 0, np.arctan2(sin, cos)),
            GREY,
        )
        for i, (x, y, cos, sin, length, width) in enumerate(room.shapes.boxes)
    ]
    parts += [
        _part(f"post{i}", _cylinder(r, HEIGHT), (x, y, HEIGHT / 2), GREY)
        for i, (x, y, r) in enumerate(room.posts)
    ]
    return "\n".join(parts)


def _mesh(boxes: np.ndarray) -> str:
    """The boxes' sides and tops in Wavefront OBJ: one mesh renders far quicker than thousands of shapes."""
    cos, sin = boxes[0, 2:4]
    lines = [
        f"vn {x} {y} {z}"
        for x, y, z in ((-sin, cos, 0), (-cos, -sin, 0), (sin, -cos, 0), (cos, sin, 0), (0, 0, 1))
    ]
    faces = [(k, (k + 1) % 4, (k + 1) % 4 + 4, k + 4) for k in range(4)] + [(4, 5, 6, 7)]
    for corners in box_corners(boxes):
        lines += [f"v {x:.4f} {y:.4f} {z}" for z in (0, HEIGHT) for x, y in corners]
        lines += [
            "f " + " ".join(f"{k - 8}//{normal}" for k in face) for normal, face in enumerate(faces, start=1)
        ]
    return "\n".join(lines)


def _robot(robot: Robot, period: float, noise: float, start: np.ndarray) -> str:
    """The base link's frame is on the floor under the middle of the axle."""
    side, radius, mass = robot.body_size, robot.wheel_radius, robot.mass - 2 * WHEEL_MASS
    height = LIDAR_HEIGHT - 0.04
    caster = (robot.lidar_x - 0.35 * side, 0, CASTER_RADIUS)
    wheels = "".join(
        f"""<link name="{name}_wheel"><pose>0 {sign * robot.drive.wheel_separation / 2} {radius} {-np.pi / 2} 0 0</pose>
{_inertial(WHEEL_MASS, (0, 0, 0), WHEEL_MASS * radius**2 / 2)}
{_collision("tyre", _sphere(radius), (0, 0, 0), friction=1.0)}
{_part("tyre_shape", _cylinder(radius, WHEEL_WIDTH), (0, 0, 0), BLACK, solid=False)}</link>
<joint name="{name}" type="revolute"><parent>base</parent><child>{name}_wheel</child>
<axis><xyz>0 0 1</xyz><limit><effort>1.4</effort></limit></axis></joint>"""
        for name, sign in (("left", 1), ("right", -1))
    )
    return f"""<model name="{robot.name}"><pose>{start[0]} {start[1]} 0 0 0 {start[2]}</pose>
<link name="base">{_inertial(mass, (robot.lidar_x, 0, 0.06), mass * side**2 / 6)}
{_part("body", _box(side, side, height), (robot.lidar_x, 0, 0.015 + height / 2), BLUE)}
{_collision("caster", _sphere(CASTER_RADIUS), caster, friction=0.01)}
<sensor name="lidar" type="gpu_lidar"><pose>{robot.lidar_x} 0 {LIDAR_HEIGHT} 0 0 {-OFF_SEAMS}</pose>
<topic>scan</topic><update_rate>{1 / period}</update_rate><always_on>true</always_on>
<lidar><scan><horizontal><samples>{BEAMS}</samples>
<min_angle>{OFF_SEAMS}</min_angle><max_angle>{OFF_SEAMS + 2 * np.pi * (1 - 1 / BEAMS)}</max_angle></horizontal></scan>
<range><min>{RANGE_MIN}</min><max>{RANGE_MAX}</max></range>
<noise><type>gaussian</type><mean>0</mean><stddev>{noise}</stddev></noise></lidar></sensor></link>
{wheels}</model>"""


def _static(name: str, parts: str) -> str:
    return f'<model name="{name}"><static>true</static><link name="link">{parts}</link></model>'


def _part(name: str, geometry: str, pose: tuple, color: str, solid: bool = True) -> str:
    material = f"<material><ambient>{color} 1</ambient><diffuse>{color} 1</diffuse></material>"
    visual = f'<visual name="{name}">{_pose(pose)}<geometry>{geometry}</geometry>{material}</visual>'
    return visual + (_collision(f"{name}_collision", geometry, pose, friction=1.0) if solid else "")


def _collision(name: str, geometry: str, pose: tuple, friction: float) -> str:
    surface = f"<surface><friction><ode><mu>{friction}</mu><mu2>{friction}</mu2></ode></friction></surface>"
    return f'<collision name="{name}">{_pose(pose)}<geometry>{geometry}</geometry>{surface}</collision>'


def _inertial(mass: float, center: tuple, moment: float) -> str:
    inertia = f"<inertia><ixx>{moment}</ixx><iyy>{moment}</iyy><izz>{moment}</izz></inertia>"
    return f"<inertial>{_pose(center)}<mass>{mass}</mass>{inertia}</inertial>"


def _pose(values: tuple) -> str:
    return f"<pose>{' '.join(map(str, (*values, 0, 0, 0)[:6]))}</pose>"


def _box(x: float, y: float, z: float) -> str:
    return f"<box><size>{x} {y} {z}</size></box>"


def _cylinder(radius: float, length: float) -> str:
    return f"<cylinder><radius>{radius}</radius><length>{length}</length></cylinder>"


def _sphere(radius: float) -> str:
    return f"<sphere><radius>{radius}</radius></sphere>"
