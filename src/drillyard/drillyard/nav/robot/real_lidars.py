"""The TurtleBot3's lidars, with the habits that their drivers have. `Lidar.replaced_by` mounts one."""

from drillyard.nav.robot.lidar import Habits, Lidar

LIDARS = {
    "lds01": Lidar(
        beams=360,
        range=(0.12, 3.5),
        rate=5.0,
        habits=Habits(no_return=("zero",), too_near="zero", lost_share=0.1, lost_run=5),
    ),
    "lds02": Lidar(
        beams=350,
        range=(0.16, 8.0),
        rate=5.0,
        habits=Habits(
            beam_spread=110,
            latest_start=0.6,
            claimed_range=(0.0, 100.0),
            no_return=("nan",),
            too_near="nan",
            lost_share=0.1,
        ),
    ),
    "lds03": Lidar(
        beams=400,
        range=(0.1, 12.0),
        rate=10.0,
        habits=Habits(
            beam_spread=10,
            claimed_range=(0.1, 100.0),
            no_return=("nan", "zero"),
            too_near="zero",
            lost_share=0.1,
        ),
    ),
}
