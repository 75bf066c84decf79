"""SDF from our worlds and robots, so that geometry is written once. It refers to nothing to download."""

from pathlib import Path

import numpy as np

from drillyard.nav.robot.lidar import Lidar
from drillyard.nav.robot.model import Robot
from drillyard.nav.settings import SceneSettings
from drillyard.nav.sim.figures import HIP_HEIGHT
from drillyard.nav.world.shapes import box_corners
from drillyard.nav.world.world import World

WORLD = "dqn"
ROBOT = "robot"
MARKER = "goal_box"

# Metres and kilograms.
HEIGHT = 0.5  # of every obstacle,
HEADROOM = 0.2  # or this much more than the lidar's
PERSON_HEIGHT = 1.7
FLOOR_MARGIN = 10
MARKER_HEIGHT = 0.002
GROUND_CLEARANCE = 0.015
LIDAR_CLEARANCE = 0.025  # between the body's top and the lidar's plane
MASS_HEIGHT = 0.06
WHEEL_MASS_SHARE = 0.03
WHEEL_WIDTH = 0.018
WHEEL_PULL = 42.0  # m/s², times the robot's mass: a Burger's 1.4 N·m
SHELL = 0.005  # the thickness of a body whose outline is no rectangle
CASTER_RADIUS = 0.01
CASTER_OFFSET = 0.35  # of the body's length, from its middle
TIPPING_SAFETY = 2.0
GRAVITY = 9.81  # m/s²

# Two shapes collide if their masks share a bit. A tyre is a sphere, which bulges beyond the footprint.
SOLID = 1
ROLLING = 2

GREY = "0.45 0.47 0.5"
ORANGE = "0.9 0.6 0.2"
BLUE = "0.1 0.4 0.7"
PURPLE = "0.6 0.4 0.75"
GREEN = "0.1 0.7 0.4"
BLACK = "0.1 0.1 0.1"
WHITE = "0.9 0.9 0.9"


def world_sdf(
    world: World, settings: SceneSettings, start: np.ndarray, folder: Path, physics_step: float, shared: bool
) -> str:
    """A map's mesh is written into `folder`. `shared` adds what a GUI or the `gz` command needs."""
    systems = {"physics": "Physics", "sensors": "Sensors"}
    if shared:
        systems |= {"scene-broadcaster": "SceneBroadcaster", "user-commands": "UserCommands"}
    plugins = "".join(
        f'<plugin filename="gz-sim-{file}-system" name="gz::sim::systems::{name}"/>'
        for file, name in systems.items()
    )
    height = max(HEIGHT, settings.robot_model.lidar.height + HEADROOM)
    movers = "".join(_mover(index, mover.radius, height) for index, mover in enumerate(world.movers))
    movers += "".join(_person(index, walker, height) for index, walker in enumerate(world.walks.walkers))
    side = 2 * (np.abs(world.bounds).max() + FLOOR_MARGIN)
    floor = f"<plane><normal>0 0 1</normal><size>{side} {side}</size></plane>"
    ground = _collision("ground", floor, (0, 0, 0), friction=1.0, mask=ROLLING | SOLID)
    return f"""<sdf version="1.8"><world name="{WORLD}">
<physics name="lockstep" type="dart">
<max_step_size>{physics_step}</max_step_size><real_time_factor>0</real_time_factor></physics>
{plugins}
<scene><shadows>false</shadows><ambient>0.7 0.7 0.7</ambient></scene>
<light type="directional" name="sun"><direction>-0.4 0.3 -0.9</direction></light>
{_static("floor", _part("floor", floor, (0, 0, 0), WHITE, solid=False) + ground)}
{_static("room", _obstacles(world, folder, height))}
{movers}
{marker_model(settings.goal_radius)}
{_robot(settings, start)}
</world></sdf>"""


def mover_name(index: int) -> str:
    return f"mover{index}"


def person_names(index: int) -> tuple[str, str, str]:
    """Of a person's body and legs, which are models of their own."""
    return f"person{index}", f"left_leg{index}", f"right_leg{index}"


def marker_model(radius: float) -> str:
    """A disc on the floor, which the lidar passes over and the wheels do not feel."""
    disc = _cylinder(radius, MARKER_HEIGHT)
    return _static(MARKER, _part("disc", disc, (0, 0, MARKER_HEIGHT), GREEN, solid=False))


def _mover(index: int, radius: float, height: float) -> str:
    body = _part("body", _cylinder(radius, height), (0, 0, height / 2), ORANGE, solid=False)
    return _static(mover_name(index), body)


def _person(index: int, walker: np.void, height: float) -> str:
    """Like a mover, it is seen and not felt: the task judges contacts."""
    body, *legs = person_names(index)
    top = max(PERSON_HEIGHT, height)
    hip = HIP_HEIGHT if walker["leg_radius"] else 0.0
    trunk = _part(
        "body", _cylinder(walker["radius"], top - hip), (0, 0, (top + hip) / 2), PURPLE, solid=False
    )
    leg = (
        _part("leg", _cylinder(walker["leg_radius"], hip), (0, 0, hip / 2), PURPLE, solid=False)
        if hip
        else ""
    )
    return _static(body, trunk) + "".join(_static(name, leg) for name in legs)


def _obstacles(world: World, folder: Path, height: float) -> str:
    parts = []
    if world.grid:
        file = folder / "map.obj"
        file.write_text(_mesh(world.grid.boxes(), height))
        parts.append(_part("map", f"<mesh><uri>{file.as_uri()}</uri></mesh>", (0, 0, 0), GREY))
    for index, wall in enumerate(world.shapes.boxes):
        shape = _box(2 * wall["half_length"], 2 * wall["half_thickness"], height)
        pose = (wall["x"], wall["y"], height / 2, 0, 0, np.arctan2(wall["sin"], wall["cos"]))
        parts.append(_part(f"wall{index}", shape, pose, GREY))
    for index, post in enumerate(world.posts):
        parts.append(
            _part(f"post{index}", _cylinder(post.radius, height), (*post.track[0], height / 2), GREY)
        )
    return "\n".join(parts)


def _mesh(boxes: np.ndarray, height: float) -> str:
    """The boxes' sides and tops in Wavefront OBJ: one mesh renders far quicker than thousands of shapes."""
    cos = boxes["cos"][0]
    sin = boxes["sin"][0]
    normals = ((-sin, cos, 0), (-cos, -sin, 0), (sin, -cos, 0), (cos, sin, 0), (0, 0, 1))
    lines = [f"vn {x} {y} {z}" for x, y, z in normals]
    # Corners 0 to 3 are on the floor and 4 to 7 above them. OBJ counts back from the last, which is -1.
    faces = [(0, 1, 5, 4), (1, 2, 6, 5), (2, 3, 7, 6), (3, 0, 4, 7), (4, 5, 6, 7)]
    face_lines = [
        "f " + " ".join(f"{corner - 8}//{normal}" for corner in face)
        for normal, face in enumerate(faces, start=1)
    ]
    for corners in box_corners(boxes):
        lines += [f"v {x:.4f} {y:.4f} {z}" for z in (0, height) for x, y in corners]
        lines += face_lines
    return "\n".join(lines)


def _robot(settings: SceneSettings, start: np.ndarray) -> str:
    """The base link's frame is on the floor under the axle's middle."""
    robot = settings.robot_model
    middle_x, middle_y = robot.bounds.mean(axis=0)
    length, width = np.ptp(robot.bounds, axis=0)
    mass = robot.mass * (1 - 2 * WHEEL_MASS_SHARE)
    lean = 1 if middle_x > 0 else -1
    caster = (middle_x + lean * CASTER_OFFSET * length, 0, CASTER_RADIUS)
    # Its weight is far enough towards the caster that braking cannot tip it, and leaves the wheels their grip.
    steady = TIPPING_SAFETY * robot.max_acceleration * MASS_HEIGHT / GRAVITY
    weight_x = lean * min(max(abs(middle_x), steady), abs(caster[0]) / 2)
    x, y, yaw = start
    return f"""<model name="{ROBOT}"><pose>{x} {y} 0 0 0 {yaw}</pose>
<link name="base">{_inertial(mass, (weight_x, middle_y, MASS_HEIGHT), mass * (length**2 + width**2) / 12)}
{_body(robot)}
{_collision("caster", _sphere(CASTER_RADIUS), caster, friction=0.01)}
{_lidar(robot.lidar, settings.step_period, settings.lidar_noise)}</link>
{_wheel(robot, "left", side=1)}{_wheel(robot, "right", side=-1)}</model>"""


def _body(robot: Robot) -> str:
    """A cylinder, a box, or a wall along each edge of the footprint. It stays below the lidar's plane."""
    height = max(robot.lidar.height - LIDAR_CLEARANCE - GROUND_CLEARANCE, SHELL)
    z = GROUND_CLEARANCE + height / 2
    if robot.radius:
        return _part("body", _cylinder(robot.radius, height), (0, 0, z), BLUE)
    low, high = robot.bounds
    if np.all((robot.footprint == low) | (robot.footprint == high)) and len(robot.footprint) == 4:
        length, width = high - low
        return _part("body", _box(length, width, height), (*(low + high) / 2, z), BLUE)
    corners = robot.shape.corners
    parts = []
    for index, (start, end) in enumerate(zip(corners, np.roll(corners, -1), strict=True)):
        middle = (start + end) / 2
        pose = (middle.real, middle.imag, z, 0, 0, np.angle(end - start))
        parts.append(_part(f"side{index}", _box(max(abs(end - start), SHELL), SHELL, height), pose, BLUE))
    return "".join(parts)


def _wheel(robot: Robot, name: str, side: int) -> str:
    radius = robot.wheel_radius
    mass = WHEEL_MASS_SHARE * robot.mass
    pose = (0, side * robot.wheel_separation / 2, radius, -np.pi / 2)
    is_hidden = 2 * radius > robot.lidar.height - LIDAR_CLEARANCE  # or the lidar would see it
    visual = _part("tyre_shape", _cylinder(radius, WHEEL_WIDTH), (0, 0, 0), BLACK, solid=False)
    return f"""<link name="{name}_wheel">{_pose(pose)}
{_inertial(mass, (0, 0, 0), mass * radius**2 / 2)}
{_collision("tyre", _sphere(radius), (0, 0, 0), friction=1.0, mask=ROLLING)}
{"" if is_hidden else visual}</link>
<joint name="{name}" type="revolute"><parent>base</parent><child>{name}_wheel</child>
<axis><xyz>0 0 1</xyz><limit><effort>{WHEEL_PULL * robot.mass * radius}</effort></limit></axis></joint>"""


def _lidar(lidar: Lidar, period: float, noise: float) -> str:
    # gpu_lidar renders a cube, and a ray exactly on an edge of it returns the range of another direction: a phantom
    # post that a policy turns away from. So the cube is turned by half a beam, and the rays are turned back.
    angle_min, increment = lidar.sweep(lidar.beams)
    first_angle = angle_min + increment / 2
    last_angle = first_angle + increment * (lidar.beams - 1)
    pose = (*lidar.position, lidar.height, 0, 0, lidar.yaw - increment / 2)
    return f"""<sensor name="lidar" type="gpu_lidar">{_pose(pose)}
<topic>scan</topic><update_rate>{1 / period}</update_rate><always_on>true</always_on>
<lidar><scan><horizontal><samples>{lidar.beams}</samples>
<min_angle>{first_angle}</min_angle><max_angle>{last_angle}</max_angle></horizontal></scan>
<range><min>{lidar.range_min}</min><max>{lidar.range_max}</max></range>
<noise><type>gaussian</type><mean>0</mean><stddev>{noise}</stddev></noise></lidar></sensor>"""


def _static(name: str, parts: str) -> str:
    return f'<model name="{name}"><static>true</static><link name="link">{parts}</link></model>'


def _part(name: str, geometry: str, pose: tuple, color: str, solid: bool = True) -> str:
    material = f"<material><ambient>{color} 1</ambient><diffuse>{color} 1</diffuse></material>"
    visual = f'<visual name="{name}">{_pose(pose)}<geometry>{geometry}</geometry>{material}</visual>'
    return visual + (_collision(f"{name}_collision", geometry, pose, friction=1.0) if solid else "")


def _collision(name: str, geometry: str, pose: tuple, friction: float, mask: int = SOLID) -> str:
    grip = f"<friction><ode><mu>{friction}</mu><mu2>{friction}</mu2></ode></friction>"
    surface = f"<surface>{grip}<contact><collide_bitmask>{mask}</collide_bitmask></contact></surface>"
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
