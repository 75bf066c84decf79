import numpy as np
import pytest
from sensor_msgs.msg import PointCloud2, PointField

from drillyard.core.errors import InputError
from drillyard_dmp.conversions import cloud_points

POINTS = np.arange(12.0).reshape(4, 3)


def organised(kind="<f4", **changes):
    """Two rows of two points, with z first, a colour between the coordinates, and padding after each row."""
    rows = np.zeros((2, 3, 4), kind)
    rows[:, :2, [2, 3, 0]] = POINTS.reshape(2, 2, 3)
    size = rows.itemsize
    datatype = PointField.FLOAT32 if rows.itemsize == 4 else PointField.FLOAT64
    names = ["z", "rgb", "x", "y"]
    fields = [PointField(name=name, offset=size * at, datatype=datatype) for at, name in enumerate(names)]
    keys = {"height": 2, "width": 2, "fields": fields, "point_step": 4 * size, "row_step": 12 * size}
    return PointCloud2(**keys | {"is_bigendian": kind[0] == ">", "data": rows.tobytes()} | changes)


@pytest.mark.parametrize("kind", ["<f4", ">f4", "<f8"])
def test_any_layout_gives_the_same_points(kind):
    assert (cloud_points(organised(kind)) == POINTS).all()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"height": 3}, "promise 144 bytes"),
        ({"point_step": 8}, "too small"),
        ({"fields": []}, "x, y and z"),
        ({"width": 0}, "no points"),
        ({"data": np.full(24, np.nan, "<f4").tobytes()}, "no valid point"),
    ],
)
def test_a_damaged_cloud_is_refused_rather_than_taken_for_free_space(changes, message):
    with pytest.raises(InputError, match=message):
        cloud_points(organised(**changes))
