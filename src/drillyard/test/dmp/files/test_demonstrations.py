import numpy as np
import pytest

from drillyard.core.errors import InputError
from drillyard.dmp import Trajectory, read_demonstration
from drillyard.dmp.files.demonstrations import write_trajectory


@pytest.fixture
def read(tmp_path):
    def from_text(text):
        (tmp_path / "demo.csv").write_bytes(text.encode())
        return read_demonstration(tmp_path / "demo.csv")

    return from_text


@pytest.mark.parametrize(
    "text",
    [
        "t,x,y\n0,0.1,0.2\n0.5,0.3,-0.4\n",
        "t;x;y\r\n0;0,1;0,2\r\n0,5;0,3;-0,4\r\n",
        "\ufeffPouring, take 2\n\nY,T,X\n\n0.2,0,0.1\n,,\n-0.4,0.5,0.3\n\n",
        "Time (ms)\tX [cm]\tY [mm]\tnote\n0\t10\t200\tgo\n500\t30\t-400\t\n",
        "t,x,y\ns,cm,cm\n0,10,20\n0.5,30,-40\n",
        "t,x,y\nSeconds,Meters,metres\n0,0.1,0.2\n0.5,0.3,-0.4\n",
        "t;x;y;force\n[µs];[millimetres];(cm);N\n0;100;20;1\n500000;300;-40;2\n",
        "t (s),x (m),y (m)\nsec.,m,m\n0,0.1,0.2\n0.5,0.3,-0.4\n",
        "t,x,y\n# msec,mm,mm\n0,100,200\n500,300,-400\n",
        "t,x,y\n-,-,[-]\n0,0.1,0.2\n0.5,0.3,-0.4\n",
        "ms,mm,mm\nt,x,y\n0,100,200\n500,300,-400\n",
        "t,x,y\n-,in mm,in mm\n0,100,200\n0.5,300,-400\n",
        "time_in_milliseconds,xmm,Y / cm\n0,100,20\n500,300,-40\n",
        "t_min,x_in,y (ft)\n0,3.937008,0.656168\n0.00833333333,11.811024,-1.312336\n",
        "Take 2,Length Units,Millimeters\nt,x,y\n0,100,200\n0.5,300,-400\n",
        "# Positions in cm\nt,x,y\n0,10,20\n0.5,30,-40\n",
        "Period (ms): 500\nTable height in mm = 700\nt,x,y\n0,0.1,0.2\n0.5,0.3,-0.4\n",
        "# t x y\n7 0.1 0.2\n# halfway\n7.5 0.3 -0.4\n",
        '"t","x","y"\n"0","0,1","0,2"\n"0,5","0,3","-0,4"\n',
        "0,0.1,0.2\n0,0.1,0.2\n0.5,0.3,-0.4\n",
    ],
)
def test_files_as_people_save_them(read, text):
    demo = read(text)
    assert np.column_stack([demo.times, demo.positions]).ravel() == pytest.approx(
        [0, 0.1, 0.2, 0.5, 0.3, -0.4]
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("t,x,y\n0,0,0\n\n2,1,1\n1,2,2\n", "row 5: time runs backwards"),
        ("t,x,y\n0,0,0\n1,NaN,1\n", "row 3: a position is empty, NaN"),
        ("t,x,y\n0,0,0\n#DIV/0!,1,1\n2,1,1\n", "row 3: t is '#DIV/0!'"),
        ("t,x,y\n0,0,0\n1,0,5,0,5\n", "row 3 has 5 values"),
        ("t;x;y\n0;1,5;0\n1;1.500;1\n", "one decimal mark"),
        ("t,x,y,qw\n0,0,0,1\n1,1,1,1\n", "needs all of the columns"),
        ("t,x,y,z,qw,qx,qy,qz\n0,0,0,0,1,0,0,0\n1,1,1,1,0,0,0,0\n", "row 3: the quaternion's length"),
        ("t,x,y\n0,0,0\n2e9,1,1\n", "is its time in seconds"),
        ("t,x (px),y\n0,0,0\n1,1,1\n", "must be in metres"),
        ("t,x,y\ns,m,m/s\n0,0,0\n1,1,1\n", "y is in 'm/s', but must be in metres"),
        ("t,x,y\nframes,m,m\n0,0,0\n1,1,1\n", "must be in seconds"),
        ("t,x (m),y (m)\ns,mm,mm\n0,0,0\n1,1,1\n", "different units: m and mm"),
        ("t,x (mm),y\n0,0,0\n1,1,1\n", "y has no unit"),
        ("t,x,y\n0,0,0\n", "at least 2 samples"),
        ("", "no header row"),
    ],
)
def test_bad_files_name_the_row_or_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_row_of_units_may_say_anything_of_a_quaternion(read):
    demo = read("t,x,y,z,qw,qx,qy,qz\ns,m,m,m,1,unitless,-,\n0,0,0,0,1,0,0,0\n1,1,1,1,0,1,0,0\n")
    assert demo.orientations.tolist() == np.eye(4)[:2].tolist()


def test_a_notice_names_each_column_that_is_not_used(read, caplog):
    read("t,x,y,\n0,0,0,\n1,1,1,\n")
    assert not caplog.text
    read(",t,x,y,Gripper (m),roll\n0,0,0,0,0.04,0\n1,1,1,1,0,0\n")
    assert "the columns number 1, 'Gripper (m)', 'roll' are not used" in caplog.text


def test_what_is_written_reads_back(tmp_path):
    path = Trajectory(np.array([0, 0.5]), np.array([[1, 2, 3], [4, 5, 6.5]]), np.eye(4)[:2])
    write_trajectory(tmp_path / "path.csv", path)
    assert (tmp_path / "path.csv").read_text().startswith("t,x,y,z,qw,qx,qy,qz\n0,1,2,3,1,0,0,0\n")
    assert read_demonstration(tmp_path / "path.csv").positions == pytest.approx(path.positions)
