import numpy as np
import pytest

from drillyard.core.errors import InputError
from drillyard.dmp.files.clouds import read_cloud

POINTS = np.array([[0.5, 0.25, 1], [2, -1, 0.125]], "<f4")
TEXT = b"0.5 0.25 1\n2 -1 0.125\n"
PCD = (
    "# .PCD v0.7\nVERSION 0.7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\nWIDTH 2\nHEIGHT 1\n"
    "VIEWPOINT 0 0 0 1 0 0 0\nPOINTS 2\nDATA {}\n"
)
PLY = (
    "ply\nformat {} 1.0\nelement vertex 2\nproperty float x\nproperty float y\nproperty float z\nend_header\n"
)
PCL_ENDING = "element face 0\nelement camera 1\nproperty float view_px\nproperty int viewportx\nend_header"
FILES = {
    "text.pcd": PCD.format("ascii").encode() + TEXT,
    "binary.PCD": PCD.format("binary").encode() + POINTS.tobytes(),
    "text.ply": PLY.format("ascii").encode() + TEXT,
    "binary.ply": PLY.format("binary_little_endian").encode() + POINTS.tobytes(),
    "spaced.pcd": PCD.format("ascii").encode() + b"0.5\t0.25  1 \r\n \n2 -1 0.125 \n",
    "pcl.ply": PLY.format("binary_little_endian").replace("end_header", PCL_ENDING).encode()
    + POINTS.tobytes()
    + bytes(8),
    "pcl_text.ply": PLY.format("ascii").replace("end_header", PCL_ENDING).encode() + TEXT + b"0 1\n",
    "units.csv": b"x,y,z\nmillimetres,millimetres,millimetres\n500,250,1000\n2000,-1000,125\n",
    "bare.xyz": TEXT,
    "named.csv": b"Z;X;Y\n1;0,5;0,25\n0,125;2;-1\n",
}


@pytest.mark.parametrize("name", FILES)
def test_each_format(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])
    assert read_cloud(tmp_path / name).points == pytest.approx(POINTS)


@pytest.mark.parametrize("name", list(FILES)[:4])
def test_a_file_cut_short_is_refused(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name][: -11 if "text" in name else -12])
    with pytest.raises(InputError, match="is not a whole"):
        read_cloud(tmp_path / name)
